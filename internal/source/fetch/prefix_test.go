package fetch

import (
	"path/filepath"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

func TestOnlyTagsWithThePrefixCountForARange(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0", "1.1.0", "1.2.0")
	filetest.Git(t, filepath.Join(s.git, "web"), "tag", "shop/1.5.0", "1.0.0")
	filetest.Git(t, filepath.Join(s.git, "web"), "tag", "blog/1.9.0", "1.1.0")
	f := newFetcher(t, Options{})
	for prefix, want := range map[string]string{"shop/": "1.0.0", "blog/": "1.1.0", "": "1.2.0"} {
		ref := Ref{Kind: Git, URL: s.URL + "/git/web", Version: "1.x", TagPrefix: prefix}
		if got := chartOf(t, f, ref, false); got != want {
			t.Errorf("%s gives %q, want %q", ref, got, want)
		}
	}
}
