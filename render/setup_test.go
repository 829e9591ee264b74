package render

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

var shared *Renderer

func TestMain(m *testing.M) {
	cache, _ := os.MkdirTemp("", "cache")
	defer func() { _ = os.RemoveAll(cache) }()
	_ = os.Setenv("XDG_CACHE_HOME", cache)
	shared = New()
	defer shared.Close()
	m.Run()
}

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\ndata:\n  text: |\n    größer\n    two\n"
}

func parseObject(t *testing.T, desired string) *manifest.Object {
	t.Helper()
	objects, err := manifest.Decode([]byte(desired))
	if err != nil {
		t.Fatal(err)
	}
	return objects[0]
}

func asYAML(objects []*manifest.Object) string {
	var out strings.Builder
	for _, o := range objects {
		encoded, _ := yaml.Marshal(o.Object)
		out.WriteString("---\n" + string(encoded))
	}
	return out.String()
}

func mustBuild(t *testing.T, fsys fs.FS, path string, options Options) Result {
	t.Helper()
	result, err := shared.Build(t.Context(), fsys, path, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func names(objects []*manifest.Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, manifest.IDOf(o).Name)
	}
	return strings.Join(names, " ")
}

func buildRequest(t *testing.T, request Request) (Output, error) {
	t.Helper()
	fetcher := fetch.New(fetch.Options{CacheDir: t.TempDir(), Fork: true})
	defer fetcher.Close()
	return NewShared(shared.workers, fetcher).Render(t.Context(), request)
}

// buildApp builds the folder "app" of an archive.
func buildApp(t *testing.T, archive string, source deployer.Source) (Output, error) {
	t.Helper()
	source.Path = "app"
	return buildRequest(t, Request{Files: filetest.FS(archive), Source: source, NoRemote: "offline"})
}

// outcome is the error, or else the names of the objects.
func outcome(result Output, err error) string {
	if err != nil {
		return err.Error()
	}
	return names(manifest.Objects(result.Manifests))
}

func flowConfigMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}
