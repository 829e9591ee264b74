package fetch

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

var encodedLogin = base64.StdEncoding.EncodeToString([]byte("me:CANARY"))

type storedLogin struct {
	files string
	ref   Ref
}

// storedLogins gives each place where a login for a server may be kept.
func storedLogins(s *server) map[string]storedLogin {
	refs := s.refs("1.0.0")
	auths := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, s.host, encodedLogin)
	repositories := "repositories: [{url: '" + s.URL + "/charts/', username: me, password: CANARY}]"
	return map[string]storedLogin{
		"helm repo add":       {"-- repositories.yaml --\n" + repositories, refs[0]},
		"helm registry login": {"-- helm.json --\n" + auths, refs[1]},
		"docker login":        {"-- docker/config.json --\n" + auths, refs[1]},
		"Git helper":          {"-- gitconfig --\n[credential]\nhelper = \"!echo username=me; echo password=CANARY; true\"", refs[2]},
		"Git header":          {"-- gitconfig --\n[http]\nextraHeader = Authorization: Basic " + encodedLogin, refs[2]},
		"Git insteadOf":       {"-- gitconfig --\n[url \"http://me:CANARY@" + s.host + "\"]\ninsteadOf = " + s.URL, refs[2]},
		".netrc":              {"-- .netrc --\nmachine 127.0.0.1 login me password CANARY", refs[2]},
	}
}

func TestWhatTookALoginIsPrivateAndNeverCached(t *testing.T) {
	s := newServer(t)
	s.publish(t, "1.0.0")
	s.requireLogin()
	for name, login := range storedLogins(s) {
		t.Run(name, func(t *testing.T) {
			home(t, login.files)
			f := newFetcher(t, Options{})
			files, err := f.Open(t.Context(), login.ref, false)
			if err != nil || !files.Private || len(cacheFiles(t, f)) > 0 {
				t.Errorf("got %v; private is %v; cached: %v", err, files.Private, cacheFiles(t, f))
			}
			s.taken()
			if got := chartOf(t, newFetcher(t, Options{Fork: true}), login.ref, false); !strings.Contains(got, "401 Unauthorized") {
				t.Errorf("without logins: %s", got)
			}
			noLoginReached(t, s)
		})
	}
}

func TestWhatIsPublicIsCachedDespiteALogin(t *testing.T) {
	s := newServer(t)
	s.publish(t, "1.0.0")
	for _, name := range []string{"docker login", "Git header"} {
		login := storedLogins(s)[name]
		home(t, login.files)
		chartOf(t, newFetcher(t, Options{}), login.ref, false)
		if got := chartOf(t, newFetcher(t, Options{}), login.ref, true); got != "1.0.0" {
			t.Errorf("%s: %s", name, got)
		}
		noLoginReached(t, s)
	}
}

func TestALoginGoesOnlyToItsOwnHost(t *testing.T) {
	s := newServer(t)
	other := newServer(t)
	s.publish(t, "1.0.0")
	other.publish(t, "1.0.0")
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if refuseStrangers(w, r) {
			return true
		}
		moved := strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/")
		if moved {
			http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
		}
		return moved
	})
	for _, name := range []string{"helm repo add", "helm registry login", "docker login"} {
		login := storedLogins(s)[name]
		home(t, login.files)
		other.intercept(nil)
		if got := chartOf(t, newFetcher(t, Options{}), login.ref, false); got != "1.0.0" {
			t.Errorf("%s: %s", name, got)
		}
		other.requireLogin()
		for _, ref := range append(other.refs("1.0.0")[:2], login.ref) {
			if got := chartOf(t, newFetcher(t, Options{}), ref, false); !strings.Contains(got, "401") {
				t.Errorf("%s: %s gives %s", name, ref, got)
			}
		}
		noLoginReached(t, other)
	}
}

func TestARegistryThatHandsOutTokens(t *testing.T) {
	s := newServer(t)
	s.publish(t, "1.0.0")
	s.set("/token", []byte(`{"token": "granted"}`))
	s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/token" {
			return refuseStrangers(w, r)
		}
		refused := r.Header.Get("Authorization") != "Bearer granted"
		if refused {
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+s.URL+`/token",service="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	login := storedLogins(s)["docker login"]
	home(t, login.files)
	if got := chartOf(t, newFetcher(t, Options{}), login.ref, false); got != "1.0.0" {
		t.Error(got)
	}
}

func TestNoErrorHoldsACredential(t *testing.T) {
	s := newServer(t)
	s.requireLogin()
	home(t, fmt.Sprintf("-- docker/config.json --\n{\"auths\": {%q: {\"username\": \"you\", \"password\": \"CANARY\"}}}", s.host))
	refs := []Ref{s.refs("1.0.0")[1]}
	for _, url := range []string{"http://you:CANARY@" + s.host + "/git/web", "http://CANARY@" + s.host + "/a", s.URL + "/a?token=CANARY"} {
		refs = append(refs, Ref{Kind: Git, URL: url}, Ref{Kind: HelmRepository, URL: url, Chart: "web"})
	}
	for range 2 {
		f := newFetcher(t, Options{})
		for _, ref := range refs {
			_, opening := f.Open(t.Context(), ref, false)
			_, downloading := f.Download(t.Context(), ref.URL, false)
			text := fmt.Sprint(ref, opening, downloading)
			if opening == nil || strings.Contains(text, "CANARY") || strings.Contains(text, "Basic") {
				t.Error(text)
			}
		}
		s.Close()
	}
}

func noLoginReached(t *testing.T, s *server) {
	t.Helper()
	for _, request := range s.taken() {
		if request.Header.Get("Authorization") != "" {
			t.Errorf("a login was sent with %s", request.URL)
		}
	}
}
