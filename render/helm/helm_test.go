package helm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

var pool *worker.Pool

func TestMain(m *testing.M) {
	pool = worker.NewPool()
	status := m.Run()
	pool.Close()
	os.Exit(status)
}

const header = "-- web/Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0}\n"

// configMap is a template for a ConfigMap with some lines of data.
func configMap(data ...string) string {
	return "-- web/templates/config.yaml --\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata:\n  " + strings.Join(data, "\n  ") + "\n"
}

func withValues(text string) deployer.Chart {
	return deployer.Chart{Values: []deployer.Values{{YAML: text}}}
}

// access serves an archive's folders under remote/ as charts, by name and version.
func access(archive string) *worker.Access {
	files := filetest.FS(archive)
	return &worker.Access{
		Trees: []fs.FS{files},
		Mount: func(_ context.Context, ref fetch.Ref) (fs.FS, error) {
			dir := "remote/" + ref.Chart + "-" + ref.Version
			if _, err := fs.Stat(files, dir); err != nil {
				return nil, errors.New("404 Not Found")
			}
			return fs.Sub(files, dir)
		},
		Download: func(_ context.Context, url string) ([]byte, error) {
			return fs.ReadFile(files, "remote/"+strings.TrimPrefix(url, "https://example.com/"))
		},
	}
}

func render(t *testing.T, archive string, chart deployer.Chart) Result {
	t.Helper()
	capabilities := Capabilities{KubeVersion: "v1.34.2", APIVersions: []string{"v1", "apps/v1", "apps/v1/Deployment"}}
	result, err := Render(t.Context(), pool, access(archive), &SharedCRDs{}, Job{Path: "web", InRepository: true, Chart: chart, Capabilities: capabilities})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func mustRender(t *testing.T, archive string, chart deployer.Chart) []*manifest.Manifest {
	t.Helper()
	result := render(t, archive, chart)
	if result.Err != nil || len(result.Manifests) == 0 {
		t.Fatalf("no objects: %+v", result.Err)
	}
	return result.Manifests
}

func encode(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}

func data(m *manifest.Manifest) string { return encode(m.Object.Object["data"]) }

func names(manifests []*manifest.Manifest) string {
	var all []string
	for _, m := range manifests {
		all = append(all, m.GetName())
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func equal(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got  %v\nwant %s", got, want)
	}
}

func TestLayersOfValues(t *testing.T) {
	archive := header + configMap(`all: "{{ range $key, $value := .Values }}{{ $key }}={{ $value }} {{ end }}"`) +
		"-- web/values.yaml --\n{a: chart, b: chart, gone: chart}\n-- env/1.yaml --\n{b: one, c: one}\n-- env/2.yaml --\nc: two\n-- note --\n"
	got := mustRender(t, archive, deployer.Chart{Values: []deployer.Values{
		{File: "env/*.yaml"},
		{File: "absent.yaml", Optional: true},
		{YAML: "{d: 10000000, gone: null}"},
		{Set: "e=10000000"},
		{JSON: `{"f": 10000000, "g": 1e7}`},
		{SetString: `h=1\,2`},
		{SetFile: "i", File: "note"},
	}})
	equal(t, data(got[0]), `{"all":"a=chart b=one c=two d=1e+07 e=10000000 f=10000000 g=1e+07 h=1,2 i= "}`)
	equal(t, got[0].Origin.File, "web/templates/config.yaml")

	replaced := mustRender(t, archive, deployer.Chart{Defaults: []deployer.Values{{File: "env/2.yaml"}}})
	equal(t, data(replaced[0]), `{"all":"c=two "}`)
}

const widgets = `
-- web/crds/widgets.yaml --
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}
`

func TestCapabilitiesAreExact(t *testing.T) {
	archive := header + widgets + configMap(
		`version: "{{ .Capabilities.KubeVersion.Minor }}"`,
		`kind: "{{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}"`,
		`old: "{{ .Capabilities.APIVersions.Has "policy/v1beta1" }}"`,
		`own: "{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}"`,
		`found: "{{ lookup "v1" "Secret" "a" "b" | len }}"`,
	)
	result := render(t, archive, deployer.Chart{Installed: true})
	equal(t, names(result.Manifests), "web widgets.example.com")
	equal(t, data(result.Manifests[1]), `{"found":"0","kind":"true","old":"false","own":"true","version":"34"}`)
	equal(t, result.Info.AsksFor, "[apps/v1/Deployment policy/v1beta1]")
	equal(t, names(mustRender(t, archive, deployer.Chart{SkipCRDs: true})), "web")

	groups, _ := DefinedGroups(t.Context(), pool, access(archive), Job{Path: "web"})
	equal(t, groups, "[example.com]")
}

func TestDependencies(t *testing.T) {
	subchart := func(dir, name, version string) string {
		return fmt.Sprintf("-- %s/Chart.yaml --\n{apiVersion: v2, name: %s, version: %s}\n-- %[1]s/templates/a.yaml --\n", dir, name, version) +
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Chart.Name }}-{{ .Chart.Version }}"}}` + "\n"
	}
	archive := `
-- web/Chart.yaml --
apiVersion: v2
name: web
version: 1.0.0
dependencies:
- {name: vendored, version: 1.0.0, repository: "https://example.com", condition: vendored.enabled}
- {name: local, alias: one, version: 1.x, repository: "file://../local"}
- {name: local, alias: two, version: 1.x, repository: "file://../local"}
- {name: db, version: 2.x, repository: "oci://example.com/charts"}
-- web/Chart.lock --
dependencies: [{name: db, version: 2.1.0}]
-- web/.helmignore --
ignored.yaml
-- web/templates/ignored.yaml --
{{ fail "ignored" }}
-- web/templates/NOTES.txt --
Not: YAML: at all
` + subchart("web/charts/vendored", "vendored", "1.0.0") + subchart("local", "local", "1.2.0")
	whole := archive + subchart("remote/db-2.1.0", "db", "2.1.0")
	got := mustRender(t, whole, deployer.Chart{})
	equal(t, names(got), "db-2.1.0 one-1.2.0 two-1.2.0 vendored-1.0.0")
	equal(t, []string{got[0].Origin.File, got[1].Origin.File}, "[ local/templates/a.yaml]")
	equal(t, names(mustRender(t, whole, withValues("vendored: {enabled: false}"))), "db-2.1.0 one-1.2.0 two-1.2.0")

	if failure := render(t, archive, deployer.Chart{}).Err; !failure.Unavailable || !strings.Contains(failure.Message, "404") {
		t.Errorf("a dependency that cannot be fetched gives %+v", failure)
	}

	source := deployer.Source{Path: "web", Chart: &deployer.Chart{Values: []deployer.Values{{File: "prod.yaml"}, {File: "env/*.yaml"}}}}
	files, folders := Inputs(filetest.FS(archive+"-- web/linked -> ../shared.txt --\n-- shared.txt --\n-- env/a.yaml --\n-- env/old/b.yaml --\n"), source)
	equal(t, []any{files, folders}, "[[env/a.yaml prod.yaml shared.txt web/linked] [local web]]")
}

func TestErrors(t *testing.T) {
	const schema = "-- web/values.schema.json --\n"
	for name, c := range map[string]struct{ files, values, want string }{
		"required": {configMap(`a: {{ required "set a" .Values.a }}`), "", "web/templates/config.yaml:5: set a"},
		"fail":     {configMap(`a: {{ fail "no" }}`), "", "web/templates/config.yaml:5: no"},
		"nil":      {configMap(`a: {{ .Values.a.b }}`), "", "config.yaml:5: at <.Values.a.b>: nil pointer"},
		"syntax":   {configMap(`a: {{ nothing }}`), "", `config.yaml:5: function "nothing" not defined`},
		"output":   {configMap(`a: b: c`), "", "config.yaml:0: in what the template writes, line 5: invalid YAML"},
		"defaults": {"-- web/values.yaml --\na: 1\nb: c: d\n", "", "web/values.yaml:2: invalid YAML"},
		"schema":   {schema + `{"properties": {"a": {"pattern": "^x"}}}`, "a: CANARY", "a: does not match the pattern ^x"},
		"password": {configMap(`a: {{ range .Values.password }}{{ end }}`), "password: CANARY", "range can't iterate over"},
		"symlink":  {"-- web/files/a -> ../../../outside --\n", "", "it is outside the repository"},
		"loop":     {"-- web/files/a -> .. --\n", "", "symlinks form a loop"},
		"remote schema": {
			schema + `{"$ref": "https://example.com/s.json"}` + "\n-- remote/s.json --\n" + `{"required": ["a"]}`, "", "missing property 'a'",
		},
	} {
		failure := render(t, header+c.files, withValues(c.values)).Err
		if failure == nil {
			t.Errorf("%s renders", name)
			continue
		}
		got := fmt.Sprintf("%s:%d: %s", failure.File, failure.Line, failure.Message)
		if failure.Unavailable || !strings.Contains(got, c.want) || strings.Contains(got, "CANARY") {
			t.Errorf("%s gives %q, want %q", name, got, c.want)
		}
	}
}

func TestASchemaReadsNoFile(t *testing.T) {
	dir := t.TempDir()
	filetest.Write(t, dir, "-- s.json --\n"+`{"required": ["CANARY"]}`)
	result := render(t, header+configMap("a: b")+"-- web/values.schema.json --\n"+`{"$ref": "file://`+dir+`/s.json"}`, deployer.Chart{})
	if result.Err != nil || len(result.Warnings) != 1 || strings.Contains(encode(result), "CANARY") {
		t.Errorf("got %s", encode(result))
	}
}

func TestAnEndlessTemplateIsStopped(t *testing.T) {
	endless := header + configMap(`a: "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}"`)
	_, err := renderTask.Within(200*time.Millisecond).Run(t.Context(), pool, access(endless), Job{Path: "web"})
	if _, isLimit := errors.AsType[*worker.LimitError](err); !isLimit {
		t.Errorf("got %v", err)
	}
}

func TestRandomFunctionsAreConstant(t *testing.T) {
	calls := []string{
		"randAlphaNum 8", "randAlpha 8", "randAscii 8", "randNumeric 8", "randBytes 8", "randInt 1 100", "uuidv4", `shuffle "abc"`,
		"now.Unix", `date "2006" now`, `htmlDate "no time"`, "ago now", `bcrypt "a"`, `htpasswd "a" "b"`, `encryptAES "a" "b"`,
		`genPrivateKey "rsa"`, `(genSignedCert "a" nil nil 1 (genCA "ca" 1)).Cert`, `(genSelfSignedCertWithKey "a" nil nil 1 "k").Key`,
		".Release.Revision",
	}
	lines := []string{`keys: "{{ keys (dict "c" 1 "a" 2 "b" 3) }}"`}
	var random []string
	for i, call := range calls {
		lines = append(lines, fmt.Sprintf("r%02d: {{ %s | quote }}", i, call))
		random = append(random, fmt.Sprintf("data.r%02d", i))
	}
	got := mustRender(t, header+configMap(lines...), deployer.Chart{Installed: true})[0]
	equal(t, encode(mustRender(t, header+configMap(lines...), deployer.Chart{Installed: true})[0]), encode(got))
	equal(t, got.RandomFields, fmt.Sprint(random))
	equal(t, manifest.String(got.Object.Object, "data", "keys"), "[a b c]")
}

func TestBuildMetadata(t *testing.T) {
	archive := header + configMap(`version: "{{ .Chart.Version }}"`)
	equal(t, mustRender(t, archive, deployer.Chart{Build: deployer.BuildUnknown})[0].RandomFields, "[data.version]")

	job := Job{Path: "web", Tag: "1.0.0", Digest: "sha256:0123456789abcdef", Chart: deployer.Chart{Build: deployer.BuildDigest}}
	result, _ := Render(t.Context(), pool, access(archive), &SharedCRDs{}, job)
	equal(t, data(result.Manifests[0]), `{"version":"1.0.0+0123456789ab"}`)
	job.Tag = "1.1.0"
	result, _ = Render(t.Context(), pool, access(archive), &SharedCRDs{}, job)
	equal(t, result.Err, "the artifact's tag 1.1.0 is not the chart's version 1.0.0")
}

const hook = `
-- web/templates/hook.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: pre-upgrade}}, data: {a: b}}
`

func TestPostRenderers(t *testing.T) {
	chart := deployer.Chart{Labels: map[string]string{"team": "blue"}}
	patch := `[{"patches": [{"target": {"kind": ".*"}, "patch": "- {op: replace, path: /data/a, value: patched}"}]}]`
	if err := json.Unmarshal([]byte(patch), &chart.PostRenderers); err != nil {
		t.Fatal(err)
	}
	archive := header + widgets + hook + configMap("a: b", `flag: "yes"`)
	got := mustRender(t, archive, chart)
	equal(t, got[0].GetLabels(), "map[]")
	equal(t, encode(got[1].Object.Object["metadata"]), `{"labels":{"team":"blue"},"name":"web"}`)
	equal(t, data(got[1])+data(got[2])+got[1].Origin.File, `{"a":"patched","flag":"yes"}{"a":"patched"}web/templates/config.yaml`)
	chart.PlainHooks = true
	equal(t, data(mustRender(t, archive, chart)[2]), `{"a":"b"}`)
}

func TestPolicies(t *testing.T) {
	archive := header + widgets + hook + `
-- web/templates/more.yaml --
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: templated}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, annotations: {helm.sh/resource-policy: keep}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: test, annotations: {helm.sh/hook: test}}}
`
	got := map[string]string{}
	for _, m := range mustRender(t, archive, deployer.Chart{Installed: true}) {
		p := Sync{}.Policy(m.Object)
		got[m.GetName()] = fmt.Sprintf("hook=%t test=%t stays=%t once=%t", p.Apply.Hook, p.Apply.Test, p.Prune.Disabled != "", p.Apply.CreateOnly != "")
	}
	equal(t, got["widgets.example.com"], "hook=false test=false stays=true once=true")
	equal(t, got["templated"], "hook=false test=false stays=false once=false")
	equal(t, got["kept"], "hook=false test=false stays=true once=false")
	equal(t, got["hook"], "hook=true test=false stays=true once=false")
	equal(t, got["test"], "hook=true test=true stays=true once=false")
}
