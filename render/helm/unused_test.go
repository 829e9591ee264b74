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
