package discover_test

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/argocd"
	"github.com/org/diffbot/internal/deployer/flux"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/worker"
)

const ownURL = "https://example.com/org/fleet"

var workers *worker.Pool

func TestMain(m *testing.M) {
	workers = worker.NewPool()
	defer workers.Close()
	m.Run()
}

// edited returns files with an archive written over them. A file named "rm path" removes that path.
func edited(files fstest.MapFS, archive string) fstest.MapFS {
	files = maps.Clone(files)
	edits := filetest.FS(archive)
	for name := range edits {
		if removed, found := strings.CutPrefix(name, "rm "); found {
			maps.DeleteFunc(files, func(known string, _ *fstest.MapFile) bool { return tree.Within(known, removed) })
			delete(edits, name)
		}
	}
	maps.Copy(files, edits)
	return files
}

func repository(base, head fstest.MapFS, named ...string) input.Repository {
	repo := input.Repository{Base: base, Head: head, URLs: []string{ownURL}}
	all := maps.Clone(base)
	maps.Copy(all, head)
	for name := range all {
		if base[name] == nil || head[name] == nil || !bytes.Equal(base[name].Data, head[name].Data) {
			repo.Changed = append(repo.Changed, name)
		}
	}
	for _, name := range named {
		repo.Named = append(repo.Named, input.Path{Name: name})
	}
	return repo
}

// start searches a repository, with nothing to fetch from.
func start(t *testing.T, repo input.Repository, all bool) *discover.Search {
	t.Helper()
	settings, err := config.Load(repo.Head)
	if err != nil {
		t.Fatal(err)
	}
	fetcher := fetch.New(fetch.Options{CacheDir: t.TempDir()})
	t.Cleanup(fetcher.Close)
	return discover.Start(t.Context(), repo, discover.Options{
		Tools:    []deployer.Tool{flux.Tool{}, argocd.Tool{Workers: workers}},
		Renderer: render.NewShared(workers, fetcher), Fetcher: fetcher, Config: settings, NoRemote: "tests are offline", LoneManifests: true,
		Server:      describeServer,
		UsesCluster: func(string) bool { return false },
	}, all)
}

func planned(found discover.Found) plan.Plan {
	var inputs []plan.Input
	for _, target := range found.Targets {
		inputs = append(inputs, target.Input)
		inputs[len(inputs)-1].Settings.Mode = "sandbox"
	}
	return plan.Make(inputs)
}

// told prints what a change comes to: a line for each edited object, error and warning.
func told(t *testing.T, repo input.Repository) string {
	t.Helper()
	found := start(t, repo, false).Targets(t.Context(), false)
	var lines []string
	for _, warning := range found.Warnings {
		lines = append(lines, warning.Text)
	}
	lines = append(lines, found.Remarks...)
	for _, target := range planned(found).Targets {
		if target.Unselected {
			continue
		}
		for _, pair := range target.Pairs {
			verb := "edits"
			switch {
			case !pair.Edited():
				continue
			case pair.Base == nil:
				verb = "adds"
			case pair.Keep != "":
				verb = "leaves"
			case pair.Head == nil:
				verb = "removes"
			}
			lines = append(lines, fmt.Sprintf("%s %s %s", target.Name, verb, pair.ID))
		}
		if target.Err != nil {
			lines = append(lines, target.Name+" fails: "+target.Err.Error())
		}
		for _, warning := range target.Warnings {
			lines = append(lines, target.Name+" warns: "+warning.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func configMap(name, data string) string {
	return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + ", namespace: flux-system}\ndata: {" + data + "}\n"
}

func kustomization(name, spec string) string {
	return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
		"spec: {sourceRef: {kind: GitRepository, name: flux-system}, " + spec + "}\n"
}

func release(name, spec string) string {
	return "---\napiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + ", namespace: flux-system}\n" +
		"spec: {chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: flux-system}}}, " + spec + "}\n"
}

func application(name, source string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\n" +
		"metadata: {name: " + name + ", namespace: argocd, finalizers: [resources-finalizer.argocd.argoproj.io]}\n" +
		"spec: {project: default, destination: {name: in-cluster, namespace: " + name + "}, source: {repoURL: '" + ownURL + "', " + source + "}}\n"
}

const gitSource = `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "` + ownURL + `", ref: {branch: main}}
`

const webChart = `
-- charts/web/Chart.yaml --
{apiVersion: v2, name: web, version: 1.0.0}
-- charts/web/values.yaml --
size: 1
-- charts/web/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {size: "{{ .Values.size }}"}}
`

func describeServer(context.Context, string) helm.Capabilities {
	return helm.Capabilities{KubeVersion: "1.37", APIVersions: []string{"v1"}}
}
