package discover_test

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/plan"
)

const perEnvironment = "path: charts/web, helm: {valueFiles: ['values-{{ .Values.env }}.yaml']}"

// environments writes a chart of apps and the chart web, each with the values of e0, e1 and e2.
func environments(source string, configured bool) string {
	archive, entries := webChart, "-- .diffbot.yaml --\nversion: 1\nreleases:\n"
	for i := range 3 {
		archive += fmt.Sprintf("-- charts/apps/values-e%d.yaml --\nenv: e%[1]d\n-- charts/web/values-e%[1]d.yaml --\nsize: 1%[1]d\n", i)
		entries += fmt.Sprintf("- {name: apps, chart: charts/apps, valueFiles: [values-e%d.yaml], cluster: e%[1]d}\n", i)
	}
	if configured {
		archive += entries
	}
	return archive + appsChart + application("shop", source)
}

// withAndWithoutSkipping tells of a change as it is, and beside an edit that has all installations rendered.
func withAndWithoutSkipping(t *testing.T, repo input.Repository) (got, want string) {
	t.Helper()
	got = told(t, repo)
	repo.Changed = append(repo.Changed, "LICENSE")
	return got, told(t, repo)
}

func TestOnlyTheInstallationsThatAChangeReachesAreRendered(t *testing.T) {
	for _, configured := range []bool{false, true} {
		base := filetest.FS(environments(perEnvironment, configured))
		for _, edit := range []string{"-- charts/web/values-e1.yaml --\nsize: 4", "-- charts/apps/values-e1.yaml --\nenv: e2"} {
			repo := repository(base, edited(base, edit))
			search := start(t, repo, false)
			search.Targets(t.Context(), false)
			if !search.IsPartial() {
				t.Errorf("configured %v: all installations were rendered for %q", configured, edit)
			}
			if got, want := withAndWithoutSkipping(t, repo); got != want || !strings.Contains(got, "edits ConfigMap") {
				t.Errorf("configured %v: %q comes to:\n%s\nwant:\n%s", configured, edit, got, want)
			}
		}
	}
}

func TestAnInstallationThatReadsAnotherOnesValuesIsRendered(t *testing.T) {
	list := func(entries string) string { return "path: charts/web, helm: {valueFiles: [" + entries + "]}" }
	const second = "-- charts/apps/templates/b.yaml --\n"
	onlyE2 := func(manifests string) string {
		return second + "{{ if eq .Values.env \"e2\" }}\n" + manifests + "{{ end }}\n"
	}
	link := fstest.MapFS{"charts/web/values-e2.yaml": {Mode: fs.ModeSymlink, Data: []byte("values-e1.yaml")}}
	ways := map[string]struct {
		source, more string
		links        fstest.MapFS
	}{
		"its value":       {source: perEnvironment, more: "-- charts/apps/values-e2.yaml --\nenv: e1\n"},
		"a default":       {source: perEnvironment, more: "-- charts/apps/values-e2.yaml --\n{}\n-- charts/apps/values.yaml --\nenv: e1\n"},
		"a literal":       {source: list("'values-{{ .Values.env }}.yaml', values-e1.yaml")},
		"a function":      {source: list(`'values-{{ .Values.env | replace "2" "1" }}.yaml'`)},
		"a condition":     {source: list(`'values-{{ if eq .Values.env "e0" }}e0{{ else }}e1{{ end }}.yaml'`)},
		"a symlink":       {source: perEnvironment, links: link},
		"a glob":          {source: perEnvironment, more: onlyE2(application("all", list("'values-*1.yaml'")))},
		"an edited value": {source: perEnvironment, more: "-- charts/apps/templates/z.yaml --\n{{ $_ := set .Values \"env\" \"e1\" }}\n"},
		"a list in its values": {
			source: "path: charts/web, helm: {valueFiles: {{ .Values.list | default (list \"values-e1.yaml\") | toJson }} }",
			more:   "-- charts/apps/values-e0.yaml --\nlist: [values-e0.yaml]\n",
		},
		"an app below it": {
			source: perEnvironment,
			more:   onlyE2(application("more", "path: more")) + "-- more/a.yaml --\n" + application("other", list("values-e1.yaml")),
		},
	}
	for name, way := range ways {
		for _, configured := range []bool{false, true} {
			base := edited(filetest.FS(environments(way.source, configured)), way.more)
			maps.Copy(base, way.links)
			repo := repository(base, edited(base, "-- charts/web/values-e1.yaml --\nsize: 4"))
			if !slices.Contains(clustersWithEdits(t, repo), "e2") {
				t.Errorf("by %s, configured %v: nothing changes in e2:\n%s", name, configured, told(t, repo))
			}
		}
	}
}

func clustersWithEdits(t *testing.T, repo input.Repository) []string {
	t.Helper()
	var clusters []string
	for _, target := range planned(start(t, repo, false).Targets(t.Context(), false)).Targets {
		if slices.ContainsFunc(target.Pairs, (*plan.Pair).Edited) {
			clusters = append(clusters, target.Clusters...)
		}
	}
	return clusters
}
