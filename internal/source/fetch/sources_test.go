package fetch

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"

	"github.com/org/diffbot/internal/filetest"
)

func TestARateLimitIsWaitedOut(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	s.set("/token", []byte(`{"token": "granted"}`))
	// Each of these is refused for a second from its first request, which outlasts all tries that ignore the header.
	limited := map[string]bool{"/v2/": true, "/token": true, "/charts/index.yaml": true, "/git/web/info/refs": true}
	var asked sync.Map
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		first, _ := asked.LoadOrStore(r.URL.Path, time.Now())
		switch {
		case limited[r.URL.Path] && time.Since(first.(time.Time)) < time.Second:
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case r.URL.Path == "/v2/":
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+s.URL+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			return false
		}
		return true
	})
	f := newFetcher(t, Options{})
	for _, ref := range s.refs("1.0.0") {
		if got := chartOf(t, f, ref, false); got != "1.0.0" {
			t.Errorf("%s gives %q", ref, got)
		}
	}
}

func TestALongRateLimitIsNotWaitedFor(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	got := chartOf(t, newFetcher(t, Options{}), s.refs("1.0.0")[0], false)
	if requests := len(s.taken()); !strings.Contains(got, "429") || requests != 1 {
		t.Errorf("got %q after %d requests", got, requests)
	}
}

func TestAStaleAnswerSaysSo(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	check := func(refs []Ref, offline, wantStale bool) {
		t.Helper()
		f := newFetcher(t, Options{})
		for _, ref := range refs {
			if files, err := f.Open(t.Context(), ref, offline); err != nil || (files.Stale != nil) != wantStale {
				t.Errorf("%s gives %+v, %v", ref, files.Stale, err)
			}
		}
	}
	moving := append(s.refs("1.x"), Ref{Kind: Git, URL: s.URL + "/git/web", Revision: "main"})
	check(moving, false, false)
	check(moving, true, true)
	s.Close()
	check(moving, false, true)
	check(s.refs("1.0.0")[:2], false, false)
	if _, err := newFetcher(t, Options{}).Open(t.Context(), s.refs("2.0.0")[0], false); err == nil || isNotFound(err) {
		t.Errorf("a version that the cached index lacks gives %v", err)
	}
	old := Stale{time.Now().Add(-73 * time.Hour), errTurnedOff}
	if got := old.Age(); got != "3 days" {
		t.Error(got)
	}
}

func TestOnlyARepositorysOwnAnswerMeansNotFound(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	s.set("/charts/index.yaml", append(s.page("/charts/index.yaml"), "  - {version: 1.5.0, urls: [gone.tgz]}\n"...))
	want := map[Ref]bool{
		{Kind: HelmRepository, URL: s.URL + "/charts", Chart: "wbe"}:        true,
		{Kind: OCI, URL: "oci://" + s.host + "/charts/web", Revision: "v9"}: true,
		{Kind: Git, URL: s.URL + "/git/web", Revision: "v9"}:                true,
		{Kind: Git, URL: s.URL + "/git/web", Revision: "refs/heads/1.0.0"}:  true,
		{Kind: Git, URL: s.URL + "/git/other", Revision: "v9"}:              false,
		{Kind: HelmRepository, URL: s.URL + "/other", Chart: "web"}:         false,
		s.refs("1.5.0")[0]: false,
	}
	for _, ref := range s.refs("2.0.0") {
		want[ref] = true
	}
	f := newFetcher(t, Options{})
	for ref, notFound := range want {
		if _, err := f.Open(t.Context(), ref, false); err == nil || isNotFound(err) != notFound {
			t.Errorf("%s gives %v, and not found should be %v", ref, err, notFound)
		}
	}
}

func TestAChartIsDownloadedByItsURLWhateverItsDigest(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0", "1.1.0")
	digest := func(version string) string { return digestOf(s.page("/charts/web-" + version + ".tgz"))[7:] }
	s.set("/charts/index.yaml", []byte(strings.ReplaceAll(string(s.page("/charts/index.yaml")), digest("1.1.0"), digest("1.0.0"))))
	for range 2 {
		f := newFetcher(t, Options{})
		for _, version := range []string{"1.0.0", "1.1.0"} {
			files, _ := f.Open(t.Context(), s.refs(version)[0], false)
			if got := chartOf(t, f, s.refs(version)[0], false); got != version || files.WrongDigest != (version == "1.1.0") {
				t.Errorf("%s gives %q, and a wrong digest is %v", version, got, files.WrongDigest)
			}
		}
	}
}

func TestWhatOnlySomeDeployersCanDownload(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0")
	s.set("/charts/index.yaml", []byte("entries: {web: [{version: 1.0.0, urls: ['oci://"+s.host+"/charts/web:1.0.0']}]}"))
	f := newFetcher(t, Options{})
	for _, ref := range s.refs("1.0.0")[:2] {
		if got := chartOf(t, f, ref, false); got != "1.0.0" {
			t.Errorf("%s gives %q", ref, got)
		}
		ref.HTTPOnly = true
		ref.FirstLayer = true
		if _, err := f.Open(t.Context(), ref, false); !errors.As(err, new(*UnsupportedError)) {
			t.Errorf("%#v gives %v", ref, err)
		}
	}
}

func TestAnImageIndexIsFollowed(t *testing.T) {
	home(t, "")
	s := newServer(t)
	child := func(system string) map[string]any {
		digest := s.push(system, chartConfigType, layer{chartLayerType, pack(t, map[string]string{"web/Chart.yaml": system})})
		return map[string]any{"digest": digest, "platform": map[string]string{"os": system, "architecture": "amd64"}}
	}
	index, _ := json.Marshal(map[string]any{"schemaVersion": 2, "manifests": []any{child("unknown"), child("linux")}})
	s.set("/v2/charts/web/manifests/1.0.0", index)
	if got := chartOf(t, newFetcher(t, Options{}), s.refs("1.0.0")[1], false); got != "linux" {
		t.Error(got)
	}
}

func TestGitTagsThatDoNotCount(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.publish(t, "1.0.0", "2.0.0")
	for _, tag := range []string{"main", "20240101"} {
		filetest.Git(t, filepath.Join(s.git, "web"), "tag", tag, "HEAD~1")
	}
	f := newFetcher(t, Options{})
	for ref, want := range map[Ref]string{
		{Revision: "refs/heads/main"}: "2.0.0", {Version: ">=1.0.0", ThreePartTags: true}: "2.0.0", {Version: ">=1.0.0"}: "1.0.0",
	} {
		ref.Kind = Git
		ref.URL = s.URL + "/git/web"
		if got := chartOf(t, f, ref, false); got != want {
			t.Errorf("%#v gives %q, want %q", ref, got, want)
		}
	}
}

func TestPassCredentialsAll(t *testing.T) {
	s := newServer(t)
	other := newServer(t)
	other.publish(t, "1.0.0")
	other.requireLogin()
	s.set("/charts/index.yaml", []byte("entries: {web: [{version: 1.0.0, urls: ['"+other.URL+"/charts/web-1.0.0.tgz']}]}"))
	for pass, want := range map[bool]string{true: "1.0.0", false: "download failed: 401 Unauthorized"} {
		const entry = "-- repositories.yaml --\nrepositories: [{url: '%s/charts', username: me, password: CANARY, pass_credentials_all: %v}]"
		home(t, fmt.Sprintf(entry, s.URL, pass))
		if got := chartOf(t, newFetcher(t, Options{}), s.refs("1.0.0")[0], false); got != want {
			t.Errorf("with %v: %s", pass, got)
		}
	}
}

// This only looks a login up, and sends nothing.
func TestDockerHubsLoginIsFoundForItsRegistry(t *testing.T) {
	for _, file := range []string{"helm.json", "docker/config.json"} {
		home(t, fmt.Sprintf("-- %s --\n{\"auths\": {%q: {\"auth\": %q}}}", file, authn.DefaultAuthKey, encodedLogin))
		for host, want := range map[string]string{dockerHubAPI: "me", "registry.example.com": ""} {
			repository, err := parseRepository(Ref{URL: ociScheme + host + "/charts/web"})
			must(t, err)
			login, err := logins{}.forRegistry(t.Context(), repository)
			must(t, err)
			if found, _ := login.Authorization(); found.Username != want {
				t.Errorf("%s gives %s the user %q", file, host, found.Username)
			}
		}
	}
}
