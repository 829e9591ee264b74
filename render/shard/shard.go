// Package shard divides a large kustomization into pieces that build on their own.
//
// kustomize compares every object with every other, several times over. But one object only affects
// another that mentions its name. So a shard is a slice of the objects with all that they mention, and
// the entries of the kustomizations that concern them. docs/performance.md has the argument.
//
//	graph.go     the dependency graph of documents, files and folders
//	settings.go  the same for patches, generators and replacements
//	stems.go     a name without its prefixes and suffixes
package shard

import (
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// MinObjects is the size of a root from which shards save time. Size is the number of objects that a shard starts with.
const (
	MinObjects = 250
	Size       = 30
)

// A Folder is one that has a kustomization. A root with a nil folder, or an empty resource, is not split.
type Folder struct {
	// Path is that of the kustomization's file.
	Path          string
	Kustomization *types.Kustomization
	// Resources and Components are what the entries of those fields lead to.
	Resources  []Resource
	Components []*Folder
	// Settings holds the files of its patches and replacements, under the names that it gives them.
	Settings map[string][]byte
}

// A Resource is a folder or a file.
type Resource struct {
	Folder *Folder
	File   *File
}

// A File has at most one object in each document.
type File struct {
	Path      string
	Documents [][]byte
}

// A Shard is what to build in place of a root's files, by their paths.
type Shard struct {
	Kustomizations map[string]types.Kustomization
	Documents      map[string][][]byte
}

// Split returns nil if the root uses a feature that shards could get wrong, or if they would overlap too much to pay.
func Split(root *Folder, size int) []Shard {
	g, ok := newGraph(root)
	if !ok {
		return nil
	}
	budget := 2 * len(g.loaded)
	for _, n := range g.seeds {
		budget += 2 * n.cost
	}
	var shards []Shard
	covered := nodeSet{}
	for seeds := g.seeds; len(seeds) > 0; {
		s := nodeSet{}
		followed := map[string]bool{}
		// What every shard needs must not crowd out the rest.
		shared := g.grow(s, followed, g.reached[root])
		cost := 0
		for ; len(seeds) > 0 && (cost < max(size, 2*shared) || covered[seeds[0]]); seeds = seeds[1:] {
			if !covered[seeds[0]] {
				cost += g.grow(s, followed, seeds[0])
			}
		}
		for n := range s {
			covered[n] = true
		}
		shards = append(shards, g.shard(s))
		budget -= shared + cost
		if budget < 0 {
			return nil
		}
	}
	return shards
}

// grow adds a node to a shard with all that it depends on, and returns what that costs.
func (g *graph) grow(s nodeSet, followed map[string]bool, seed *node) (cost int) {
	for pending := []*node{seed}; len(pending) > 0; {
		n := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if s[n] {
			continue
		}
		s[n] = true
		cost += n.cost
		pending = append(pending, n.needs...)
		for _, name := range slices.Concat(n.names, n.mentions) {
			if len(g.named[name]) > 0 && !followed[name] {
				followed[name] = true
				pending = append(pending, g.named[name]...)
			}
		}
	}
	return cost
}

// shard returns what the manifests and the kustomizations hold, given a set of nodes.
func (g *graph) shard(s nodeSet) Shard {
	var documents []*node
	kept := map[slot]bool{}
	for n := range s {
		if n.document != nil {
			documents = append(documents, n)
		}
		if n.slot != nil {
			kept[*n.slot] = true
		}
	}
	result := Shard{Kustomizations: map[string]types.Kustomization{}, Documents: map[string][][]byte{}}
	for n := range s {
		if n.folder != nil {
			result.Kustomizations[n.folder.Path] = g.prune(n.folder, s, kept)
		}
		if n.file != "" {
			result.Documents[n.file] = nil
		}
	}
	slices.SortFunc(documents, func(a, b *node) int { return a.document.index - b.document.index })
	for _, n := range documents {
		file := n.document.file
		result.Documents[file.Path] = append(result.Documents[file.Path], file.Documents[n.document.index])
	}
	return result
}

// prune returns a kustomization without the entries that a shard lacks.
//
//nolint:staticcheck // Deprecated fields are still in use.
func (g *graph) prune(f *Folder, s nodeSet, kept map[slot]bool) types.Kustomization {
	in := func(field string) func(int) bool {
		return func(i int) bool { return kept[slot{f, field, i}] || !g.optional[slot{f, field, i}] }
	}
	k := *f.Kustomization
	k.Resources = filter(k.Resources, func(i int) bool { return s[g.nodeOf(f.Resources[i])] })
	k.ConfigMapGenerator = filter(k.ConfigMapGenerator, in("configMapGenerator"))
	k.SecretGenerator = filter(k.SecretGenerator, in("secretGenerator"))
	k.Replicas = filter(k.Replicas, in("replicas"))
	k.Patches = filter(k.Patches, in("patches"))
	k.PatchesJson6902 = filter(k.PatchesJson6902, in("patchesJson6902"))
	k.PatchesStrategicMerge = filter(k.PatchesStrategicMerge, in("patchesStrategicMerge"))
	k.Replacements = filter(k.Replacements, in("replacements"))
	return k
}

func filter[T any](list []T, keep func(index int) bool) []T {
	var kept []T
	for i, item := range list {
		if keep(i) {
			kept = append(kept, item)
		}
	}
	return kept
}
