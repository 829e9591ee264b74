package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
)

const fluxCluster = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, url: "` + repositoryURL + `", ref: {branch: main}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {interval: 1h, url: %q}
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
  chart: {spec: {chart: %s, version: %s, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}
  values: {replicaCount: %d}
`

// A chartServer is a Helm repository on loopback that counts the archives it serves.
type chartServer struct {
	*httptest.Server
	dir       string
	downloads atomic.Int64
}

// serveCharts writes some files, runs a script that packages charts beside them, and serves those.
func (b *bench) serveCharts(ctx context.Context, name string, files map[string]string, script string) (*chartServer, error) {
	s := &chartServer{dir: filepath.Join(b.dir, name)}
	if err := writeFiles(s.dir, files); err != nil {
		return nil, err
	}
	packaging := &command{dir: s.dir, args: []string{"sh", "-ec", script + "\nhelm repo index ."}}
	if _, _, err := packaging.run(ctx, false); err != nil {
		return nil, err
	}
	folder := http.FileServer(http.Dir(s.dir))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, ".tgz") {
			s.downloads.Add(1)
		}
		folder.ServeHTTP(w, r)
	}))
	return s, nil
}

// A release is a Flux HelmRelease in a root of its own.
type release struct {
	name, chart, version string
	replicas             int
}

func (r release) file() string { return "apps/" + r.name + "/release.yaml" }

func (r release) manifest() string {
	return fmt.Sprintf(helmRelease, r.name, r.chart, r.version, r.replicas)
}

// fluxRepository commits some releases and edits some of them. It returns "diffbot diff", as [bench.repository] does.
func (b *bench) fluxRepository(ctx context.Context, name string, server *chartServer, releases, edited []release, changed []string) (*command, error) {
	files := map[string]string{
		"clusters/bench/sources.yaml": fmt.Sprintf(fluxCluster, server.URL),
		"clusters/bench/sync.yaml":    fmt.Sprintf(fluxKustomization, "flux-system", "clusters/bench"),
	}
	for _, r := range releases {
		files["clusters/bench/"+r.name+".yaml"] = fmt.Sprintf(fluxKustomization, r.name, "apps/"+r.name)
		files[r.file()] = r.manifest()
	}
	edits := map[string]string{}
	for _, r := range edited {
		edits[r.file()] = r.manifest()
	}
	diff, err := b.repository(ctx, name, files, edits, changed)
	diff.server = server
	return diff, err
}

// charts measures Flux releases of the chart that "helm create" writes.
func (b *bench) charts(ctx context.Context) error {
	const script = `helm create web
		helm package web --version 1.0.0 --app-version 1
		helm package web --version 1.1.0 --app-version 2`
	server, err := b.serveCharts(ctx, "charts", map[string]string{"values.yaml": "replicaCount: 2\n"}, script)
	if err != nil {
		return err
	}
	defer server.Close()

	var errs []error
	edit := func(count, editedCount int, version string, replicas int) *command {
		var releases, edited []release
		var changed []string
		for i := range count {
			name := fmt.Sprintf("app-%04d", i)
			releases = append(releases, release{name, "web", "1.0.0", 2})
			if i < editedCount {
				edited = append(edited, release{name, "web", version, replicas})
				changed = append(changed, "Deployment/bench/"+name+"-web")
			}
		}
		diff, err := b.fluxRepository(ctx, fmt.Sprint("releases-", count), server, releases, edited, changed)
		diff.changes, diff.warm = changesOfKind("Deployment"), true
		errs = append(errs, err)
		return diff
	}
	bump, many, few := edit(20, 20, "1.1.0", 2), edit(200, 1, "1.0.0", 3), edit(2, 1, "1.0.0", 3)
	const template = "for i in $(seq 20); do for v in 1.0.0 1.1.0; do helm template app-$i web-$v.tgz -n bench -f values.yaml || exit; done; done"
	helm := &command{dir: server.dir, args: []string{"sh", "-c", template}}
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
