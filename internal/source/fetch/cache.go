package fetch

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

const cacheSize = 512 << 20

// A Cache keeps values on disk between runs, and several runs may share it. It never fails:
// what cannot be written is dropped, and what is damaged is a miss.
//
// CI systems let a fork restore the cache's folder. So what a private address served goes in another
// folder beside it, which neither a CI job nor a fork's run uses.
type Cache struct {
	public, private *store
	// readPrivate is set once the run has read anything that a private address served.
	readPrivate atomic.Bool
}

func openCache(options Options) *Cache {
	cache := &Cache{public: &store{}, private: &store{}}
	dir := options.CacheDir
	if dir == "" {
		parent, err := os.UserCacheDir()
		if err != nil {
			return cache
		}
		dir = filepath.Join(parent, "diffbot")
	}
	// That layout mixed the two kinds, and a CI job would go on saving it.
	_ = os.RemoveAll(filepath.Join(dir, "v1"))
	cache.public = &store{dir: filepath.Join(dir, "v2"), size: cacheSize}
	if !options.Fork && !options.InCI {
		cache.private = &store{dir: filepath.Join(filepath.Clean(dir)+"-private", "v2"), size: cacheSize}
	}
	return cache
}

// Get returns a value that [Cache.Put] stored.
func (c *Cache) Get(key string) ([]byte, bool) { return c.get(context.Background(), key) }

// Put stores what was made from any of the run's files, so it is as private as the most private of them.
func (c *Cache) Put(key string, value []byte) { c.storeFor(c.readPrivate.Load()).Put(key, value) }

// get marks the download in ctx as private if the value is.
func (c *Cache) get(ctx context.Context, key string) ([]byte, bool) {
	if value, found := c.private.Get(key); found {
		markPrivate(ctx)
		return value, true
	}
	return c.public.Get(key)
}

// put stores a part of the download in ctx.
func (c *Cache) put(ctx context.Context, key string, value []byte) {
	c.storeFor(reachedPrivate(ctx)).Put(key, value)
}

func (c *Cache) storeFor(private bool) *store {
	if private {
		return c.private
	}
	return c.public
}

// A store is one folder of a [Cache].
type store struct {
	// dir is empty if nothing is to be kept.
	dir   string
	size  int64
	grown atomic.Bool
}

// Get returns the value of a key.
func (s *store) Get(key string) ([]byte, bool) {
	if s.dir == "" {
		return nil, false
	}
	content, err := os.ReadFile(s.path(key))
	if err != nil || len(content) < sha256.Size {
		return nil, false
	}
	value := content[sha256.Size:]
	if !bytes.Equal(content[:sha256.Size], checksum(key, value)) {
		return nil, false
	}
	_ = os.Chtimes(s.path(key), time.Time{}, time.Now()) // Those unused for longest go first.
	return value, true
}

// Put stores a value under a key, which may be any text and is not itself stored.
func (s *store) Put(key string, value []byte) {
	if s.dir == "" || int64(len(value)) > s.size/4 {
		return
	}
	s.grown.Store(true)
	if err := s.write(key, value); err != nil {
		slog.Debug("not cached", "cause", err)
	}
}

// write renames a whole file into place, so that another run never reads half of one.
func (s *store) write(key string, value []byte) error {
	err := os.MkdirAll(s.dir, 0o700)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(s.dir, "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_ = file.Close()
	err = os.WriteFile(file.Name(), append(checksum(key, value), value...), 0o600)
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path(key))
}

// trim removes the entries that were unused for longest, until the rest fit.
func (s *store) trim() {
	if !s.grown.Swap(false) {
		return
	}
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		total += file.Size()
		if total > s.size {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
}

func (s *store) path(key string) string {
	return filepath.Join(s.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

func checksum(key string, value []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	hash.Write(value)
	return hash.Sum(nil)
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// Stale says why an earlier answer was taken from the cache, where the server may now give another.
type Stale struct {
	// Checked is when the server last gave that answer.
	Checked time.Time
	Cause   error
}

// Age is coarse, since each change of it edits the comment.
func (s *Stale) Age() string {
	switch hours := int(time.Since(s.Checked).Hours()); {
	case hours < 2:
		return "less than 2 hours"
	case hours < 48:
		return fmt.Sprintf("%d hours", hours)
	default:
		return fmt.Sprintf("%d days", hours/24)
	}
}
