package render

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
)

func TestPlainFolders(t *testing.T) {
	files := filetest.FS(`
-- app/a.yaml --
` + configMap("a") + `
-- app/b.yml --
` + configMap("b") + `
-- app/c.json --
{"apiVersion": "v1", "kind": "List", "items": [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c"}}]}
-- app/README.md --
Not a manifest.
-- app/more/d.yaml --
` + configMap("d") + `
-- app/built/kustomization.yaml --
{namePrefix: built-, resources: [e.yaml]}
-- app/built/e.yaml --
` + configMap("e"))
	for want, options := range map[string]Options{"a b c": {}, "a b built-e c d": {Recursive: true}} {
		if got := names(mustBuild(t, files, "app", options).Objects); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	files["app/broken.yaml"] = &fstest.MapFile{Data: []byte("a: 1\n---\nb: [\n")}
	result, err := shared.Build(t.Context(), files, "app", Options{})
	if names(result.Objects) != "a b c" || err == nil || !strings.HasPrefix(err.Error(), "app/broken.yaml:3: invalid YAML") {
		t.Errorf("with a broken file, got %q and %v", names(result.Objects), err)
	}
	if _, err := shared.Build(t.Context(), files, "nowhere", Options{}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing path gives %v", err)
	}
}

func TestAPlainFileIsReadAsKubectlWould(t *testing.T) {
	for text, want := range map[string]string{
		"{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: typed}}]}":   "typed",
		configMap("a") + "--- {apiVersion: v1, kind: ConfigMap, metadata: {name: b}}": "a.yaml:9: invalid YAML: only a comment may follow ---",
	} {
		result, err := shared.Build(t.Context(), filetest.FS("-- a.yaml --\n"+text), "a.yaml", Options{})
		got := names(result.Objects)
		if err != nil {
			got += err.Error()
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return encoded
		}
	}
	forms := map[string]func(string) string{
		"clean":           func(text string) string { return text },
		"CRLF":            func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"byte-order mark": func(text string) string { return "\ufeff" + text },
		"UTF-16 LE":       utf16(unicode.LittleEndian),
		"UTF-16 BE":       utf16(unicode.BigEndian),
		"empty documents": func(text string) string { return "# About.\n---\n" + text + "---\n# Nothing.\n---\n" },
	}
	const dir, generated = "mein Ordner/größe", "a=1\r\n\ufeffb\n"
	want := map[string]string{}
	for _, form := range []string{"clean", "CRLF", "byte-order mark", "UTF-16 LE", "UTF-16 BE", "empty documents"} {
		files := fstest.MapFS{dir + "/data.txt": {Data: []byte(generated)}}
		for name, text := range map[string]string{
			"/plain/two ü.yml":   configMap("a") + "---\n" + configMap("b"),
			"/plain/empty.yaml":  "# Only a comment.\n",
			"/patch.yaml":        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {patched: \"yes\"}\n",
			"/kustomization.yml": "resources: [plain/two ü.yml, plain/empty.yaml]\npatches: [{path: patch.yaml}]\nconfigMapGenerator: [{name: g, files: [data.txt]}]\n",
		} {
			files[dir+name] = &fstest.MapFile{Data: []byte(forms[form](text))}
		}
		for _, path := range []string{dir, dir + "/plain"} {
			objects := mustBuild(t, files, path, Options{}).Objects
			if form == "clean" {
				want[path] = asYAML(objects)
			}
			if asYAML(objects) != want[path] || len(objects) < 2 || path == dir && manifest.String(objects[2].Object, "data", "data.txt") != generated {
				t.Errorf("%s of %s gives:\n%s", form, path, asYAML(objects))
			}
		}
	}
}

func TestACustomSchemaDoesNotLeakIntoOtherBuilds(t *testing.T) {
	const rest = `resources: [a.yaml], patches: [{patch: '{"apiVersion": "x.io/v1", "kind": "T", "metadata": {"name": "t"}, "items": [{"name": "b"}]}'}]}`
	const thing = "{apiVersion: x.io/v1, kind: T, metadata: {name: t}, items: [{name: a}]}"
	files := filetest.FS(`
-- with/kustomization.yaml --
{openapi: {path: schema.json}, ` + rest + `
-- with/schema.json --
{"definitions": {"T": {"type": "object", "x-kubernetes-group-version-kind": [{"group": "x.io", "version": "v1", "kind": "T"}],
 "properties": {"items": {"type": "array", "items": {"type": "object"}, "x-kubernetes-patch-merge-key": "name", "x-kubernetes-patch-strategy": "merge"}}}}}
-- with/a.yaml --
` + thing + `
-- without/kustomization.yaml --
{` + rest + `
-- without/a.yaml --
` + thing)
	// More builds than workers, so that each worker meets both orders.
	for _, path := range strings.Fields(strings.Repeat("without without with with with without ", 3)) {
		want := map[string]int{"with": 2, "without": 1}[path]
		if items := manifest.Maps(mustBuild(t, files, path, Options{}).Objects[0].Object, "items"); len(items) != want {
			t.Fatalf("%s gives %v", path, items)
		}
	}
}

func TestTheExampleBuilds(t *testing.T) {
	if got := names(mustBuild(t, os.DirFS("../testdata/example"), "after/production", Options{}).Objects); got != "web worker migrate database" {
		t.Errorf("got %q", got)
	}
}
