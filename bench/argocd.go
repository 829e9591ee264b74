package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/diff"
)

const applicationSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  goTemplate: true
  generators: [{git: {repoURL: "` + repositoryURL + `", revision: HEAD, directories: [{path: apps/*}]}}]
  template:
    metadata: {name: '{{ .path.basename }}'}
    spec:
      project: default
      source: {repoURL: "` + repositoryURL + `", path: '{{ .path.path }}'}
      destination: {server: https://kubernetes.default.svc, namespace: bench}
`

// sets measures an ApplicationSet that generates an app for each folder.
func (b *bench) sets(ctx context.Context) error {
	generated := func(count int) (*command, error) {
		files := map[string]string{"argocd/set.yaml": applicationSet}
		for i := range count {
			name := fmt.Sprintf("app-%04d", i)
			files["apps/"+name+"/app.yaml"] = manifests(name, "1.0")
			files["apps/"+name+"/kustomization.yaml"] = "resources: [app.yaml]\n"
		}
		edits := map[string]string{"apps/app-0003/app.yaml": manifests("app-0003", "1.1")}
		return b.repository(ctx, fmt.Sprint("set-", count), files, edits, []string{"Deployment/bench/app-0003"})
	}
	many, manyErr := generated(500)
	few, fewErr := generated(5)
	if err := errors.Join(manyErr, fewErr); err != nil {
		return err
	}
	if err := inTurn(ctx, b.runs, many, few); err != nil {
		return err
	}
	row("One app edited among 500 that an ApplicationSet generates", many, "one among 5", few)
	return nil
}

const applicationsTemplate = `{{- range .Values.apps }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ . }}, namespace: argocd}
spec:
  project: default
  destination: {server: https://kubernetes.default.svc, namespace: bench}
  source:
    repoURL: ` + repositoryURL + `
    path: apps/{{ . }}
    helm:
      valueFiles: [values.yaml, "values-{{ $.Values.environment }}.yaml"]
{{- end }}
`

const settingsTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  size: "{{ .Values.size }}"
`

func chartFile(name string) string { return "apiVersion: v2\nname: " + name + "\nversion: 1.0.0\n" }

// environmentFiles returns a chart that produces 100 Applications, and the chart of each. All have
// values for each environment, which the configuration may list as releases.
func environmentFiles(count int, configured bool) map[string]string {
	files := map[string]string{
		"environments/Chart.yaml":          chartFile("environments"),
		"environments/templates/apps.yaml": applicationsTemplate,
		"environments/values.yaml":         "apps:\n",
	}
	for i := range 100 {
		name := fmt.Sprintf("app-%04d", i)
		files["environments/values.yaml"] += "- " + name + "\n"
		files["apps/"+name+"/Chart.yaml"] = chartFile(name)
		files["apps/"+name+"/templates/settings.yaml"] = settingsTemplate
		files["apps/"+name+"/values.yaml"] = "size: 1\n"
		for e := range count {
			files[fmt.Sprintf("apps/%s/values-env%d.yaml", name, e)] = fmt.Sprintln("size:", e)
		}
	}
	config := "version: 1\nreleases:\n"
	for e := range count {
		files[fmt.Sprintf("environments/values-env%d.yaml", e)] = fmt.Sprintf("environment: env%d\n", e)
		config += fmt.Sprintf("- {name: environments, namespace: argocd, chart: environments, valueFiles: [values-env%d.yaml], cluster: env%[1]d}\n", e)
	}
	if configured {
		files[".diffbot.yaml"] = config
	}
	return files
}

// environments measures an edit of one app's values for one environment.
func (b *bench) environments(ctx context.Context) error {
	var errs []error
	edit := func(count int, configured bool) *command {
		name := fmt.Sprintf("environments-%d-%t", count, configured)
		edits := map[string]string{"apps/app-0007/values-env1.yaml": "size: 99\n"}
		c, err := b.repository(ctx, name, environmentFiles(count, configured), edits, []string{"ConfigMap/bench/app-0007"})
		c.byCPU, c.verify = true, hasOutcome(diff.OutcomeChanges)
		errs = append(errs, err)
		return c
	}
	many, few := edit(24, true), edit(2, true)
	manyGuessed, fewGuessed := edit(24, false), edit(2, false)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := inTurn(ctx, min(b.runs, 3), many, few, manyGuessed, fewGuessed); err != nil {
		return err
	}
	row("CPU for one environment's values edited among 24, listed as `releases`", many, "one among 2", few)
	row("CPU for one environment's values edited among 24, with no configuration", manyGuessed, "one among 2", fewGuessed)
	return nil
}
