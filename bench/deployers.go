package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
)

const fluxCluster = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, url: "` + repositoryURL + `", ref: {branch: main}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: "CHARTS"}
`

const fluxKustomization = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {interval: 1h, path: %s, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`

const helmRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: %s, namespace: bench}
spec:
  interval: 1h
  chart: {spec: {chart: web, version: %s, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}
  values: {replicaCount: %d}
`

// charts measures Flux releases of the chart that "helm create" writes, each in a root of its own.
func (b *bench) charts(ctx context.Context) error {
	dir := filepath.Join(b.dir, "charts")
	if err := writeFiles(dir, map[string]string{"values.yaml": "replicaCount: 2\n"}); err != nil {
		return err
	}
	const script = "helm create web && helm package web --version 1.0.0 --app-version 1 && helm package web --version 1.1.0 --app-version 2 && helm repo index ."
	if _, _, err := (&command{dir: dir, args: []string{"sh", "-c", script}}).run(ctx, false); err != nil {
		return err
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()

	var errs []error
	releases := func(count, edited int, version string, replicas int) *command {
		files := map[string]string{
			"clusters/bench/sources.yaml": strings.Replace(fluxCluster, "CHARTS", server.URL, 1),
			"clusters/bench/sync.yaml":    fmt.Sprintf(fluxKustomization, "flux-system", "clusters/bench"),
		}
		edits := map[string]string{}
		var changed []string
		for i := range count {
			name := fmt.Sprintf("app-%04d", i)
			files["clusters/bench/"+name+".yaml"] = fmt.Sprintf(fluxKustomization, name, "apps/"+name)
			files["apps/"+name+"/release.yaml"] = fmt.Sprintf(helmRelease, name, "1.0.0", 2)
			if i < edited {
				edits["apps/"+name+"/release.yaml"] = fmt.Sprintf(helmRelease, name, version, replicas)
				changed = append(changed, "Deployment/bench/"+name+"-web")
			}
		}
		diff, err := b.repository(ctx, fmt.Sprint("releases-", count), files, edits, changed)
		diff.changes, diff.warm = deploymentChanges, true
		errs = append(errs, err)
		return diff
	}
	bump, many, few := releases(20, 20, "1.1.0", 2), releases(200, 1, "1.0.0", 3), releases(2, 1, "1.0.0", 3)
	const template = "for i in $(seq 20); do for v in 1.0.0 1.1.0; do helm template app-$i web-$v.tgz -n bench -f values.yaml || exit; done; done"
	helm := &command{dir: dir, args: []string{"sh", "-c", template}}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := inTurn(ctx, b.runs, bump, helm, many, few); err != nil {
		return err
	}
	row("A chart bump in 20 releases", bump, "`helm template` on both sides of each", helm)
	row("One release edited among 200", many, "one among 2", few)
	return nil
}

func deploymentChanges(output []byte) []string {
	return slices.DeleteFunc(diffbotChanges(output), func(change string) bool { return !strings.HasPrefix(change, "Deployment/") })
}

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
	row("One app edited among 500 that a set generates", many, "one among 5", few)
	return nil
}
