package render

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
)

func aliasBomb() string {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	return configMap("bomb") + bomb
}

// Each case is an app's kustomization, more files, and how its error starts.
func TestFaultsNameTheFileAndQuoteNoSecret(t *testing.T) {
	const secret = "-- app/s.yaml --\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n"
	for name, c := range map[string][3]string{
		"broken YAML":           {"resources: [a.yaml]", "-- app/a.yaml --\n" + configMap("a") + "---\nkey: [", "app/a.yaml:10: invalid YAML"},
		"broken YAML in a base": {"resources: [../base]", "-- base/kustomization.yaml --\nresources: [a.yaml]\n-- base/a.yaml --\n\ta: b", "base/a.yaml:1: invalid YAML"},
		"a missing file":        {"resources:\n- gone.yaml", "", "app/kustomization.yaml:2: cannot read gone.yaml: no such file"},
		"an unknown key":        {"resource: [a.yaml]", "", `app/kustomization.yaml: invalid kustomization: unknown field "resource"`},
		"no name":               {"resources: [a.yaml]", "-- app/a.yaml --\n{apiVersion: v1, kind: Secret, stringData: {a: CANARY}}", "app/a.yaml:1: a Secret has no metadata.name"},
		"a duplicate":           {"resources: [a.yaml, b.yaml]", "-- app/a.yaml --\n" + configMap("a") + "-- app/b.yaml --\n" + configMap("a"), "app/kustomization.yaml: merging resources from 'b.yaml': may not add resource with an already registered id"},
		"a cycle":               {"resources: [../base]", "-- base/kustomization.yaml --\nresources: [../app]", "base/kustomization.yaml: cycle detected: it includes app, which"},
		"a panic": {"resources: [a.yaml]\npatches: [{target: {kind: ConfigMap}, patch: '- {op: move, from: /metadata/name, path: /metadata/generateName}'}]\nnamespace: x",
			"-- app/a.yaml --\n" + configMap("a"), "app/kustomization.yaml: kustomize crashed"},
		"a file of another folder": {"resources: [../a.yaml]", "-- a.yaml --\n" + configMap("a"), "app/kustomization.yaml: accumulating resources from '../a.yaml': security; file 'a.yaml' is not in or below 'app'"},

		"a bad literal":          {"secretGenerator: [{name: s, literals: [a=CANARY1, CANARY2]}]", "", "app/kustomization.yaml: a generator has a literal that is not KEY=VALUE"},
		"a bad env file":         {"secretGenerator: [{name: s, envs: [s.env]}]", "-- app/s.env --\nA=CANARY\xff", "app/s.env:1: a generator's env file must be UTF-8"},
		"Latin-1":                {"resources: [s.yaml]", secret + "  a: b\n  c: CANARY\xf6", "app/s.yaml:6: invalid YAML: the text is not UTF-8"},
		"literals of a map":      {"secretGenerator: [{name: s, literals: {a: CANARY}}]", "", "app/kustomization.yaml: invalid kustomization"},
		"a value like an alias":  {"resources: [s.yaml]", secret + "  a: *CANARY", "app/s.yaml:1: invalid YAML: unknown anchor"},
		"a value like a tag":     {"resources: [s.yaml]", secret + "  a: !!int CANARY", "app/s.yaml:1: invalid YAML"},
		"a repeated key":         {"resources: [s.yaml]", secret + "  a: CANARY\n  a: CANARY2", "app/s.yaml:6: invalid YAML"},
		"text after a separator": {"resources: [s.yaml]", secret + "  a: b\n--- CANARY", "app/s.yaml:6: invalid YAML: only a comment may follow ---"},
		"a merge with nothing":   {"secretGenerator: [{name: s, behavior: merge, literals: [a=CANARY]}]", "", "app/kustomization.yaml: a generator with the behavior merge"},
		"a generator twice":      {"resources: [s.yaml]\nsecretGenerator: [{name: s, literals: [a=CANARY]}]", secret + "  a: b", "app/kustomization.yaml: a generator names an object that is already there"},
		"a bad patch":            {"resources: [s.yaml]\npatches: [{patch: 'stringData: CANARY'}]", secret + "  a: b", "app/kustomization.yaml: a patch is neither"},
		"a bad replacement": {"resources: [s.yaml]\nreplacements: [{source: {kind: Secret, fieldPath: stringData.a, options: {delimiter: /, index: 5}}, targets: [{select: {kind: Secret}}]}]",
			secret + "  a: CANARY", "app/kustomization.yaml: options.index 5 is out of bounds"},

		"a path that leaves":     {"configMapGenerator: [{name: c, files: [../../etc/passwd]}]", "", "app/kustomization.yaml:1: cannot read ../../etc/passwd: it is outside the repository"},
		"an absolute path":       {"resources: [/etc/passwd]", "", "app/kustomization.yaml:1: cannot read /etc/passwd: it is outside the repository"},
		"the environment":        {"configMapGenerator: [{name: c, files: [env]}]", "-- app/env -> /proc/self/environ --", "app/kustomization.yaml:1: cannot read env: it is outside the repository"},
		"a symlink that leaves":  {"resources: [link/a.yaml]", "-- app/link -> ../.. --", "app/kustomization.yaml:1: cannot read link/a.yaml: it is outside the repository"},
		"a symlink into .git":    {"configMapGenerator: [{name: c, files: [link]}]", "-- app/link -> ../.git/config --\n-- .git/config --\nCANARY", "app/kustomization.yaml:1: cannot read link: it is inside .git"},
		"a symlink loop":         {"resources: [a]", "-- app/a -> b --\n-- app/b -> a --", "app/kustomization.yaml:1: cannot read a: its symlinks form a loop"},
		".git through a plugin":  {"generators: [g.yaml]", "-- app/g.yaml --\n{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: c}, files: [.git/config]}\n-- app/.git/config --\nCANARY", "app/kustomization.yaml: "},
		"a program":              {"generators: [g.yaml]", "-- app/g.yaml --\n{apiVersion: x/v1, kind: G, metadata: {name: g, annotations: {config.kubernetes.io/function: 'exec: {path: /bin/true}'}}}", "app/kustomization.yaml: it uses a kustomize plugin"},
		"a remote base":          {"resources: ['https://127.0.0.1:1/a/b?ref=v1']", "", "app/kustomization.yaml:1: remote base https://127.0.0.1:1/a/b?ref=v1: remote bases are off"},
		"a remote file":          {"resources: ['https://user:CANARY@127.0.0.1:1/a.yaml']", "", "app/kustomization.yaml:1: https://127.0.0.1:1/a.yaml: remote bases are off"},
		"a chart":                {"helmCharts: [{name: c}]", "", "app/kustomization.yaml:1: Helm chart c: Helm is off"},
		"a chart by a generator": {"generators: [g.yaml]", "-- app/g.yaml --\n{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: c}, name: c}", "app/kustomization.yaml: Helm chart c: Helm is off"},

		"aliases without bound": {"resources: [a.yaml]", "-- app/a.yaml --\n" + aliasBomb(), "app/a.yaml:1: YAML aliases expand past the limit"},
		"an alias of itself":    {"resources: [a.yaml]", "-- app/a.yaml --\n" + configMap("a") + "loop: &a [*a]", "app/a.yaml:1: YAML aliases expand past the limit"},
		"deep nesting":          {"resources: [a.yaml]", "-- app/a.yaml --\n" + configMap("a") + "deep: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "app: ConfigMap a is nested deeper than the limit"},
		"too many objects":      {"resources: [a.yaml]", "-- app/a.yaml --\n" + strings.Repeat("---\n"+configMap("a"), manifest.MaxObjects+1), "app/a.yaml: the target has more than the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := shared.Build(t.Context(), filetest.FS("-- app/kustomization.yaml --\n"+c[0]+"\n"+c[1]), "app", Options{})
			if err == nil || len(result.Objects) > 0 || !strings.HasPrefix(err.Error(), c[2]) || strings.Contains(err.Error(), "CANARY") || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %d objects and:\n%v\nwant:\n%s", len(result.Objects), err, c[2])
			}
		})
	}
}

func TestAFileThatIsTooLarge(t *testing.T) {
	files := fstest.MapFS{"a.yaml": {Data: make([]byte, tree.MaxFileSize+1)}}
	if _, err := shared.Build(t.Context(), files, "a.yaml", Options{}); fmt.Sprint(err) != "a.yaml: it is larger than the limit of 64 MiB" {
		t.Errorf("got %v", err)
	}
}

func TestABuildPastItsLimitsIsStoppedAndOthersGoOn(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills 2 GiB of memory")
	}
	files := filetest.FS("-- fine.yaml --\n" + configMap("a") + "-- app/a.jsonnet --\nstd.range(1, 300000000)")
	_, err := shared.Build(t.Context(), files, "app", argoApplication(t, ""))
	if fmt.Sprint(err) != "app: the build needs more than the limit of 2 GiB of memory" {
		t.Errorf("got %v", err)
	}
	mustBuild(t, files, "fine.yaml", Options{})
}
