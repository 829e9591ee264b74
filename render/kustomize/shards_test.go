package kustomize

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/render/shard"
	"github.com/org/diffbot/render/worker"
)

var workers = worker.NewPool()

type sharding struct {
	Sharded bool
	Objects []string
	// Costs has the number of objects and kustomizations in each shard.
	Costs []int
}

// shardTask builds the folder "root" in shards of a size. It only plans them if the size is negative.
var shardTask = worker.Define("shards", func(parent *worker.Parent, size int) sharding {
	var result sharding
	l, err := load(parent, Job{}, "root")
	if err != nil {
		return result
	}
	uses, _, _ := l.uses()
	markDocuments(l, uses)
	if size < 0 {
		for _, s := range shard.Split(describe(l, l.root, map[*folder]*shard.Folder{}), -size) {
			cost := 0
			for _, k := range s.Kustomizations {
				cost += 1 + len(generators(&k))
			}
			for _, documents := range s.Documents {
				cost += len(documents)
			}
			result.Costs = append(result.Costs, cost)
		}
		return result
	}
	outputs, sharded := buildInShards(l, newDisk(l), size)
	sortOutput(outputs, l.root.k.SortOptions)
	for _, o := range outputs {
		result.Objects = append(result.Objects, string(o.json))
	}
	result.Sharded = sharded
	return result
})

func init() { shardTask.Register() }

func inShards(t *testing.T, archive string, size int) sharding {
	t.Helper()
	result, err := shardTask.Run(t.Context(), workers, &worker.Access{Trees: []fs.FS{filetest.FS(archive)}}, size)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// kustomizeBuild is what the kustomize program does with the folder "root".
func kustomizeBuild(archive string) (objects []string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	files := filesys.MakeFsInMemory()
	for name, file := range filetest.FS(archive) {
		_ = files.WriteFile("/"+name, file.Data)
	}
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	built, err := krusty.MakeKustomizer(options).Run(files, "/root")
	if err != nil {
		return nil, err
	}
	for _, resource := range built.Resources() {
		objects = append(objects, resource.String())
	}
	return objects, nil
}

// A generatedLayout writes apps that refer to each other by name, under kustomizations with random features.
type generatedLayout struct {
	*rand.Rand
	apps int
}

// oneIn returns the text by a chance of one in n. Each # in it becomes the number of a random app.
func (g generatedLayout) oneIn(n int, text string) string {
	if g.IntN(n) != 0 {
		return ""
	}
	for strings.Contains(text, "#") {
		text = strings.Replace(text, "#", fmt.Sprint(g.IntN(g.apps)), 1)
	}
	return text + "\n"
}

func (g generatedLayout) list(field string, entries ...string) string {
	entries = slices.DeleteFunc(entries, func(entry string) bool { return entry == "" })
	if len(entries) == 0 {
		return ""
	}
	return field + ":\n- " + strings.Join(entries, "- ")
}

func (g generatedLayout) app(i int) string {
	const rbac = "---\n{apiVersion: rbac.authorization.k8s.io/v1, "
	manifests := `apiVersion: apps/v1
kind: Deployment
metadata: {name: app@x}
spec: {template: {spec: {serviceAccountName: account@x, containers: [{name: c, image: image, envFrom: [{secretRef: {name: key@x}}]}]}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: account@x}}
` + g.oneIn(1, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings@x"+g.oneIn(5, ", namespace: team")+"}, data: {a: b}}") +
		g.oneIn(3, rbac+"kind: ClusterRoleBinding, metadata: {name: all@x}, subjects: [{kind: ServiceAccount, name: account#x}]}") +
		g.oneIn(3, rbac+"kind: RoleBinding, metadata: {name: one@x}, subjects: [{kind: ServiceAccount, name: account@x, "+
			"namespace: team}]}") +
		g.oneIn(14, "---\n{apiVersion: v1, kind: Namespace, metadata: {name: space@x}}") +
		g.oneIn(60, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: settings#x, namespace: other}}")
	kustomization := "resources: [all.yaml]\n" + g.oneIn(4, "namePrefix: inner-") + g.oneIn(5, "namespace: own@") +
		g.oneIn(2, "secretGenerator: [{name: key@x, literals: [a=b]}]") + g.oneIn(4, "components: [../shared]") +
		g.oneIn(200, "replicas: [{name: app#x, count: 2}]") + g.oneIn(300, "kind: Component")
	return strings.ReplaceAll("-- app@/all.yaml --\n"+manifests+"-- app@/kustomization.yaml --\n"+kustomization, "@", fmt.Sprint(i))
}

func (g generatedLayout) archive() string {
	var out strings.Builder
	var apps []string
	for i := range g.apps {
		out.WriteString(g.app(i))
		apps = append(apps, fmt.Sprintf("../app%d\n", i))
	}
	const volume = `{op: add, path: /spec/template/spec/volumes, value: [{name: v, configMap: {name: settings#x}}]}`
	out.WriteString("-- shared/kustomization.yaml --\nkind: Component\nimages: [{name: image, newTag: shared}]\n")
	out.WriteString("-- empty/kustomization.yaml --\n" + g.oneIn(1, "resources: []") +
		"-- broken/kustomization.yaml --\nkind: Other\nresources: []\n")
	out.WriteString("-- root/late.yaml --\n" + g.oneIn(1, "{apiVersion: v1, kind: Pod, metadata: {name: late}, spec: "+
		"{serviceAccountName: inner-account#x}}"))
	out.WriteString("-- root/kustomization.yaml --\n" +
		g.list("resources", append(apps, "late.yaml\n", g.oneIn(3, "../empty"), g.oneIn(20, "../broken"), g.oneIn(20, "../app#"))...) +
		g.oneIn(2, "namespace: team") + g.oneIn(2, "namePrefix: outer-") + g.oneIn(2, "nameSuffix: -last") +
		g.oneIn(2, "labels: [{pairs: {a: b}, includeSelectors: true}]") + g.oneIn(2, "replicas: [{name: app#x, count: 3}]") +
		g.list("configMapGenerator",
			g.oneIn(3, "{name: settings#x, behavior: merge, literals: [c=d]}"), g.oneIn(2, "{name: new#x}"), g.oneIn(20,
				"{name: settings#x}")) +
		g.list("patches",
			g.oneIn(3, "{target: {kind: Deployment}, patch: '- "+volume+"'}"),
			g.oneIn(2, "{target: {name: app#x}, patch: '- "+volume+"'}"),
			g.oneIn(3, `{target: {name: 'settings#.'}, patch: '[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]'}`),
			g.oneIn(3, "patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: app#x}, spec: {paused: true}}'"),
			g.oneIn(4, "{target: {name: settings#x}, patch: '{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: any}}'}"),
			g.oneIn(20, "patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: missing}}'")) +
		g.list("replacements",
			g.oneIn(3, "{source: {name: account#x}, targets: [{select: {name: app#x}, fieldPaths: "+
				"[spec.template.spec.serviceAccountName]}]}"),
			g.oneIn(3, "{source: {name: settings#x, fieldPath: data.a}, "+
				"targets: [{select: {kind: Deployment}, fieldPaths: [spec.template.spec.containers.0.image]}]}")))
	return out.String()
}

func TestShardsBuildAndFailAsKustomizeDoes(t *testing.T) {
	const seeds = 50
	sharded, broken := 0, 0
	for seed := range uint64(seeds) {
		archive := generatedLayout{rand.New(rand.NewPCG(seed, 0)), 8}.archive()
		want, err := kustomizeBuild(archive)
		got := inShards(t, archive, 6)
		switch {
		case err != nil && got.Sharded:
			t.Fatalf("seed %d: shards build where kustomize says %v:\n%s", seed, err, archive)
		case err != nil:
			broken++
		case got.Sharded && !slices.Equal(got.Objects, want):
			t.Fatalf("seed %d: shards give\n%s\nkustomize gives\n%s\n%s", seed, strings.Join(got.Objects, "\n"), strings.Join(want,
				"\n"), archive)
		case got.Sharded:
			sharded++
		}
	}
	if sharded < seeds/5 || broken < seeds/5 {
		t.Errorf("of %d layouts, only %d were built in shards and %d were broken", seeds, sharded, broken)
	}
}

func configMaps(count int) string {
	var out strings.Builder
	for i := range count {
		fmt.Fprintf(&out, "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings%dx}\n", i)
	}
	return out.String()
}

func TestWhatShardsCouldGetWrongIsBuiltWhole(t *testing.T) {
	const namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n"
	base := "-- base/kustomization.yaml --\nresources: [all.yaml]\n-- base/all.yaml --\n" +
		fmt.Sprintf(namespace, "first") + configMaps(12) + fmt.Sprintf(namespace, "second") + "-- root/kustomization.yaml --\n"
	if !inShards(t, base+"resources: [../base]", 4).Sharded {
		t.Fatal("the base is not built in shards")
	}
	for _, kustomization := range []string{
		"namespace: shop",
		"replacements: [{source: {kind: Namespace, name: first}, targets: [{select: {name: settings1x}, fieldPaths: [metadata.name]}]}]",
		"patches: [{target: {name: settings1x}, patch: '- {op: replace, path: /metadata/name, value: other}'}]",
		"patches: [{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: missing}}'}]",
		"bases: [../base]",
	} {
		if inShards(t, base+"resources: [../base]\n"+kustomization, 4).Sharded {
			t.Errorf("built in shards: %s", kustomization)
		}
	}
}

// kustomize follows the subject only if no object at all is written in its namespace.
func TestShardsKnowWhichNamespacesAreWritten(t *testing.T) {
	const root = `
-- root/kustomization.yaml --
{namespace: team, namePrefix: p-, resources: [all.yaml]}
-- root/all.yaml --
{apiVersion: v1, kind: ServiceAccount, metadata: {name: account}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: binding}
subjects: [{kind: ServiceAccount, name: account, namespace: team}]
`
	for _, last := range []string{"", "---\n{apiVersion: v1, kind: Secret, metadata: {name: other, namespace: team}}"} {
		want, err := kustomizeBuild(root + configMaps(12) + last)
		if got := inShards(t, root+configMaps(12)+last, 4).Objects; err != nil || !slices.Equal(got, want) {
			t.Errorf("shards give\n%s\nkustomize gives %v\n%s", got, err, want)
		}
	}
}

func TestShardsStaySmallAsARootGrows(t *testing.T) {
	const apps = 300
	each := func(format string) string {
		var out strings.Builder
		for i := range apps {
			out.WriteString(strings.ReplaceAll(format, "@", fmt.Sprint(i)) + "\n")
		}
		return out.String()
	}
	flat := "-- root/all.yaml --\n" + configMaps(apps) + "-- root/kustomization.yaml --\nnamespace: shop\nresources: [all.yaml]\n"
	for name, archive := range map[string]string{
		"a folder for each app": "-- root/kustomization.yaml --\nnamespace: shop\nresources:\n" + each("- app@") +
			each("-- root/app@/kustomization.yaml --\nconfigMapGenerator: [{name: app@}]"),
		"named patches": flat + "patches:\n" + each("- patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: "+
			"settings@x}, data: {a: b}}'"),
		"generators": flat + "configMapGenerator:\n" + each("- name: generated@"),
		"replacements": flat + "replacements:\n" +
			each("- {source: {name: settings0x}, targets: [{select: {name: settings@x}, fieldPaths: [data.a], options: {create: true}}]}"),
	} {
		if costs := inShards(t, archive, -shard.Size).Costs; len(costs) == 0 || slices.Max(costs) > shard.Size+5 {
			t.Errorf("%s: the shards cost %v", name, costs)
		}
	}
}
