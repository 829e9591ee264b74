package discover_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A generator writes a repository from a list of choices. Changing one choice mutates it.
type generator struct {
	choices []int
	used    int
}

func (g *generator) pick(options ...string) string {
	g.used++
	return options[g.choices[g.used-1]%len(options)]
}

func (g *generator) value() string { return g.pick("'1'", "'2'") }

// folder writes an app's files, as a plain folder or as an overlay of the shared base.
func (g *generator) folder(name string) string {
	dir := "-- apps/" + name
	return dir + "/a.yaml --\n" + configMap(name, "a: "+g.value()+", b: '${B:=none}'") +
		g.pick("", dir+"/deep/b.yaml --\n"+configMap(name+"-deep", "b: "+g.value())) +
		dir + "/patch.txt --\n" + configMap("shared", "patched: "+g.value()) +
		g.pick("", dir+"/kustomization.yaml --\nnamePrefix: "+name+"-\nresources: [a.yaml"+g.pick("]\n", ", ../../base]\npatches: [{path: patch.txt}]\n"))
}

func (g *generator) common() string {
	return strings.Replace(webChart, "size: 1", "size: "+g.value(), 1) + g.folder("one") + g.folder("two") +
		"-- charts/web/templates/b.yaml --\n" + configMap("'{{ .Release.Name }}-b'", "b: "+g.value()) +
		"-- base/kustomization.yaml --\nresources: [a.yaml]\nconfigMapGenerator: [{name: generated, files: [data.txt]}]\n" +
		"-- base/a.yaml --\n" + configMap("shared", "a: "+g.value()) + "-- base/data.txt --\n" + g.value() + "\n"
}

func (g *generator) flux() string {
	app := func(name string) string {
		settings := g.pick("", ", targetNamespace: other", ", postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}")
		return g.pick("", kustomization(name, "prune: true, path: apps/"+name+settings), kustomization(name, "prune: true, path: apps/"+name+settings))
	}
	return g.common() + "-- clusters/prod/sync.yaml --\n" + gitSource + kustomization("flux-system", "prune: true, path: clusters/prod") +
		kustomization("teams", "prune: true, path: teams"+g.pick("", ", patches: [{target: {kind: Kustomization}, patch: '- {op: add, path: /spec/nameSuffix, value: -x}'}]")) +
		kustomization("infra", "prune: true, path: infra") + kustomization("releases", "prune: true, path: releases") + app("one") +
		"-- teams/all.yaml --\n" + configMap("teams", "") + app("two") +
		"-- infra/all.yaml --\n" + configMap("settings", "B: x"+g.pick("a", "b")) + configMap("values", "values.yaml: 'size: "+g.pick("3", "4")+"'") +
		"-- releases/web.yaml --\n" + release("web", g.pick("", "values: {size: 5}", "valuesFrom: [{kind: ConfigMap, name: values}]")) +
		g.pick("", "", "-- .sourceignore --\ndeep/\n")
}

func (g *generator) argo() string {
	set := "---\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: all, namespace: argocd}\nspec:\n" +
		"  generators: [{git: {repoURL: '" + ownURL + "', revision: HEAD, files: [{path: 'settings/*.json'}]}}]\n" +
		"  template: {metadata: {name: '{{name}}'}, spec: {project: default, destination: {name: in-cluster, namespace: '{{namespace}}'}, " +
		"source: {repoURL: '" + ownURL + "', path: apps/two}}}\n"
	return g.common() + "-- argocd/root.yaml --\n" + application("root", "path: charts/apps") + g.pick("", set, set) +
		"-- settings/two.json --\n{\"name\": \"two\", \"namespace\": \"" + g.pick("red", "blue") + "\"}\n" +
		strings.Replace(appsChart, "size: 1", "size: "+g.value(), 1) +
		application("web", "path: charts/web, helm: {"+g.pick("", "values: 'size: {{ .Values.size }}'", "valueFiles: [../../values/web.yaml]")+"}") +
		g.pick("", application("one", "path: apps/one"), application("one", "path: apps/one"), application("one", "path: apps/one/deep")) +
		"-- values/web.yaml --\nsize: " + g.value() + "\n"
}

// everything builds all that deployers deploy from a revision, with no regard to what changed.
func everything(t *testing.T, files fstest.MapFS) map[manifest.ID]*manifest.Object {
	objects := map[manifest.ID]*manifest.Object{}
	for _, target := range planned(start(t, repository(files, files), true).Targets(t.Context(), true)).Targets {
		for _, pair := range target.Pairs {
			if target.Deployer != nil && pair.Head != nil {
				objects[pair.ID] = pair.Head.Object
			}
		}
	}
	return objects
}

func TestNoChangeIsMissed(t *testing.T) {
	differing := 0
	for seed := range uint64(80) {
		random := rand.New(rand.NewPCG(seed, 0))
		write := []func(*generator) string{(*generator).flux, (*generator).argo}[seed%2]
		before := &generator{}
		for range 64 {
			before.choices = append(before.choices, random.IntN(12))
		}
		base := filetest.FS(write(before))
		after := &generator{choices: slices.Clone(before.choices)}
		for range 1 + random.IntN(2) {
			after.choices[random.IntN(before.used)]++
		}
		head := filetest.FS(write(after))

		was, now := everything(t, base), everything(t, head)
		all := maps.Clone(was)
		maps.Copy(all, now)
		shown, unchecked := shownIDs(t, base, head)
		for id := range all {
			if manifest.Same(was[id], now[id]) {
				continue
			}
			differing++
			if !shown[id] && !unchecked {
				t.Errorf("seed %d: %s differs, but the change comes to:\n%s", seed, id, told(t, repository(base, head)))
			}
		}
	}
	if differing < 60 {
		t.Errorf("only %d objects differed, so the mutations prove little", differing)
	}
}

// shownIDs returns the objects that a change is found to edit, and whether a target says that it was not checked.
func shownIDs(t *testing.T, base, head fstest.MapFS) (shown map[manifest.ID]bool, unchecked bool) {
	shown = map[manifest.ID]bool{}
	for _, target := range planned(start(t, repository(base, head), false).Targets(t.Context(), false)).Targets {
		unchecked = unchecked || target.Err != nil || len(target.Warnings) > 0
		for _, pair := range target.Pairs {
			if pair.Edited() {
				shown[pair.ID] = true
			}
			if pair.Edited() && pair.Base != nil {
				shown[pair.Base.ID()] = true
			}
		}
	}
	return shown, unchecked
}
