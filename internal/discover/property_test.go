package discover_test

import (
	"fmt"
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

func oneOf[T any](g *generator, options []T) T {
	g.used++
	return options[g.choices[g.used-1]%len(options)]
}

func (g *generator) pick(options ...string) string { return oneOf(g, options) }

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

// A naming is a way in which a folder's all.yaml comes to hold the name web-values once it is built.
type naming struct {
	title, written string
	// spec is more of the folder's Flux Kustomization, and file more of its kustomization.yaml.
	spec, file string
}

// namings returns the ways to put the name in a field of the objects of a kind.
func namings(kind, field string) []naming {
	patches := "patches: [{target: {kind: " + kind + "}, patch: '- {op: replace, path: " + field + ", value: web-values}'}]"
	return []naming{
		{title: "literal", written: "web-values"},
		{title: "variable", written: "'${APP}-values'", spec: "postBuild: {substitute: {APP: web}}"},
		{title: "patch of Flux", written: "draft", spec: patches},
		{title: "patch of kustomize", written: "draft", file: patches},
	}
}

// A prefix renames an object, and no reference to it from another build.
var configMapNamings = append(namings("ConfigMap", "/metadata/name"),
	naming{title: "prefix of Flux", written: "values", spec: "namePrefix: web-"},
	naming{title: "prefix of kustomize", written: "values", file: "namePrefix: web-"},
)

func (n naming) folder(dir, manifests string) string {
	return "-- " + dir + "/kustomization.yaml --\nresources: [all.yaml]\n" + n.file + "\n-- " + dir + "/all.yaml --\n" + manifests
}

// A reader is a kind of deployer object that takes a size from a ConfigMap, and puts it in the ConfigMap web.
type reader struct {
	kind, field string
	// data is that of the ConfigMap, and manifest the reader. They lack the size and the ConfigMap's name.
	data, manifest string
}

var readers = []reader{
	{"HelmRelease", "/spec/valuesFrom/0/name", "values.yaml: 'size: %s'", release("web", "valuesFrom: [{kind: ConfigMap, name: %s}]")},
	{
		"Kustomization", "/spec/postBuild/substituteFrom/0/name", "SIZE: '%s'",
		kustomization("web", "prune: true, path: apps/web, postBuild: {substituteFrom: [{kind: ConfigMap, name: %s}]}"),
	},
}

// files writes a repository in which one Kustomization deploys the ConfigMap, and another the reader.
func (r reader) files(name, reference naming, size string) string {
	return webChart + "-- apps/web/a.yaml --\n" + configMap("web", "size: 'x${SIZE}'") +
		"-- clusters/prod/sync.yaml --\n" + gitSource + kustomization("flux-system", "prune: true, path: clusters/prod") +
		kustomization("infra", "prune: true, path: infra, "+name.spec) + kustomization("teams", "prune: true, path: teams, "+reference.spec) +
		name.folder("infra", configMap(name.written, fmt.Sprintf(r.data, size))) +
		reference.folder("teams", fmt.Sprintf(r.manifest, reference.written))
}

func (g *generator) names() string {
	r := oneOf(g, readers)
	return r.files(oneOf(g, configMapNamings), oneOf(g, namings(r.kind, r.field)), g.pick("3", "4"))
}

// A deployed is an object, with the file that it comes from and the deployer object of its app.
type deployed struct {
	object    *manifest.Object
	file, app string
}

// everything builds all that deployers deploy from a revision, with no regard to what changed.
func everything(t *testing.T, files fstest.MapFS) map[manifest.ID]deployed {
	objects := map[manifest.ID]deployed{}
	for _, target := range planned(start(t, repository(files, files), true).Targets(t.Context(), true)).Targets {
		for _, pair := range target.Pairs {
			if target.Deployer != nil && pair.Head != nil {
				objects[pair.ID] = deployed{pair.Head.Object, pair.Head.Origin.File, target.Deployer.String()}
			}
		}
	}
	return objects
}

func TestNoChangeIsMissed(t *testing.T) {
	seeds := 90
	if testing.Short() {
		seeds = 18
	}
	differing := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 0))
		write := []func(*generator) string{(*generator).flux, (*generator).argo, (*generator).names}[seed%3]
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
		seen := review(t, base, head)
		for id := range all {
			if manifest.Same(was[id].object, now[id].object) {
				continue
			}
			differing++
			if !seen.edited[id] && !seen.excuses(was[id]) && !seen.excuses(now[id]) {
				t.Errorf("seed %d: %s differs, but the change comes to:\n%s", seed, id, told(t, repository(base, head)))
			}
		}
	}
	if differing < seeds/2 {
		t.Errorf("only %d objects differed, so the mutations prove little", differing)
	}
}

// A full build would share a failure to find the ConfigMap, so here the object that must change is known beforehand.
func TestNoChangeIsMissedHoweverANameIsMade(t *testing.T) {
	web := manifest.ID{GroupKind: manifest.ConfigMap, Namespace: "flux-system", Name: "web"}
	for _, r := range readers {
		for _, name := range configMapNamings {
			for _, reference := range namings(r.kind, r.field) {
				t.Run(r.kind+"/name by "+name.title+"/reference by "+reference.title, func(t *testing.T) {
					base, head := filetest.FS(r.files(name, reference, "3")), filetest.FS(r.files(name, reference, "4"))
					seen := review(t, base, head)
					if !seen.edited[web] && !seen.excuses(deployed{app: r.kind + " flux-system/web"}) {
						t.Errorf("%s differs, but the change comes to:\n%s", web, told(t, repository(base, head)))
					}
				})
			}
		}
	}
}

// A shown is what a reviewer is told of a change.
type shown struct {
	edited map[manifest.ID]bool
	// warnedApps holds the deployer objects of the targets that have an error or a warning.
	warnedApps map[string]bool
	// words are those of the warnings that belong to no target.
	words []string
}

func review(t *testing.T, base, head fstest.MapFS) shown {
	found := start(t, repository(base, head), false).Targets(t.Context(), false)
	s := shown{edited: map[manifest.ID]bool{}, warnedApps: map[string]bool{}}
	for word := range strings.FieldsSeq(fmt.Sprint(found.Warnings)) {
		s.words = append(s.words, strings.Trim(word, "[]{},."))
	}
	for _, target := range planned(found).Targets {
		if target.Unselected {
			continue
		}
		if target.Deployer != nil && (target.Err != nil || len(target.Warnings) > 0) {
			s.warnedApps[target.Deployer.String()] = true
		}
		for _, pair := range target.Pairs {
			if pair.Edited() {
				s.edited[pair.ID] = true
			}
			if pair.Edited() && pair.Base != nil {
				s.edited[pair.Base.ID()] = true
			}
		}
	}
	return s
}

// excuses reports whether there is a warning about the very app or file of an object.
func (s shown) excuses(d deployed) bool {
	return s.warnedApps[d.app] || d.file != "" && slices.Contains(s.words, d.file)
}
