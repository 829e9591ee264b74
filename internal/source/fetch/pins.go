package fetch

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// A pin is what a ref resolved to.
type pin struct {
	Version, Digest string
	// Archive is the digest of the archive's bytes, and their key in the cache.
	Archive string
	// Chart means that the archive holds its files in one top folder.
	Chart       bool
	WrongDigest bool
	Checked     time.Time
}

// recall returns what a ref resolved to in an earlier run, or nil.
func (c *Cache) recall(ctx context.Context, ref Ref) *archive {
	known, found := c.recallPin(ctx, ref)
	if !found {
		return nil
	}
	data, found := c.get(ctx, known.Archive)
	if !found {
		return nil
	}
	return &archive{pin: known, data: data}
}

func (c *Cache) recallPin(ctx context.Context, ref Ref) (known pin, found bool) {
	text, found := c.get(ctx, pinKey(ref))
	found = found && json.Unmarshal(text, &known) == nil
	return known, found
}

// remember keeps an archive for its ref, and for the ref that names its very version.
func (c *Cache) remember(ctx context.Context, ref Ref, fetched archive) {
	fetched.Archive = digestOf(fetched.data)
	fetched.Checked = time.Now()
	text, _ := json.Marshal(fetched.pin) // It holds nothing that JSON lacks.
	c.put(ctx, fetched.Archive, fetched.data)
	c.put(ctx, pinKey(ref), text)
	c.put(ctx, pinKey(pinned(ref, fetched.pin)), text)
}

func pinKey(ref Ref) string { return fmt.Sprintf("pin %#v", ref) }
