package kustomize

import (
	"bytes"
	"cmp"
	"slices"
)

// kustomize compares every object with every other, several times over. But one object only affects
// another that mentions its name. So a large root is built in shards, each a slice of the objects with
// all that they mention, by the parts of the kustomizations that concern them. docs/performance.md has the argument.
const (
	shardFrom = 80
	shardSize = 30
)

// A shard is a set of parts that builds on its own.
type shard map[*part]bool

// buildInShards reports false if the root uses a feature that shards could get wrong, or fails in any way.
// The caller then builds it whole.
func buildInShards(l *layout, uses []use, files disk, size int) ([]output, bool) {
	v, ok := newSurvey(l, uses)
	if !ok {
		return nil, false
	}
	shards := v.shards(size)
	if len(shards) < 2 {
		return nil, false
	}
	var outputs []output
	seen := map[head][]byte{}
	for _, s := range shards {
		files.shard = v.files(s)
		built, err := run(l, files)
		if err != nil {
			return nil, false
		}
		for _, o := range built {
			earlier, found := seen[o.head]
			if found && !bytes.Equal(earlier, o.json) {
				return nil, false
			}
			if !found {
				outputs = append(outputs, o)
				seen[o.head] = o.json
			}
		}
	}
	if keepsOrder(l.root.k.SortOptions) {
		v.restoreOrder(outputs)
	}
	return outputs, true
}

// shards returns nil if they would overlap too much to pay.
func (v *survey) shards(size int) []shard {
	budget := 2 * len(v.loaded)
	for _, p := range v.seeds {
		budget += 2 * p.cost
	}
	var shards []shard
	covered := shard{}
	for seeds := v.seeds; len(seeds) > 0; {
		s := shard{}
		followed := map[string]bool{}
		// What every shard needs must not crowd out the rest.
		shared := v.grow(s, followed, v.reached[v.layout.root])
		cost := 0
		for ; len(seeds) > 0 && (cost < max(size, 2*shared) || covered[seeds[0]]); seeds = seeds[1:] {
			if !covered[seeds[0]] {
				cost += v.grow(s, followed, seeds[0])
			}
		}
		for p := range s {
			covered[p] = true
		}
		shards = append(shards, s)
		budget -= shared + cost
		if budget < 0 {
			return nil
		}
	}
	return shards
}

// grow adds a part to a shard with all that it depends on, and returns what that costs.
func (v *survey) grow(s shard, followed map[string]bool, seed *part) (cost int) {
	for pending := []*part{seed}; len(pending) > 0; {
		p := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if s[p] {
			continue
		}
		s[p] = true
		cost += p.cost
		pending = append(pending, p.needs...)
		for _, name := range slices.Concat(p.names, p.mentions) {
			if len(v.named[name]) > 0 && !followed[name] {
				followed[name] = true
				pending = append(pending, v.named[name]...)
			}
		}
	}
	return cost
}

// files returns what the manifests and the kustomizations hold in a shard.
func (v *survey) files(s shard) map[place][]byte {
	var documents []*document
	kept := map[slot]bool{}
	for p := range s {
		if p.document != nil {
			documents = append(documents, p.document)
		}
		if p.slot != nil {
			kept[*p.slot] = true
		}
	}
	files := map[place][]byte{}
	for p := range s {
		if p.folder != nil {
			files[p.folder.path] = v.prune(p.folder, s, kept)
		}
		if p.file != nil {
			files[p.file.path] = nil
		}
	}
	slices.SortFunc(documents, func(a, b *document) int { return a.start - b.start })
	for _, d := range documents {
		if len(files[d.file.path]) > 0 {
			files[d.file.path] = append(files[d.file.path], "---\n"...)
		}
		files[d.file.path] = append(files[d.file.path], d.text()...)
	}
	return files
}

// prune returns a kustomization without the entries that a shard lacks.
//
//nolint:staticcheck // Deprecated fields are still in use.
func (v *survey) prune(f *folder, s shard, kept map[slot]bool) []byte {
	in := func(field string) func(int) bool {
		return func(i int) bool { return kept[slot{f, field, i}] || !v.optional[slot{f, field, i}] }
	}
	k := *f.k
	k.Resources = filter(k.Resources, func(i int) bool { return s[v.listed[f.resources[i]]] })
	k.ConfigMapGenerator = filter(k.ConfigMapGenerator, in("configMapGenerator"))
	k.SecretGenerator = filter(k.SecretGenerator, in("secretGenerator"))
	k.Replicas = filter(k.Replicas, in("replicas"))
	k.Patches = filter(k.Patches, in("patches"))
	k.PatchesJson6902 = filter(k.PatchesJson6902, in("patchesJson6902"))
	k.PatchesStrategicMerge = filter(k.PatchesStrategicMerge, in("patchesStrategicMerge"))
	k.Replacements = filter(k.Replacements, in("replacements"))
	return marshal(k)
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

// restoreOrder puts objects in the order of their documents, with generated ones last.
func (v *survey) restoreOrder(outputs []output) {
	positions := map[int]int{}
	for i, p := range v.seeds {
		if p.document != nil && p.document.mark > 0 {
			positions[p.document.mark] = i + 1
		}
	}
	last := len(v.seeds) + 1
	slices.SortStableFunc(outputs, func(a, b output) int { return cmp.Or(positions[a.mark], last) - cmp.Or(positions[b.mark], last) })
}
