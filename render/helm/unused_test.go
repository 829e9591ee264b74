package helm

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/render/worker"
)

func TestUnusedValues(t *testing.T) {
	chart := header + "-- web/values.yaml --\n{replicas: 1, image: {tag: a}, labels: {}, ingress: {enabled: false, notes: {}}}\n" + configMap(
		`plain: "{{ .Values.replicas }} {{ .Values.image.tag }} {{ .Values.level }}"`,
		`labels: {{ toJson .Values.labels | quote }}`,
		`jobs: "{{ range .Values.jobs }}{{ .schedule }} {{ .retries | default 3 }}{{ end }}"`,
		`{{ with .Values.ingress }}{{ if .enabled }}ingress: "{{ .class }} {{ .notes }}"{{ end }}{{ end }}`,
	)
	renamed := strings.ReplaceAll(chart, ".Values.level", ".Values.log")
	for name, c := range map[string]struct{ base, head, headChart, want string }{
		"misspelt":           {"", "replics: 2", chart, "[replics]"},
		"misspelt below":     {"", "image: {tga: b}", chart, "[image.tga]"},
		"misspelt above":     {"", "imgae: {tag: b, pull: true}", chart, "[imgae]"},
		"at the wrong level": {"", "image: {replicas: 2}", chart, "[image.replicas]"},
		"in a free-form map": {"", "jobs: {a: {schedule: daily, retires: 1}}", chart, "[jobs.a.retires]"},
		"edited":             {"stale: 1", "stale: 2", chart, "[stale]"},
		"dropped by a bump":  {"{level: 1, stale: 1}", "{level: 1, stale: 1}", renamed, "[level]"},
		"there before":       {"stale: 1", "{stale: 1, replicas: 2}", chart, "[]"},
		"passed through":     {"", "labels: {team: 1}", chart, "[]"},
		"equal to a default": {"", "jobs: {a: {retries: 3}}", chart, "[]"},
		"of a feature off":   {"", "ingress: {class: a, notes: {a: b}}", chart, "[]"},
		"undoing an old key": {"", "stale: null", chart, "[]"},
	} {
		access := &worker.Access{Trees: []fs.FS{filetest.FS(c.headChart), filetest.FS(chart)}}
		base := &Job{Tree: 1, Path: "web", Chart: withValues(c.base)}
		got, err := UnusedValues(t.Context(), pool, access, base, Job{Path: "web", Chart: withValues(c.head)})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) { equal(t, got, c.want) })
	}
}

func unusedAfter(t *testing.T, baseChart, baseValues, headChart, headValues string) []string {
	t.Helper()
	access := &worker.Access{Trees: []fs.FS{filetest.FS(headChart), filetest.FS(baseChart)}}
	base := &Job{Tree: 1, Path: "web", InRepository: true, Chart: withValues(baseValues)}
	got, err := UnusedValues(t.Context(), pool, access, base, Job{Path: "web", InRepository: true, Chart: withValues(headValues)})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestValuesThatAChartListsAndNoLongerReads(t *testing.T) {
	chart := header + "-- web/values.yaml --\n{alerts: {enabled: true, debug: false, port: 1, config: {receiver: none}}}\n" + configMap(
		`words: "debug port config receiver"`,
		`{{- $app := .Values.alerts }}`,
		`{{- if $app.enabled }}`,
		`config: {{ $app.config | toJson | quote }}`,
		`debug: "{{ $app.debug | default false }}"`,
		`port: "{{ index $app "port" }}"`,
		`{{- end }}`,
	)
	const values = "alerts: {debug: true, port: 2, config: {receiver: pager}}"
	for name, c := range map[string]struct{ old, now, values, want string }{
		"a map":              {"$app.config", "$app.settings", values, "[alerts.config]"},
		"a flag":             {"$app.debug", "$app.verbose", values, "[alerts.debug]"},
		"by index":           {`"port"`, `"number"`, values, "[alerts.port]"},
		"all of them":        {".Values.alerts", ".Values.alerter | default dict", values, "[alerts]"},
		"read in a new way":  {"$app.config", `get $app "config" | list`, values, "[]"},
		"left at a default":  {"$app.config", "$app.settings", "alerts: {config: {receiver: none}}", "[]"},
		"turned off with it": {"$app.config", "$app.settings", "alerts: {enabled: false, config: {receiver: pager}}", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, unusedAfter(t, chart, values, strings.Replace(chart, c.old, c.now, 1), c.values), c.want)
		})
	}
}

func TestValuesAtTheWrongLevelOfASubchart(t *testing.T) {
	const chart = `-- web/Chart.yaml --
apiVersion: v2
name: web
version: 1.0.0
dependencies: [{name: db, alias: store, version: 1.0.0, condition: store.enabled}]
-- web/charts/db/Chart.yaml --
{apiVersion: v2, name: db, version: 1.0.0}
-- web/charts/db/values.yaml --
{size: 1, class: standard, backup: {enabled: false, hour: 1}}
-- web/charts/db/templates/db.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data:
  all: "{{ .Values.size }} {{ .Values.class }} {{ .Values.global.zone }}"
  {{ if .Values.backup.enabled }}backup: "{{ .Values.backup.hour }} {{ .Values.backup.extra }} {{ .Values.global.vault }}"{{ end }}
-- web/values.yaml --
`
	for name, c := range map[string]struct{ values, want string }{
		"above it":         {"size: 2", "[size (the subchart has store.size)]"},
		"a map above it":   {"backup: {enabled: true}", "[backup (the subchart has store.backup)]"},
		"in the output":    {"class: standard", "[class (the subchart has store.class)]"},
		"too deep":         {"store: {store: {size: 2}}", "[store.store]"},
		"right":            {"store: {size: 2}", "[]"},
		"of a feature off": {"store: {backup: {hour: 2, extra: 1}}", "[]"},
		"global":           {"global: {zone: a, vault: b}", "[]"},
		"turned off":       {"store: {enabled: false, size: 2}", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, unusedAfter(t, chart, "", chart, c.values), c.want)
			equal(t, unusedAfter(t, chart, "", chart+c.values+"\n", ""), c.want)
		})
	}
	equal(t, unusedAfter(t, chart, "", chart+"size: &size 2\nstore: {backup: {hour: *size}}\n", ""), "[]")
	equal(t, unusedAfter(t, chart+"size: 2\n", "", chart+"size: 2\nstore: {class: fast}\n", ""), "[]")
}

func TestTheSearchForUnusedValuesIsBounded(t *testing.T) {
	var values strings.Builder
	for i := range maxProbes {
		fmt.Fprintf(&values, "stale%d: 1\n", i)
	}
	access := &worker.Access{Trees: []fs.FS{filetest.FS(header + configMap("a: b"))}}
	got, err := UnusedValues(t.Context(), pool, access, nil, Job{Path: "web", Chart: withValues(values.String())})
	// Each key takes two renders.
	if err != nil || len(got) == 0 || len(got) > maxProbes/2 {
		t.Errorf("got %v, %v", got, err)
	}
}
