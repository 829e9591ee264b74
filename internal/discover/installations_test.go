package discover_test

import "testing"

func TestAChartOfAppsIsInstalledForEachValuesFile(t *testing.T) {
	const values = "-- charts/apps/values-eu.yaml --\nenv: eu\n-- charts/apps/values-us.yaml --\nenv: us\n" +
		"-- charts/web/values-eu.yaml --\nsize: 2\n-- charts/web/values-us.yaml --\nsize: 3\n"
	files := webChart + values + appsChart + application("shop", "path: charts/web, helm: {valueFiles: ['values-{{ .Values.env }}.yaml']}")
	const euApp = "charts/web (shop in clusters/eu) edits ConfigMap shop/shop"
	edits := map[string]edit{
		"one cluster's values of an app": {"-- charts/web/values-eu.yaml --\nsize: 4", []string{euApp}},
		"one cluster's values of the chart": {"-- charts/apps/values-eu.yaml --\nenv: us",
			[]string{"charts/apps (apps in eu) edits Application argocd/shop", euApp}},
		"values of no cluster": {"-- charts/web/values-asia.yaml --\nsize: 4", []string{"These changed files go into Helm…values-asia.yaml"}},
	}
	checkEdits(t, files, edits)

	// Only a value from outside the repository completes the name of the file.
	const outer = "-- charts/outer/Chart.yaml --\n{apiVersion: v2, name: outer, version: 1.0.0}\n-- charts/outer/templates/a.yaml --\n"
	checkEdits(t, files+outer+application("apps", "path: charts/apps, helm: {valueFiles: ['values-{{ .Values.env }}.yaml']}"), edits)

	checkEdits(t, files+outer+application("apps", "path: charts/apps, helm: {valueFiles: [values-us.yaml]}"), map[string]edit{
		"another chart of apps installs it": {"-- charts/web/values-eu.yaml --\nsize: 4", []string{"These changed files go into Helm…values-eu.yaml"}},
	})
	checkEdits(t, files+"-- charts/web/templates/b.yaml --\n"+configMap("b", `eu: '{{ .Files.Get "values-eu.yaml" | trim }}'`), map[string]edit{
		"a template opens the file": {"-- charts/web/values-eu.yaml --\nsize: 2\nmore: 1",
			[]string{"charts/web (shop in clusters/eu) edits ConfigMap", "charts/web (shop in clusters/us) edits ConfigMap"}},
	})
}

func TestAChartOfAppsThatNeedsOtherValuesIsNotChecked(t *testing.T) {
	checkEdits(t, appsChart+application("shop", `path: 'services/{{ required "give a name" .Values.name }}'`), map[string]edit{
		"its values":       {"-- charts/apps/values.yaml --\nsize: 2", []string{"charts/apps warns:…give a name"}},
		"what it may read": {"-- services/shop/app.yaml --\nsize: 2", []string{"The apps of the chart charts/apps may read services/shop/app.yaml"}},
	})
}
