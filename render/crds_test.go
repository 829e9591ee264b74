package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

func operatorChart(t *testing.T, dependencies, group string) []byte {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	err := files.AddFS(filetest.FS("-- op/Chart.yaml --\n{apiVersion: v2, name: op, version: 1.0.0, dependencies: [" + dependencies + "]}\n" +
		"-- op/crds/a.yaml --\nkind: CustomResourceDefinition\nspec: {group: " + group + "}\n"))
	if err != nil || files.Close() != nil || zipped.Close() != nil {
		t.Fatal("the chart cannot be packed", err)
	}
	return archive.Bytes()
}

// removeArchives leaves the rest of a cache, so that opening a chart shows as a download.
func removeArchives(t *testing.T, dir string) {
	entries, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*"))
	for _, name := range entries {
		if content, _ := os.ReadFile(name); bytes.Contains(content, []byte("\x1f\x8b\x08\x00")) {
			if err := os.Remove(name); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func TestTheGroupsOfAPublishedChartAreRemembered(t *testing.T) {
	workers := worker.NewPool()
	defer workers.Close()
	for name, c := range map[string]struct {
		version, dependencies string
		// want is what a second run finds, once the server's chart has a CRD of b.io in place of a.io.
		want      []string
		downloads int64
	}{
		"an exact version":     {"1.0.0", "", []string{"a.io"}, 0},
		"a range":              {"1.x", "", []string{"b.io"}, 1},
		"a missing dependency": {"1.0.0", `{name: gone, repository: "http://HOST"}`, nil, 1},
	} {
		t.Run(name, func(t *testing.T) {
			var chart atomic.Pointer[[]byte]
			var downloads atomic.Int64
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/index.yaml" {
					_, _ = fmt.Fprint(w, "entries: {op: [{version: 1.0.0, urls: [op.tgz]}]}")
					return
				}
				downloads.Add(1)
				_, _ = w.Write(*chart.Load())
			}))
			defer server.Close()
			dir := t.TempDir()
			groups := func(served string) []string {
				chart.Store(new(operatorChart(t, strings.ReplaceAll(c.dependencies, "http://HOST", server.URL), served)))
				downloads.Store(0)
				fetcher := fetch.New(fetch.Options{CacheDir: filepath.Join(dir, "cache")})
				defer fetcher.Close()
				from := fetch.Ref{Kind: fetch.HelmRepository, URL: server.URL, Chart: "op", Version: c.version}
				source := deployer.Source{From: from, Path: ".", Format: deployer.FormatChart}
				return NewShared(workers, fetcher).DefinedGroups(t.Context(), Request{Files: filetest.FS(""), Source: source})
			}
			groups("a.io")
			removeArchives(t, dir)
			if got := groups("b.io"); !slices.Equal(got, c.want) || downloads.Load() != c.downloads {
				t.Errorf("got %v after %d downloads, want %v after %d", got, downloads.Load(), c.want, c.downloads)
			}
		})
	}
}
