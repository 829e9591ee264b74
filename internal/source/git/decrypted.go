package git

import (
	"slices"
	"strings"

	"github.com/org/diffbot/internal/source/tree"
)

// HasFilters reports whether any file passes through a filter.
func (t *Tree) HasFilters() bool {
	for _, e := range t.entries {
		if e.filtered {
			return true
		}
	}
	return false
}

// Decrypted returns the text of each file that was read so far, and that a filter such as git-crypt's keeps from
// those who read the repository. It first reads the filtered files at or below some paths.
func (t *Tree) Decrypted(paths ...string) map[string]string {
	for name, e := range t.entries {
		if e.filtered && slices.ContainsFunc(paths, func(dir string) bool { return tree.Within(name, dir) }) {
			_, _ = t.read(name, e) // The build that needs the file reports the failure.
		}
	}
	texts := map[string]string{}
	for name, text := range t.decrypted.Range {
		texts[name.(string)] = text.(string)
	}
	return texts
}

// read returns a file as a checkout has it, and remembers what only a filter reveals.
func (t *Tree) read(name string, e entry) ([]byte, error) {
	inRepo := strings.TrimPrefix(name, e.owner.dir+"/")
	content, err := t.readEntry(name, inRepo, e)
	// Git LFS stores a file elsewhere, for the same readers.
	if err == nil && e.filtered && e.owner.filters.drivers[inRepo] != lfsDriver {
		t.decrypted.Store(name, string(content))
	}
	return content, err
}
