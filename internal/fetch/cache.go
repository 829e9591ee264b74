package fetch

import (
	"bytes"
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
// CI systems let a fork restore the folder, so nothing private may be put in it.
type Cache struct {
	// dir is empty where the user has no cache folder.
	dir   string
	size  int64
	grown atomic.Bool
}

func openCache(dir string) *Cache {
	if dir == "" {
		parent, err := os.UserCacheDir()
		if err != nil {
			return &Cache{}
		}
		dir = filepath.Join(parent, "diffbot")
	}
	return &Cache{dir: filepath.Join(dir, "v1"), size: cacheSize}
}

// Get returns the value of a key.
func (c *Cache) Get(key string) ([]byte, bool) {
	if c.dir == "" {
		return nil, false
	}
	content, err := os.ReadFile(c.path(key))
	if err != nil || len(content) < sha256.Size {
		return nil, false
	}
	value := content[sha256.Size:]
	if !bytes.Equal(content[:sha256.Size], checksum(key, value)) {
		return nil, false
	}
	_ = os.Chtimes(c.path(key), time.Time{}, time.Now()) // Those unused for longest go first.
	return value, true
}

// Put stores a value under a key, which may be any text and is not itself stored.
func (c *Cache) Put(key string, value []byte) {
	if c.dir == "" || int64(len(value)) > c.size/4 {
		return
	}
	c.grown.Store(true)
	err := c.write(key, value)
	if err != nil {
		slog.Debug("not cached", "cause", err)
	}
}

// write renames a whole file into place, so that another run never reads half of one.
func (c *Cache) write(key string, value []byte) error {
	err := os.MkdirAll(c.dir, 0o700)
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(c.dir, "new-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_ = file.Close()
	err = os.WriteFile(file.Name(), append(checksum(key, value), value...), 0o600)
	if err != nil {
		return err
	}
	return os.Rename(file.Name(), c.path(key))
}

// trim removes the entries that were unused for longest, until the rest fit.
func (c *Cache) trim() {
	if !c.grown.Swap(false) {
		return
	}
	entries, _ := os.ReadDir(c.dir)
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
		if total > c.size {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}

func (c *Cache) path(key string) string {
	return filepath.Join(c.dir, fmt.Sprintf("%x", sha256.Sum256([]byte(key))))
}

func checksum(key string, value []byte) []byte {
	hash := sha256.New()
	hash.Write([]byte(key))
	hash.Write(value)
	return hash.Sum(nil)
}

func digestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }
