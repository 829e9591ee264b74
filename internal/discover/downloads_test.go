package discover_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render"
)

// chartServer has web 1.0.0, web 1.1.0 with a wrong digest, 1.2.0 in a registry, and 1.3.0 without its archive.
func chartServer(t *testing.T) *httptest.Server {
	const index = `entries: {web: [{version: 1.0.0, urls: [v/1.0.0]}, {version: 1.1.0, urls: [v/1.1.0], digest: abc},
  {version: 1.2.0, urls: ["oci://%s/web"]}, {version: 1.3.0, urls: [gone]}]}`
	mux := http.NewServeMux()
	mux.HandleFunc("/index.yaml", func(w http.ResponseWriter, r *http.Request) { _, _ = fmt.Fprintf(w, index, r.Host) })
	mux.HandleFunc("/v/{version}", func(w http.ResponseWriter, r *http.Request) {
		chart := "{apiVersion: v2, name: web, version: " + r.PathValue("version") + "}"
		var archive bytes.Buffer
		writer := tar.NewWriter(&archive)
		_ = writer.WriteHeader(&tar.Header{Name: "web/Chart.yaml", Size: int64(len(chart))})
		_, _ = writer.Write([]byte(chart))
		_ = writer.Close()
		zipped := gzip.NewWriter(w)
		_, _ = archive.WriteTo(zipped)
		_ = zipped.Close()
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server
}

func releaseOf(url, version string) string {
	return fmt.Sprintf(`-- apps/kustomization.yaml --
resources: [web.yaml]
-- apps/web.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: apps}, spec: {url: %q}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: apps}
spec: {chart: {spec: {chart: web, version: %q, sourceRef: {kind: HelmRepository, name: charts}}}}
`, url, version)
}

func dependencyOn(url, version string) string {
	const chart = "-- app/Chart.yaml --\n{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: web, repository: %q, version: %q}]}"
	return fmt.Sprintf(chart, url, version)
}

// downloaded prints what the targets of a change say, with fetching allowed.
func downloaded(t *testing.T, cacheDir, base, head string) string {
	fetcher := fetch.New(fetch.Options{CacheDir: cacheDir})
	defer fetcher.Close()
	search := discover.Start(t.Context(), repository(filetest.FS(base), filetest.FS(head)), discover.Options{
		Tools: []deployer.Tool{flux.Tool{}}, Renderer: render.NewShared(workers, fetcher), Fetcher: fetcher,
		Server:      describeServer,
		UsesCluster: func(string) bool { return false },
	}, false)
	var out strings.Builder
	for _, target := range search.Targets(t.Context(), false).Targets {
		fmt.Fprintf(&out, "chart %v error %v warnings %v remarks %v\n", target.Chart, target.Err, target.Warnings, target.Remarks)
	}
	return out.String()
}

func TestWhatADownloadComesTo(t *testing.T) {
	url := chartServer(t).URL
	other := chartServer(t).URL
	first := releaseOf(url, "1.0.0")
	const warning = "chart <nil> error <nil> warnings [The objects of HelmRelease"
	for name, c := range map[string]struct{ base, head, want string }{
		"a missing version":             {first, releaseOf(url, "2.0.0"), "chart <nil> error apps/web.yaml:"},
		"a missing dependency":          {dependencyOn(url, "1.0.0"), dependencyOn(url, "2.0.0"), "no version matches 2.0.0 warnings"},
		"missing in another repository": {first, releaseOf(other, "2.0.0"), warning},
		"missing on both sides":         {releaseOf(url, "2.0.0"), releaseOf(url, "3.0.0"), warning},
		"missing in the base":           {releaseOf(url, "0.9.0"), first, warning},
		"a missing archive":             {first, releaseOf(url, "1.3.0"), warning},
		"a wrong digest":                {first, releaseOf(url, "1.1.0"), "1.0.0 1.1.0} error <nil> warnings [] remarks [The index.yaml"},
		"an oci:// URL under Flux":      {first, releaseOf(url, "1.2.0"), "Name that registry as the source warnings []"},
	} {
		if got := downloaded(t, t.TempDir(), c.base, c.head); !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q in:\n%s", name, c.want, got)
		}
	}
}

func TestARangeFromTheCacheIsAWarning(t *testing.T) {
	server := chartServer(t)
	cacheDir := t.TempDir()
	for _, wantWarning := range []bool{false, true} {
		got := downloaded(t, cacheDir, releaseOf(server.URL, "1.0.0"), releaseOf(server.URL, "<1.2.0"))
		if strings.Contains(got, "from the cache, where it is less than 2 hours old") != wantWarning {
			t.Errorf("the warning should be %v:\n%s", wantWarning, got)
		}
		server.Close()
	}
}

func TestARepositoryWithTheSameName(t *testing.T) {
	const sync = `-- clusters/prod/sync.yaml --
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: src, namespace: a}, spec: {url: %q, ref: {branch: main}}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: a}
spec: {path: %s, sourceRef: {kind: GitRepository, name: src}}
`
	const project = "https://azure.example.com/org/one/_git/fleet"
	for _, c := range []struct {
		url, path, want string
		remark          bool
	}{
		{"git@ssh.azure.example.com:v3/org/one/fleet", "shop", "", false},
		{"https://azure.example.com/org/two/_git/fleet", "shop", "", true},
		{"https://azure.example.com/org/two/_git/fleet", "elsewhere", "refs/heads/main", false},
	} {
		files := filetest.FS("-- shop/a.yaml --\n" + configMap("a", ""))
		repo := repository(files, edited(files, fmt.Sprintf(sync, c.url, c.path)))
		repo.URLs = []string{project}
		var apps []deployer.App
		for _, target := range start(t, repo, false).Targets(t.Context(), false).Targets {
			if target.Deployer != nil && target.Err == nil {
				apps = append(apps, target.Head.App)
			}
		}
		if len(apps) != 1 || apps[0].Sources[0].From.Revision != c.want || (len(apps[0].Remarks) > 0) != c.remark {
			t.Errorf("%s at %s gives %+v", c.url, c.path, apps)
		}
	}
}
