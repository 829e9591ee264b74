package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

func version1(t testing.TB) string {
	content, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func load(text string) (Config, error) {
	return Load(fstest.MapFS{FileName: {Data: []byte(text)}})
}

func TestVersion1OpensHoweverItIsSaved(t *testing.T) {
	clean := version1(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for form, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "byte-order mark": "\ufeff" + clean,
		"UTF-16": utf16, "empty documents": "---\n# Nothing.\n---\n" + clean + "---\n",
	} {
		config, err := load(text)
		want := Target{
			Path: "clusters/production", Mode: "mirror", Context: "production", KubeVersion: "1.40", FieldManager: "deployer", Force: new(false),
			CRDs: []string{"crds/all.yaml"}, Variables: map[string]string{"REGION": "west", "REPLICAS": "2"}, Namespaces: []string{"shop"},
		}
		if got := config.For(want.Path); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s gives %+v, %v", form, got, err)
		}
		monitor := manifest.ID{GroupKind: schema.GroupKind{Group: "monitoring.coreos.com", Kind: "ServiceMonitor"}, Namespace: "shop", Name: "noisy-web"}
		settings := manifest.ID{GroupKind: manifest.ConfigMap, Namespace: "shop", Name: "noisy-web"}
		ignore, mask := config.Fields(settings)
		got := fmt.Sprint(config.Excludes("examples/a/b"), config.Excludes("apps"), config.Ignores(monitor), config.Ignores(settings), ignore, mask, config.LoadAnywhere(), config.Forks)
		if got != `true false true false [metadata.labels["helm.sh/chart"]] [data.token] true {true true true}` {
			t.Errorf("%s gives %s", form, got)
		}
	}
}

func TestASlipDoesNotLiftAProtection(t *testing.T) {
	config, err := load("mask: [{kind: configmap, fields: [data]}]\ntargets: [{path: app, namespaces: [shop]}]")
	if _, mask := config.Fields(manifest.ID{GroupKind: manifest.ConfigMap}); err != nil || len(mask) != 1 {
		t.Errorf("a kind in lower case masks %v, %v", mask, err)
	}
	if got := fmt.Sprint(config.For("app/a.yaml").Namespaces, config.For("other/a.yaml").Namespaces); got != "[shop] []" {
		t.Errorf("files inside and outside the target are confined to %s", got)
	}
}

func TestAPathNarrowsAnIgnoreRule(t *testing.T) {
	config, err := load("ignore: [{warnings: [plugin], path: legacy/**}, {kind: Job, path: batch}, {warnings: [not-deployed]}]")
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"legacy/a": "true true false", "batch": "false true true", "": "false true false"} {
		at := config.At(path)
		got := fmt.Sprint(at.SilencesWarning("plugin"), at.SilencesWarning("not-deployed"), at.Ignores(manifest.ID{GroupKind: manifest.Job}))
		if got != want {
			t.Errorf("at %q: %s, want %s", path, got, want)
		}
	}
}

var faults = map[string]string{
	"exclude: []\ntarget: []":                   `2: unknown key "target"`,
	"targets:\n- path: a\n  contxt: b":          `3: unknown key "contxt"`,
	"forks: {clusters: true}":                   `1: unknown key "clusters"`,
	"version: 2":                                `1: version: "2" is not one of 1`,
	"targets: [{path: a, mode: fast}]":          `1: mode: "fast" is not one of`,
	"targets: [{path: a, kubeVersion: v1}]":     `1: kubeVersion: "v1" is not a version`,
	"targets: [{path: a, force: maybe}]":        "1: force must be true or false",
	"targets: [{mode: live}]":                   "1: an entry of targets needs path",
	"releases: [{chart: a, version: 1.0.0}]":    "1: an entry of releases with version needs repository",
	"releases: [{chart: a, repository: b}]":     "1: repository: it is not an http, https or oci URL",
	"exclude: a":                                "1: exclude must be a list",
	"ignore: [{}]":                              "1: an empty entry of ignore would hide every change",
	"mask: [{kind: ConfigMap}]":                 "1: an entry of mask needs fields",
	"mask: [{fields: [a], path: b}]":            "1: path and warnings are only for an entry of ignore",
	"ignore: [{warnings: [plugin], kind: Job}]": "1: a warning is not about one object",
	"plugins: [{name: a}]":                      "1: an entry of plugins needs as",
	"plugins: [{name: a, as: make}]":            `1: as: "make" is not one of`,
	"generators: [{parameters: [{a: b}]}]":      "1: an entry of generators needs set",
	"generators: [{set: a, parameters: []}]":    "1: an entry of generators needs parameters",
	"generators: [{set: a, parameters: [b]}]":   "1: parameters must be a map",
	"- a": "1: the file must hold keys",
}

// Beyond what a schema can say.
var subtleFaults = map[string]string{
	"exclude: ['[']":                                  `1: exclude: "[" is not a valid glob`,
	"mask: [{fields: [a..b]}]":                        `1: fields: "a..b" is not a field path`,
	"mask: []\nmask: []":                              "2: invalid YAML",
	"mask: []\n---\nexclude: []":                      "2: a second document",
	"mask: []\n\tignore: []":                          "2: invalid YAML",
	"ignore: [{warnings: [plugins]}]":                 `1: warnings: "plugins" is not one of`,
	"generators: [{set: a, parameters: [{b: .inf}]}]": "1: parameters must have text for keys",
	"ignore: [~]":                                     "1: ignore has an empty entry",
	"ignore: [{fields: [~]}]":                         "1: fields has an empty entry",
}

func TestAFaultHasItsLine(t *testing.T) {
	for _, table := range []map[string]string{faults, subtleFaults} {
		for text, want := range table {
			if _, err := load(text); !strings.HasPrefix(fmt.Sprint(err), FileName+":"+want) {
				t.Errorf("%q gives %v, want %s", text, err, want)
			}
		}
	}
}

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	compiled, err := jsonschema.NewCompiler().Compile("../../diffbot.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	validate := func(text string) error {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(value)
	}
	if err := errors.Join(validate(version1(t)), validate("# Nothing yet.")); err != nil {
		t.Error(err)
	}
	for text := range faults {
		if validate(text) == nil {
			t.Errorf("the schema takes %q", text)
		}
	}
	for into, node := range map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Config]():             compiled,
		reflect.TypeFor[Target]():             compiled.Properties["targets"].Items2020,
		reflect.TypeFor[Rule]():               compiled.Properties["mask"].Items2020.Ref,
		reflect.TypeFor[Release]():            compiled.Properties["releases"].Items2020,
		reflect.TypeFor[deployer.Cluster]():   compiled.Properties["clusters"].Items2020,
		reflect.TypeFor[deployer.Plugin]():    compiled.Properties["plugins"].Items2020,
		reflect.TypeFor[deployer.Generator](): compiled.Properties["generators"].Items2020,
		reflect.TypeFor[Forks]():              compiled.Properties["forks"],
	} {
		for selector := range into.Fields() {
			if node.Properties[selector.Tag.Get("yaml")] == nil || len(node.Properties) != into.NumField() {
				t.Errorf("the schema and %s differ at %s", into, selector.Name)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(version1(f))
	for _, table := range []map[string]string{faults, subtleFaults} {
		for _, text := range slices.Sorted(maps.Keys(table)) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		config, fault := Parse([]byte(text))
		if fault != nil && (fault.Line < 1 || !reflect.DeepEqual(config, Config{})) {
			t.Errorf("got %+v with %v", config, fault)
		}
		// A mask that cannot be read would hide nothing, and nobody would know.
		for _, rule := range config.Mask {
			for _, selector := range rule.Fields {
				if _, err := field.Parse(selector); err != nil {
					t.Error(err)
				}
			}
		}
	})
}
