package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/tree"
)

func init() { firstWait = time.Millisecond }

// A server has charts at /charts and in a registry at /v2/charts, and Git repositories below /git.
type server struct {
	*httptest.Server
	host string
	git  string

	mu       sync.Mutex
	pages    map[string][]byte
	versions []string
	requests []*http.Request
	// before may answer a request in the server's place.
	before func(http.ResponseWriter, *http.Request) bool
}

func newServer(t *testing.T) *server {
	s := &server{git: t.TempDir(), pages: map[string][]byte{"/v2/": nil, "/charts/index.yaml": []byte("entries:\n  web:\n")}}
	s.Server = httptest.NewServer(s)
	s.host = s.Listener.Addr().String()
	t.Cleanup(s.Close)
	return s
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	s.requests = append(s.requests, r)
	content, found := s.pages[r.URL.Path]
	before := s.before
	s.mu.Unlock()
	switch {
	case before != nil && before(w, r):
	case strings.HasPrefix(r.URL.Path, "/git/"):
		program, _ := exec.LookPath("git")
		env := []string{"GIT_PROJECT_ROOT=" + s.git, "GIT_HTTP_EXPORT_ALL=1"}
		(&cgi.Handler{Path: program, Root: "/git", Args: []string{"http-backend"}, Env: env, Stderr: io.Discard}).ServeHTTP(w, r)
	case !found:
		http.NotFound(w, r)
	case r.Header.Get("If-None-Match") == digestOf(content):
		w.WriteHeader(http.StatusNotModified)
	default:
		w.Header().Set("ETag", digestOf(content))
		_, _ = w.Write(content)
	}
}

func (s *server) intercept(before func(http.ResponseWriter, *http.Request) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.before = before
}

// requireLogin has the server want the user me with the password CANARY.
func (s *server) requireLogin() { s.intercept(refuseStrangers) }

func refuseStrangers(w http.ResponseWriter, r *http.Request) bool {
	if user, password, _ := r.BasicAuth(); user == "me" && password == "CANARY" {
		return false
	}
	w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
	http.Error(w, "wrong login: "+r.Header.Get("Authorization"), http.StatusUnauthorized)
	return true
}

func (s *server) set(path string, content []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pages[path] = content
}

func (s *server) page(path string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pages[path]
}

// taken returns the requests since it was last called.
func (s *server) taken() []*http.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// publish adds versions of the chart web, and tags of the repository web. Each has its version in Chart.yaml.
func (s *server) publish(t *testing.T, versions ...string) {
	repo := filepath.Join(s.git, "web")
	filetest.Git(t, s.git, "init", "--quiet", "--initial-branch=main", "web")
	for _, version := range versions {
		chart := pack(t, map[string]string{"web/Chart.yaml": version + "\n", "web/templates/a.yaml": "a"})
		s.set("/charts/web-"+version+".tgz", chart)
		entry := fmt.Sprintf("  - version: %s\n    digest: %s\n    urls:\n    - web-%[1]s.tgz\n", version, digestOf(chart)[7:])
		s.set("/charts/index.yaml", append(s.page("/charts/index.yaml"), entry...))
		s.push(toTag(version), chartConfigType, layer{provenanceType, nil}, layer{chartLayerType, chart})
		filetest.Commit(t, repo, "-- Chart.yaml --\n"+version)
		filetest.Git(t, repo, "tag", "--annotate", "--message=Release", version)
	}
}

type layer struct {
	mediaType string
	data      []byte
}

// push adds an artifact to the registry, and returns its digest.
func (s *server) push(tag, configType string, layers ...layer) string {
	describe := func(l layer) map[string]any {
		s.set("/v2/charts/web/blobs/"+digestOf(l.data), l.data)
		return map[string]any{"mediaType": l.mediaType, "digest": digestOf(l.data), "size": len(l.data)}
	}
	var described []map[string]any
	for _, l := range layers {
		described = append(described, describe(l))
	}
	config := describe(layer{configType, []byte("{}")})
	manifest, _ := json.Marshal(map[string]any{"schemaVersion": 2, "config": config, "layers": described})
	s.set("/v2/charts/web/manifests/"+tag, manifest)
	s.set("/v2/charts/web/manifests/"+digestOf(manifest), manifest)
	s.versions = append(s.versions, tag)
	tags, _ := json.Marshal(map[string]any{"tags": s.versions})
	s.set("/v2/charts/web/tags/list", tags)
	return digestOf(manifest)
}

// refs names a version of web in each of the three ways.
func (s *server) refs(version string) []Ref {
	return []Ref{
		{Kind: HelmRepository, URL: s.URL + "/charts", Chart: "web", Version: version},
		{Kind: OCI, URL: "oci://" + s.host + "/charts/web", Version: version, PlainHTTP: true},
		{Kind: Git, URL: s.URL + "/git/web", Version: version},
	}
}

func pack(t *testing.T, files map[string]string) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	writer := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, writer.WriteHeader(&tar.Header{Name: name, Size: int64(len(files[name]))}))
		_, _ = io.WriteString(writer, files[name])
	}
	must(t, writer.Close())
	must(t, zipped.Close())
	return out.Bytes()
}

// home gives a test a home folder of its own, with the files of an archive. It holds the cache too.
func home(t *testing.T, archive string) string {
	dir := t.TempDir()
	filetest.Write(t, dir, archive)
	for variable, path := range map[string]string{
		"HOME": "", "XDG_CONFIG_HOME": "", "XDG_CACHE_HOME": "", "DOCKER_CONFIG": "docker", "GIT_CONFIG_GLOBAL": "gitconfig",
		"HELM_REGISTRY_CONFIG": "helm.json", "HELM_REPOSITORY_CONFIG": "repositories.yaml",
	} {
		t.Setenv(variable, filepath.Join(dir, path))
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	return dir
}

func newFetcher(t *testing.T, options Options) *Fetcher {
	f := New(options)
	t.Cleanup(f.Close)
	return f
}

// chartOf returns the text of a ref's Chart.yaml, or of the error.
func chartOf(t *testing.T, f *Fetcher, ref Ref, offline bool) string {
	files, err := f.Open(t.Context(), ref, offline)
	if err != nil {
		return err.Error()
	}
	content, err := tree.ReadFile(files.FS, "Chart.yaml")
	must(t, err)
	return strings.TrimSpace(string(content))
}

func cacheFiles(t *testing.T, f *Fetcher) []string {
	var paths []string
	for _, dir := range []string{f.cache.public.dir, f.cache.private.dir} {
		if dir != "" {
			found, err := filepath.Glob(filepath.Join(dir, "*"))
			must(t, err)
			paths = append(paths, found...)
		}
	}
	return paths
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
