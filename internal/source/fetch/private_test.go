package fetch

import (
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

// withPublic returns a fetcher that takes one of the test's servers for a host on the internet.
func withPublic(t *testing.T, public *server, options Options) *Fetcher {
	f := newFetcher(t, options)
	f.guard.isPrivate = func(target netip.AddrPort) bool { return target.String() != public.host }
	return f
}

func TestWhichAddressesArePrivate(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:80": true, "10.0.0.1:80": true, "100.64.0.1:80": true, "[fd00::1]:80": true, "[::ffff:192.168.0.1]:80": true,
		"203.0.113.1:80": false, "[2001:db8::1]:80": false,
	} {
		if got := isPrivate(netip.MustParseAddrPort(address)); got != want {
			t.Errorf("%s: private is %v", address, got)
		}
	}
}

func TestWhatAPrivateAddressServedIsNotWhereAForkCanRestoreIt(t *testing.T) {
	private := newServer(t)
	private.publish(t, "1.0.0")
	public := newServer(t)
	public.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/v2/" {
			http.Redirect(w, r, private.URL+r.URL.String(), http.StatusFound)
		}
		return true
	})
	for _, options := range []Options{{}, {InCI: true}, {Fork: true}} {
		home(t, "")
		f := withPublic(t, public, options)
		for _, ref := range slices.Concat(private.refs("1.0.0"), public.refs("1.0.0")) {
			if got := chartOf(t, f, ref, false); got != "1.0.0" {
				t.Errorf("%s gives %q", ref, got)
			}
		}
		f.Cache().Put("a render", []byte("of those"))
		shared, _ := os.ReadDir(f.cache.public.dir)
		isLocal := options == Options{}
		if kept := len(cacheFiles(t, f)) > 0; len(shared) > 0 || kept != isLocal {
			t.Errorf("%+v: %d files are shared, and kept is %v", options, len(shared), kept)
		}
	}
}

func TestAForkGetsFromTheCacheOnlyWhatItCouldFetch(t *testing.T) {
	home(t, "")
	public := newServer(t)
	private := newServer(t)
	for _, s := range []*server{public, private} {
		s.publish(t, "1.0.0")
		for _, ref := range s.refs("1.0.0") {
			chartOf(t, withPublic(t, public, Options{}), ref, false)
		}
		s.Close()
	}
	fork := withPublic(t, public, Options{Fork: true})
	for i, ref := range public.refs("1.0.0") {
		if got := chartOf(t, fork, ref, false); got != "1.0.0" {
			t.Errorf("where it may fetch, %s gives %q", ref, got)
		}
		if got := chartOf(t, fork, ref, true); got != ErrOffline.Error() {
			t.Errorf("where it may not fetch, %s gives %q", ref, got)
		}
		if hidden := private.refs("1.0.0")[i]; chartOf(t, fork, hidden, false) == "1.0.0" {
			t.Errorf("%s came from the cache", hidden)
		}
	}
	if _, err := fork.Download(t.Context(), public.URL+"/charts/index.yaml", true); err == nil {
		t.Error("where it may not fetch, a file came from the cache")
	}
}

func TestACacheThatMixedPublicAndPrivateIsRemoved(t *testing.T) {
	dir := t.TempDir()
	filetest.Write(t, dir, "-- v1/entry --\n")
	newFetcher(t, Options{CacheDir: dir})
	if _, err := os.Stat(filepath.Join(dir, "v1")); err == nil {
		t.Error("it is still there")
	}
}
