package pipeline

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/input"
)

func configMap(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}\n"
}

func in(dir string) Options {
	return Options{Options: input.Options{Dir: dir}, RenderCharts: true}
}

func listed(t *testing.T, dir string, everything bool) string {
	t.Helper()
	paths, err := List(t.Context(), in(dir), everything)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(paths, " ")
}

// checkEdits makes each edit in turn to a repository's working tree, and compares the affected roots.
func checkEdits(t *testing.T, dir string, edits map[string]string) {
	t.Helper()
	for edit, want := range edits {
		filetest.Write(t, dir, edit)
		if got := listed(t, dir, false); got != want {
			t.Errorf("after\n%s\nthe affected roots are %q, want %q", edit, got, want)
		}
		filetest.Git(t, dir, "reset", "--quiet", "--hard")
		filetest.Git(t, dir, "clean", "-qfd")
	}
}

func TestEveryWayToReadAFileAffectsARoot(t *testing.T) {
	files := []string{
		"resource.yaml", "component/part.yaml", "patch.yaml", "merge.yaml", "json.yaml", "data.txt", "keyed.txt", "a.env", "secret.txt",
		"replacement.yaml", "by-plugin.yaml", "by-inline-plugin.yaml", "by-built-plugin.yaml", "configuration.yaml", "crd.json", "schema.json",
		"charts/hello/templates/a.yaml", "values.yaml", "more-values.yaml", "../linked/real.yaml", "../base/deep.yaml",
	}
	archive := `
-- app/kustomization.yaml --
resources: [resource.yaml, link.yaml, ../middle, "https://example.com/org/repo?ref=v1"]
components: [component]
patches: [{path: patch.yaml}]
patchesStrategicMerge: [merge.yaml]
patchesJson6902: [{path: json.yaml}]
configMapGenerator: [{name: c, files: [data.txt, key=keyed.txt], envs: [a.env]}]
secretGenerator: [{name: s, files: [secret.txt]}]
replacements: [{path: replacement.yaml}]
transformers: [plugin.yaml, "{kind: PatchTransformer, path: by-inline-plugin.yaml}", ../plugins]
configurations: [configuration.yaml]
crds: [crd.json]
openapi: {path: schema.json}
helmCharts: [{name: hello, valuesFile: values.yaml, additionalValuesFiles: [more-values.yaml]}]
-- app/link.yaml -> ../linked/real.yaml --
-- app/plugin.yaml --
{kind: PatchTransformer, path: by-plugin.yaml}
-- plugins/kustomization.yaml --
resources: [plugin.yaml]
-- plugins/plugin.yaml --
{kind: PatchTransformer, path: by-built-plugin.yaml}
-- app/component/kustomization.yaml --
{kind: Component, resources: [part.yaml]}
-- unused/kustomization.yaml --
{kind: Component}
-- middle/kustomization.yml --
bases: [../base]
-- base/Kustomization --
resources: [deep.yaml]
-- other/kustomization.yaml --
namespace: other
`
	edits := map[string]string{
		"-- README.md --\nnew":                                  "",
		"-- app/unused.txt --\nnew":                             "",
		"-- rm other --":                                        "other",
		"-- new/kustomization.yaml --\nnamespace: new":          "new",
		"-- app/charts/hello/added.txt --\nnew":                 "app",
		"-- rm app/patch.yaml --":                               "app",
		"-- middle/kustomization.yml --\n{broken":               "app",
		"-- middle/kustomization.yml --\nnamespace: drops-base": "app",
		"-- other/kustomization.yaml --\nresources: [../other]": "other",
	}
	for _, file := range files {
		name := path.Join("app", file)
		archive += "-- " + name + " --\nold\n"
		edits["-- "+name+" --\nnew"] = "app"
	}
	dir := filetest.Repository(t, archive)
	if got := listed(t, dir, true); got != "app other" {
		t.Errorf("the roots are %q", got)
	}
	checkEdits(t, dir, edits)
}

func fluxApp(name, spec string) string {
	if !strings.Contains(spec, "sourceRef") {
		spec += ", sourceRef: {kind: GitRepository, name: flux-system}"
	}
	return "---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " + name + ", namespace: flux-system}, spec: {prune: true, " + spec + "}}\n"
}

const fluxSources = `---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: flux-system, namespace: flux-system}, spec: {url: "ssh://git@example.com/org/fleet"}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: upstream, namespace: flux-system}, spec: {url: "https://example.com/other/project"}}
---
{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: g}, spec: {sources: [{alias: repo, kind: GitRepository, name: flux-system}],
 artifacts: [{name: part, copy: [{from: "@repo/infrastructure/**", to: "@artifact/"}]}]}}
`

func TestFluxRoots(t *testing.T) {
	dir := filetest.Repository(t, `
-- clusters/one/flux-system/kustomization.yaml --
resources: [sync.yaml]
-- clusters/one/flux-system/sync.yaml --
`+fluxApp("flux-system", "path: ./clusters/one")+fluxSources+`
-- clusters/one/all.yaml --
`+fluxApp("teams", "path: ./teams/one")+
		fluxApp("foreign", "path: ./docs, sourceRef: {kind: GitRepository, name: upstream}")+
		fluxApp("artifact", "path: ./network, sourceRef: {kind: ExternalArtifact, name: part}")+
		fluxApp("settings", "path: ./settings")+`
-- teams/base/kustomization.yaml --
resources: [template.yaml]
-- teams/base/template.yaml --
`+fluxApp("shop", "components: [../../extra], postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}")+`
-- teams/one/kustomization.yaml --
{resources: [../base], patches: [{path: path.yaml}]}
-- teams/one/path.yaml --
`+fluxApp("shop", "path: ./apps/shop")+`
-- apps/shop/a.yaml --
`+configMap("a")+`
-- extra/kustomization.yaml --
{kind: Component}
-- settings/kustomization.yaml --
configMapGenerator: [{name: settings, namespace: flux-system, envs: [a.env], options: {disableNameSuffixHash: true}}]
-- settings/a.env --
A=1
-- infrastructure/network/a.yaml --
`+configMap("a")+`
-- docs/a.yaml --
`+configMap("a"))
	if got := listed(t, dir, true); got != "apps/shop clusters/one infrastructure/network settings teams/one" {
		t.Errorf("the roots are %q", got)
	}
	checkEdits(t, dir, map[string]string{
		"-- apps/shop/deep/b.yaml --\n" + configMap("b"):                                         "apps/shop",
		"-- extra/kustomization.yaml --\n{kind: Component, namePrefix: a-}":                      "apps/shop",
		"-- settings/a.env --\nA=2":                                                              "apps/shop settings",
		"-- teams/one/path.yaml --\n" + fluxApp("shop", "path: ./apps/shop, targetNamespace: x"): "apps/shop teams/one",
		"-- teams/one/path.yaml --\n" + fluxApp("shop", "path: ./apps/shop, interval: 5m"):       "teams/one",
		"-- teams/one/path.yaml --\n{broken":                                                     "teams/one",
		"-- clusters/one/all.yaml --\n" + fluxApp("teams", "path: [broken"):                      "clusters/one",
		"-- docs/a.yaml --\n" + configMap("b"):                                                   "",
		"-- .sourceignore --\nnetwork/":                                                          "infrastructure/network",
		"-- .sourceignore --\npath.yaml":                                                         "teams/one",
	})
}

func argo(name, spec string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: " + name + "}, spec: {" + spec + "}}\n"
}

func TestArgoRoots(t *testing.T) {
	const here = `repoURL: "https://example.com/org/fleet.git"`
	dir := filetest.Repository(t, `
-- root.yaml --
`+argo("root", "source: {path: apps, "+here+"}")+`
-- apps/all.yaml --
`+argo("two", "sources: [{path: a, "+here+"}, {path: b, directory: {recurse: true}, "+here+"}, {chart: c, targetRevision: 1.0.0, repoURL: https://charts.example.com}]")+
		argo("foreign", "source: {path: docs, repoURL: https://example.com/other/project}")+
		argo("chart", "source: {path: chart, "+here+"}")+`
-- a/a.yaml --
-- b/a.yaml --
-- docs/a.yaml --
-- chart/Chart.yaml --
`)
	filetest.Git(t, dir, "remote", "add", "origin", "git@example.com:fork/fleet")
	if got := listed(t, dir, true); got != "a apps b chart" {
		t.Errorf("the roots are %q", got)
	}
	checkEdits(t, dir, map[string]string{
		"-- a/deep/b.yaml --\n" + configMap("b"):                               "",
		"-- b/deep/b.yaml --\n" + configMap("b"):                               "b",
		"-- chart/templates/_a.tpl --":                                         "chart",
		"-- .diffbot.yaml --\nexclude: [b]\n-- b/a.yaml --\n" + configMap("b"): "",
	})
}

func TestACheckoutsLineEndingsAreNoChange(t *testing.T) {
	dir := filetest.Repository(t, "-- .gitattributes --\n* text eol=crlf\n-- kustomization.yaml --\nconfigMapGenerator: [{name: c, files: [a.txt]}]\n-- a.txt --\none\n")
	filetest.Write(t, dir, "-- rm a.txt --")
	filetest.Git(t, dir, "checkout", "--quiet", ".")
	filetest.Write(t, dir, "-- kustomization.yaml --\nconfigMapGenerator: [{name: c, files: [a.txt]}] # Edited.")
	report, err := Run(t.Context(), in(dir))
	if err != nil || len(report.Targets) != 1 || len(report.Targets[0].Changes) > 0 || report.Targets[0].Error != "" {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestContentThatTheCloneLacksIsUnchecked(t *testing.T) {
	edits := map[string]string{
		"app/b.yaml":   "-- app/kustomization.yaml --\nresources: [b.yaml] # Edited.",
		"loose/c.yaml": "-- rm loose --",
	}
	for lost, edit := range edits {
		dir := filetest.Repository(t, "-- app/kustomization.yaml --\nresources: [b.yaml]\n-- app/b.yaml --\n"+configMap("b")+
			"-- loose/c.yaml --\n"+configMap("c"))
		id := filetest.Git(t, dir, "rev-parse", "HEAD:"+lost)
		filetest.Commit(t, dir, edit)
		if err := os.Remove(path.Join(dir, ".git/objects", id[:2], id[2:])); err != nil {
			t.Fatal(err)
		}
		options := in(dir)
		options.Base, options.Head = "HEAD~1", "HEAD"
		report, err := Run(t.Context(), options)
		if err != nil || report.Outcome != diff.OutcomeUnchecked || !strings.Contains(fmt.Sprint(report), lost) {
			t.Errorf("without %s: got %+v, %v", lost, report, err)
		}
	}
}

func TestAListBeyondTheLimitOfAppsIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("it declares 20,000 apps")
	}
	var settings strings.Builder
	for i := range graph.MaxApps + 1 {
		fmt.Fprintf(&settings, "- {chart: web, name: web-%d}\n", i)
	}
	dir := filetest.Repository(t, "-- web/Chart.yaml --\n{apiVersion: v2, name: web, version: 1.0.0}\n-- .diffbot.yaml --\nreleases:\n"+settings.String())
	if _, err := List(t.Context(), in(dir), true); !strings.Contains(fmt.Sprint(err), "more than the limit") {
		t.Errorf("got %v", err)
	}
}
