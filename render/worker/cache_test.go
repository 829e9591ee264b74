package worker

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/fetch"
)

type followed struct {
	Text string
	// Run differs each time that the job is really done.
	Run int
}

var runs int

// follow reads a file, and then what that names.
var follow = Define("follow", func(parent *Parent, name string) followed {
	next, _ := fs.ReadFile(parent.Tree(0), name)
	content, _ := readOrFetch(parent, strings.TrimSpace(string(next)))
	runs++
	return followed{strings.TrimSpace(string(content)), runs}
}).Cached(func(result followed) bool { return result.Text != "secret" })

func init() { follow.Register() }

func TestAResultIsKeptForAsLongAsItsInputs(t *testing.T) {
	pool := newPool(t)
	dir := t.TempDir()
	cache := fetch.New(fetch.Options{CacheDir: dir}).Cache()
	downloads := 0
	expect := func(archive string, private bool, want followed) {
		t.Helper()
		access := &Access{
			Trees: []fs.FS{filetest.FS(archive)}, Cache: cache, Private: func() bool { return private },
			Download: func(context.Context, string) ([]byte, error) {
				downloads++
				return []byte("downloaded"), nil
			},
		}
		if got, err := follow.Run(t.Context(), pool, access, "start"); got != want || err != nil {
			t.Errorf("got %v, %v; want %v", got, err, want)
		}
	}
	const start = "-- start --\na\n"
	expect(start+"-- a --\nCANARY", false, followed{"CANARY", 1})
	expect(start+"-- a --\nsecond", false, followed{"second", 2})
	expect(start+"-- a --\nCANARY\n-- unread --", false, followed{"CANARY", 1})
	expect(start+"-- a --\nsecond", false, followed{"second", 2})
	expect(start, false, followed{"", 3})
	for run := 4; run < 8; run += 2 {
		expect(start+"-- a --\nsecret", false, followed{"secret", run})
		expect(start+"-- a --\nprivate", true, followed{"private", run + 1})
	}
	expect("-- start --\ndownload", false, followed{"downloaded", 8})
	expect(start+"-- a --\nCANARY", false, followed{"CANARY", 1})
	if downloads != 1 {
		t.Errorf("%d downloads, though only one run named the file", downloads)
	}

	entries, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	for _, name := range entries {
		content, _ := os.ReadFile(name)
		if bytes.Contains(content, []byte("CANARY")) || os.WriteFile(name, content[:len(content)-1], 0o600) != nil {
			t.Errorf("%s is in the clear, or cannot be damaged", name)
		}
	}
	expect(start+"-- a --\nCANARY", false, followed{"CANARY", 9})
}
