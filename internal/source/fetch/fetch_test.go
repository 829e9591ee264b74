package fetch

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/tree"
)

func TestVersionsAndRanges(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0", "1.10.0", "1.9.0", "2.0.0-rc.1", "v0.5.0", "0.1.0+build")
	f := newFetcher(t, Options{})
	for wanted, want := range map[string]string{
		"1.0.0": "1.0.0", "*": "1.10.0", "~1.9": "1.9.0", ">=2.0.0-0": "2.0.0-rc.1", "0.5.0": "v0.5.0", "0.1.0+build": "0.1.0+build",
		"3.x": "no version matches 3.x",
	} {
		for _, ref := range s.refs(wanted) {
			if got := chartOf(t, f, ref, false); got != want {
				t.Errorf("%s gives %q, want %q", ref, got, want)
			}
		}
	}
	for _, url := range []string{s.URL + "/charts/", "oci://" + s.host + "/charts"} {
		files, err := f.Open(t.Context(), Ref{Kind: HelmRepository, URL: url, Chart: "web"}, false)
		if err != nil || files.Version != "1.10.0" || files.Private || !tree.IsDir(files.FS, "templates") {
			t.Errorf("%s without a version gives %+v, %v", url, files, err)
		}
	}
}

func TestARangeIsResolvedOnceInARunAndAnewInTheNext(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	refs := append(s.refs("1.x"), Ref{Kind: Git, URL: s.URL + "/git/web"}, Ref{Kind: Git, URL: s.URL + "/git/web", Revision: "main"})
	check := func(f *Fetcher, want string) {
		t.Helper()
		for _, ref := range refs {
			if got := chartOf(t, f, ref, false); got != want {
				t.Errorf("%s gives %q, want %q", ref, got, want)
			}
		}
	}
	first := newFetcher(t, Options{})
	check(first, "1.0.0")
	s.publish(t, "1.1.0")
	check(first, "1.0.0")
	check(newFetcher(t, Options{}), "1.1.0")
}

func TestTheCacheServes(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	commit := filetest.Git(t, filepath.Join(s.git, "web"), "rev-parse", "HEAD")
	check := func(when string, refs []Ref, offline bool, want string) {
		t.Helper()
		f := newFetcher(t, Options{})
		for _, ref := range refs {
			if got := chartOf(t, f, ref, offline); got != want {
				t.Errorf("%s, %s gives %q, want %q", when, ref, got, want)
			}
		}
	}
	check("offline and cold", s.refs("1.x"), true, ErrOffline.Error())
	if len(s.taken()) > 0 {
		t.Error("an offline run sent requests")
	}
	check("cold", s.refs("1.x"), false, "1.0.0")
	s.taken()
	check("offline and warm", s.refs("1.x"), true, "1.0.0")
	check("exact", append(s.refs("1.0.0")[:2], Ref{Kind: Git, URL: s.URL + "/git/web", Revision: commit}), false, "1.0.0")
	if requests := s.taken(); len(requests) > 0 {
		t.Errorf("%s was asked for, although it is cached", requests[0].URL)
	}
	check("warm", s.refs("1.x"), false, "1.0.0")
	for _, request := range s.taken() {
		if path := request.URL.Path; strings.Contains(path, ".tgz") || strings.Contains(path, "/blobs/") {
			t.Errorf("%s was downloaded again", path)
		}
	}
	s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusServiceUnavailable)
		return true
	})
	check("with a failing server", s.refs("1.x"), false, "1.0.0")
	s.Close()
	check("with no server", s.refs("1.x"), false, "1.0.0")
}

func TestWhatTheServerNoLongerHasIsNotServedFromTheCache(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	for _, ref := range s.refs("1.x") {
		s.intercept(nil)
		chartOf(t, newFetcher(t, Options{}), ref, false)
		s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			http.NotFound(w, r)
			return true
		})
		if got := chartOf(t, newFetcher(t, Options{}), ref, false); !strings.Contains(got, "404 Not Found") {
			t.Errorf("%s gives %q", ref, got)
		}
	}
}

func TestADamagedEntryIsAMiss(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	for _, ref := range s.refs("1.0.0") {
		f := newFetcher(t, Options{})
		chartOf(t, f, ref, false)
		for _, path := range cacheFiles(t, f) {
			content, _ := os.ReadFile(path)
			must(t, os.WriteFile(path, content[:len(content)/2], 0o600))
		}
		if got := chartOf(t, newFetcher(t, Options{}), ref, true); got != ErrOffline.Error() {
			t.Errorf("offline, %s gives %q", ref, got)
		}
		if got := chartOf(t, newFetcher(t, Options{}), ref, false); got != "1.0.0" {
			t.Errorf("%s gives %q", ref, got)
		}
	}
}

func TestTheCacheDropsWhatWasUnusedForLongest(t *testing.T) {
	cache := &store{dir: t.TempDir(), size: 4500}
	for i, key := range strings.Fields("a b c d e f") {
		cache.Put(key, make([]byte, 1000))
		must(t, os.Chtimes(cache.path(key), time.Time{}, time.Unix(int64(1000+i), 0)))
	}
	cache.Get("a")
	cache.trim()
	for key, want := range map[string]bool{"a": true, "b": false, "c": false, "d": true, "e": true, "f": true} {
		if _, kept := cache.Get(key); kept != want {
			t.Errorf("%s: kept is %v", key, kept)
		}
	}
}

func TestDigestsAreVerified(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	other := pack(t, map[string]string{"web/Chart.yaml": "forged"})
	s.set("/v2/charts/web/blobs/"+digestOf(s.page("/charts/web-1.0.0.tgz")), other)
	digest := s.push("a", "config", layer{"tar", other})
	s.set("/v2/charts/web/manifests/"+digest, []byte("{}"))
	f := newFetcher(t, Options{})
	for _, ref := range append(s.refs("1.0.0")[1:2], Ref{Kind: OCI, URL: "oci://" + s.host + "/charts/web", Revision: digest}) {
		if got := chartOf(t, f, ref, false); got != errDigest.Error() {
			t.Errorf("%s gives %q", ref, got)
		}
	}
}

func TestOCIArtifacts(t *testing.T) {
	home(t, "")
	s := newServer(t)
	artifact := func(text string) []byte { return pack(t, map[string]string{"./Chart.yaml": text, "apps/a.yaml": "a"}) }
	digest := s.push("latest", "config", layer{"one", artifact("first")}, layer{"two", artifact("second")})
	s.push("1.0.0-a", "config", layer{"one", artifact("a")})
	s.push("1.0.0-b", "config", layer{"one", artifact("b")})
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		firstPage := strings.HasSuffix(r.URL.Path, "/list") && !r.URL.Query().Has("last")
		if firstPage {
			w.Header().Set("Link", `</v2/charts/web/tags/list?last=0.1.0>; rel="next"`)
			_, _ = fmt.Fprint(w, `{"tags": ["0.1.0"]}`)
		}
		return firstPage
	})
	f := newFetcher(t, Options{})
	for ref, want := range map[Ref]string{
		{}:                              "first",
		{MediaType: "two"}:              "second",
		{MediaType: "three"}:            "the artifact has no layer of the type three",
		{Revision: digest}:              "first",
		{Revision: "1.0.0-a@" + digest}: "first",
		{Revision: "gone"}:              "download failed: 404 Not Found",
		{Revision: "../x"}:              `"../x" is not a tag or a digest`,
		{Version: ">0.0.0-0"}:           "b",
		{Version: ">0.0.0-0", VersionFilter: "-a$"}: "a",
	} {
		ref.Kind = OCI
		ref.URL = "oci://" + s.host + "/charts/web"
		if got := chartOf(t, f, ref, false); got != want {
			t.Errorf("%#v gives %q, want %q", ref, got, want)
		}
	}
	files, err := f.Open(t.Context(), Ref{Kind: OCI, URL: "oci://" + s.host + "/charts/web"}, false)
	if err != nil || files.Digest != digest || !tree.IsDir(files.FS, "apps") {
		t.Errorf("got %+v, %v", files, err)
	}
}

func TestIndexLayouts(t *testing.T) {
	for _, text := range []string{
		"entries:\n  a:\n  - {version: 9.0.0, urls: [a]}\n  web:\n  - description: |\n      x\n\n      y\n" +
			"    version: 1.10\n    urls: [w]\n  webs:\n  - {version: 9.0.0, urls: [a]}\ngenerated: now\n",
		"entries:\r\n    web:\r\n        - version: '1.10'\r\n          urls: [w]\r\n",
		"entries:\n  a:\n  - {version: 9.0.0, urls: &u [w]}\n  web:\n  - {version: '1.10', urls: *u}\n",
		`{"entries": {"web": [{"version": "1.10", "urls": ["w"]}, {"version": "2.0.0"}]}}`,
	} {
		entry, err := findChart([]byte(text), "web", "*")
		if err != nil || entry.Version != "1.10" || entry.URLs[0] != "w" {
			t.Errorf("got %v, %v from:\n%s", entry, err, text)
		}
	}
	if _, err := findChart([]byte("<html>"), "web", "*"); !strings.Contains(fmt.Sprint(err), "is not the index") {
		t.Errorf("a web page gives %v", err)
	}
}

func TestAnIndexMayPointIntoARegistry(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	s.set("/charts/index.yaml", []byte("entries: {web: [{version: 1.0.0, urls: ['oci://"+s.host+"/charts/web:1.0.0']}]}"))
	if got := chartOf(t, newFetcher(t, Options{}), s.refs("*")[0], false); got != "1.0.0" {
		t.Error(got)
	}
}

func TestArchivesPastALimitAreRefused(t *testing.T) {
	var huge bytes.Buffer
	must(t, tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "web/a", Size: 1 << 32}))
	many := map[string]string{}
	for i := range maxEntries + 1 {
		many[fmt.Sprint("web/", i)] = ""
	}
	for want, data := range map[string][]byte{
		"100 MiB":             huge.Bytes(),
		"20000 files":         pack(t, many),
		"invalid path":        pack(t, map[string]string{"web/../../a": ""}),
		"not a valid archive": []byte("<html>"),
	} {
		if _, err := untar(data, true); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDownload(t *testing.T) {
	home(t, "")
	s := newServer(t)
	check := func(path string, offline bool, want string) {
		t.Helper()
		got, err := newFetcher(t, Options{}).Download(t.Context(), s.URL+path, offline)
		if err != nil {
			got.Content = []byte(err.Error())
		}
		if string(got.Content) != want {
			t.Errorf("%s gives %q, want %q", path, got.Content, want)
		}
	}
	s.set("/a", []byte("one\ntwo"))
	check("/a", true, ErrOffline.Error())
	check("/a", false, "one\ntwo")
	check("/a", false, "one\ntwo")
	s.set("/a", []byte("three"))
	check("/a", true, "one\ntwo")
	check("/a", false, "three")
	check("/a?token=CANARY", false, "three")
	check("/a?token=CANARY", true, ErrOffline.Error())
	if _, err := newFetcher(t, Options{}).Download(t.Context(), s.URL+"/b", false); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", "1000000000")
		return true
	})
	check("/b", false, "download failed: "+tree.ErrTooLarge.Error())
}

func TestASilentHostIsWaitedForOnce(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	f := newFetcher(t, Options{})
	f.guard.transport.ResponseHeaderTimeout = 300 * time.Millisecond
	for _, ref := range s.refs("1.0.0") {
		if got := chartOf(t, f, ref, false); !strings.Contains(got, "timeout") {
			t.Errorf("%s gives %q", ref, got)
		}
	}
	if requests := s.taken(); len(requests) > 1 {
		t.Errorf("%d requests", len(requests))
	}
}

func TestACallerThatGivesUpDoesNotFailTheNext(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.set("/a", []byte("a"))
	ctx, cancel := context.WithCancel(t.Context())
	release := make(chan struct{})
	s.intercept(func(http.ResponseWriter, *http.Request) bool {
		cancel()
		<-release
		return false
	})
	f := newFetcher(t, Options{})
	_, first := f.Download(ctx, s.URL+"/a", false)
	close(release)
	got, second := f.Download(t.Context(), s.URL+"/a", false)
	if !errors.Is(first, context.Canceled) || second != nil || string(got.Content) != "a" {
		t.Errorf("got %v, then %q and %v", first, got.Content, second)
	}
}

func TestGitRevisions(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0", "2.0.0")
	repo := filepath.Join(s.git, "web")
	commit := filetest.Git(t, repo, "rev-parse", "HEAD~1")
	filetest.Git(t, repo, "config", "uploadpack.allowAnySHA1InWant", "true")
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		moved := strings.HasPrefix(r.URL.Path, "/old/")
		if moved {
			http.Redirect(w, r, strings.Replace(r.URL.String(), "/old/", "/git/web/", 1), http.StatusMovedPermanently)
		}
		return moved
	})
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	f := New(Options{})
	url := s.URL + "/git/web"
	for ref, want := range map[Ref]string{
		{URL: url, Revision: "1.0.0"}:              "1.0.0",
		{URL: url, Revision: commit}:               "1.0.0",
		{URL: url, Revision: commit[:8]}:           "1.0.0",
		{URL: url, Revision: "refs/heads/main"}:    "2.0.0",
		{URL: s.URL + "/old"}:                      "2.0.0",
		{URL: url, Revision: "gone"}:               "has no branch or tag gone",
		{URL: url, Revision: "--upload-pack=true"}: "is not a branch, tag or commit",
		{URL: repo}:             "it is not the HTTP, SSH or Git URL",
		{URL: "file://" + repo}: "it is not the HTTP, SSH or Git URL",
		{URL: "ext::true"}:      "it is not the HTTP, SSH or Git URL",
	} {
		ref.Kind = Git
		if got := chartOf(t, f, ref, false); !strings.Contains(got, want) {
			t.Errorf("%s gives %q, want %q", ref, got, want)
		}
	}
	f.Close()
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
