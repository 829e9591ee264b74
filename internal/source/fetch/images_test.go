package fetch

import (
	"net/http"
	"strings"
	"testing"
)

// absenceOf asks for a version of web with a new client, and words the answer.
func absenceOf(t *testing.T, s *server, options Options, version, former string) string {
	image, _ := ParseImage(s.host + "/charts/web:" + version)
	absence, err := newFetcher(t, options).Registries().Missing(t.Context(), image, former)
	switch {
	case err != nil:
		return "unknown"
	case absence == nil:
		return "exists"
	}
	return strings.TrimSpace("missing " + absence.Served)
}

func TestAnImageIsMissingOnlyWithProof(t *testing.T) {
	home(t, "")
	for _, c := range []struct {
		name, tags, version, former string
		// Requests whose method and path hold failing get the status.
		failing string
		status  int
		want    string
	}{
		{name: "served", tags: "1 2", version: "2", former: "1", want: "exists"},
		{name: "the former is served", tags: "1", version: "2", former: "1", want: "missing 1"},
		{name: "the former is not served", tags: "0 latest", version: "2", former: "1", want: "unknown"},
		{name: "the tags are listed", tags: "1", version: "2", want: "missing"},
		{name: "a hidden repository", version: "2", want: "unknown"},
		{name: "no list", tags: "1", version: "2", failing: "/tags/", status: 403, want: "unknown"},
		{name: "no list, but latest", tags: "latest", version: "2", failing: "/tags/", status: 403, want: "unknown"},
		{name: "listed", tags: "2", version: "2", failing: "/manifests/", status: 404, want: "exists"},
		{name: "only for a GET", tags: "1 2", version: "2", former: "1", failing: "HEAD", status: 404, want: "exists"},
		{name: "denied", tags: "1", version: "2", former: "1", failing: "/manifests/2", status: 403, want: "unknown"},
		{name: "rate limit", tags: "1", version: "2", former: "1", failing: "/manifests/2", status: 429, want: "unknown"},
		{name: "outage", tags: "1", version: "2", former: "1", failing: "/v2/", status: 503, want: "unknown"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newServer(t)
			for tag := range strings.FieldsSeq(c.tags) {
				s.push(tag, "image")
			}
			s.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				fails := c.failing != "" && strings.Contains(r.Method+r.URL.Path, c.failing)
				if fails {
					w.WriteHeader(c.status)
				}
				return fails
			})
			if got := absenceOf(t, s, Options{}, c.version, c.former); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAMissingImageIsAskedForAgainInTheNextRun(t *testing.T) {
	home(t, "")
	s := newServer(t)
	s.push("1", "image")
	before := absenceOf(t, s, Options{}, "2", "1")
	s.push("2", "image")
	if after := absenceOf(t, s, Options{}, "2", "1"); before != "missing 1" || after != "exists" {
		t.Errorf("got %q before the push, and %q after it", before, after)
	}
}

func TestAPrivateImageIsAskedForWithTheLoginButNotForAFork(t *testing.T) {
	s := newServer(t)
	s.push("1", "image")
	s.requireLogin()
	home(t, "-- docker/config.json --\n"+`{"auths": {"`+s.host+`": {"username": "me", "password": "CANARY"}}}`)
	own, fork := absenceOf(t, s, Options{}, "2", "1"), absenceOf(t, s, Options{Fork: true}, "2", "1")
	if own != "missing 1" || fork != "unknown" {
		t.Errorf("got %q, and for a fork %q", own, fork)
	}
}

func TestParseImage(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, same := range [][2]string{
		{"nginx", "docker.io/library/nginx:latest"},
		{"ghcr.io/acme/web:1@" + digest, "ghcr.io/acme/web@" + digest},
	} {
		a, isImage := ParseImage(same[0])
		if b, _ := ParseImage(same[1]); !isImage || a != b {
			t.Errorf("%q give %v and %v", same, a, b)
		}
	}
	for _, text := range []string{
		"", "web:", "/web:1", "web:${TAG}", "${HOST}.example.com/web:1", "(hidden)", "(hidden).example.com/web:1", "web:<path:a#b>",
		"example.com/../web:1", "me:CANARY@example.com/web:1", "web:{{ .Tag }}",
	} {
		if image, isImage := ParseImage(text); isImage {
			t.Errorf("%q is read as %v", text, image)
		}
	}
}
