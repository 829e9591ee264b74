package helmfile

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
)

const localChart = "-- web/Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0}\n"

// summary returns a line for each release of helmfile.yaml.gotmpl.
func summary(archive string) []string {
	var lines []string
	for _, e := range readArchive(archive) {
		lines = append(lines, e.Environment+" "+cmp.Or(e.Name, e.File)+": "+cmp.Or(e.Unknown, "known"))
	}
	return lines
}

func readArchive(archive string) []entry {
	files := filetest.FS("-- helmfile.yaml.gotmpl --\n" + archive + "\n" + localChart)
	return withInputs(files, read(files, "helmfile.yaml.gotmpl").Releases)
}

func TestWhatIsUnknownCostsOneRelease(t *testing.T) {
	const list = "releases:\n- {name: a, chart: ./web}\n"
	const b = list + "- name: b\n  chart: ./web\n"
	const values = "environments: {default: {values: [{key: '{{ env \"X\" }}', other: 1}]}}\n---\n"
	for name, c := range map[string]struct{ archive, cause string }{
		"a command":             {b + `  version: {{ exec "echo" (list "1") | b64enc }}`, "exec"},
		"a default":             {b + `  version: {{ env "X" | default "1.0.0" }}`, "env"},
		"a variable":            {`{{ $v := requiredEnv "X" }}` + "\n" + b + `  version: {{ $v | sha256sum }}`, "requiredEnv"},
		"a condition":           {list + `{{ if env "X" }}` + "\n- {name: b, chart: ./web}\n{{ end }}", "env"},
		"two conditions":        {b + `{{ if env "X" }}{{ if env "Y" }}{{ else }}  version: 1.0.0{{ end }}{{ end }}`, "env"},
		"a value":               {values + b + `  version: {{ .Values.key | b64enc }}`, "env"},
		"a values template":     {b + "  values: [b.gotmpl]\n-- b.gotmpl --\n" + `{{ if env "X" }}a: 1{{ end }}`, "env"},
		"a missing key":         {b + "  values: [b.gotmpl]\n-- b.gotmpl --\na: {{ .Values.tag }}", `no entry for key "tag"`},
		"too much text":         {b + "  values: [b.gotmpl]\n-- b.gotmpl --\n" + `{{ range 65 }}{{ repeat 1048576 "#" }}{{ end }}`, "limit of 64 MiB"},
		"a secret store":        {b + "  set: [{name: a, values: ['ref+vault://a/b']}]", "secret store"},
		"a key":                 {b + `  values: [{a{{ env "X" }}: 1}]`, "env"},
		"a command's values":    {b + `  values: [{a: {{ exec "cat" (list) }} }]`, "exec"},
		"an argument":           {b + "  syncArgs: [--wait, --set=a=1]", "syncArgs"},
		"a patch":               {b + "  jsonPatches: [{}]", "jsonPatches"},
		"a prepare hook":        {b + "  hooks: [{events: [prepare]}]", "hooks"},
		"a file from elsewhere": {b + "  values: [../b.yaml]", "outside the repository"},
		"a loop of templates":   {b + "  inherit: [{template: t}]\ntemplates: {t: {inherit: [{template: t}]}}", "inherits from itself"},
	} {
		got := summary(c.archive)
		if len(got) != 2 || got[0] != "default a: known" || !strings.Contains(got[1], c.cause) {
			t.Errorf("%s: got %q, want a known and b unknown for %s", name, got, c.cause)
		}
	}
}

func TestWhatDoesNotReachTheObjectsMayBeUnknown(t *testing.T) {
	got := summary(`repositories: [{name: r, url: "https://example.com", password: {{ requiredEnv "P" }} }]
helmDefaults: {timeout: {{ env "T" }}, kubeContext: {{ env "C" }} }
releases: [{name: a, chart: r/web, hooks: [{events: [postsync], command: {{ env "C" }} }]}]`)
	if !slices.Equal(got, []string{"default a: known"}) {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatCannotBeReadQuotesNoValue(t *testing.T) {
	for _, archive := range []string{
		"releases: hunter2", `{{ fail "hunter2" }}`, "bases: [helmfile.yaml.gotmpl]", "bases: ['https://a:hunter2@example.com/b.yaml']",
		`{{ range exec "hunter2" (list) }}{{ end }}`, `{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`,
	} {
		got := readArchive(archive)
		if len(got) != 1 || !got[0].WholeFile || got[0].Unknown == "" || strings.Contains(got[0].Unknown, "hunter2") {
			t.Errorf("%s: got %+v", archive, got)
		}
	}
}

func TestAnUnknownReleaseChangesWithWhatItDependsOn(t *testing.T) {
	const archive = `releases:
- {name: a, chart: ./web, version: {{ exec "./version.sh" (list "first") }}, values: [a.yaml]}
- {name: b, chart: ./web, version: other}
-- version.sh --
script
-- a.yaml --
tag: old`
	before := readArchive(archive)[0].Digest
	for word, want := range map[string]bool{"first": true, "script": true, "old": true, "other": false} {
		if changed := readArchive(strings.Replace(archive, word, "edited", 1))[0].Digest != before; changed != want {
			t.Errorf("an edit of %s changes the digest: %v, want %v", word, changed, want)
		}
	}
}
