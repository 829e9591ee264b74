package kustomize

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/org/diffbot/render/shard"
)

// buildInShards reports false if the root uses a feature that shards could get wrong, or fails in any way.
// The caller then builds it whole.
func buildInShards(l *layout, files disk, size int) ([]output, bool) {
	shards := shard.Split(describe(l, l.root, map[*folder]*shard.Folder{}), size)
	if len(shards) < 2 {
		return nil, false
	}
	var outputs []output
	seen := map[head][]byte{}
	for _, s := range shards {
		files.shard = map[string][]byte{}
		for name, k := range s.Kustomizations {
			files.shard[name] = marshal(k)
		}
		for name, documents := range s.Documents {
			files.shard[name] = bytes.Join(documents, []byte("---\n"))
		}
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
		restoreOrder(l, outputs)
	}
	return outputs, true
}

// describe returns a folder as package shard takes it, or nil if a shard could not stand in for its files.
func describe(l *layout, f *folder, known map[*folder]*shard.Folder) *shard.Folder {
	if f == nil || l.files[f.path] != nil {
		return nil
	}
	if known[f] != nil {
		return known[f]
	}
	described := &shard.Folder{Path: f.path.virtual(), Kustomization: f.k, Settings: map[string][]byte{}}
	known[f] = described
	for _, e := range f.resources {
		described.Resources = append(described.Resources, shard.Resource{Folder: describe(l, e.folder, known), File: describeFile(e.file)})
	}
	for _, e := range f.components {
		described.Components = append(described.Components, describe(l, e.folder, known))
	}
	for _, name := range slices.Concat(Patches(f.k), Settings(f.k)) {
		if Inline(name) {
			continue
		}
		if at, _, err := l.follow(f.path.dir(), name); err == nil && l.files[at] != nil {
			described.Settings[name] = l.files[at].text
		}
	}
	return described
}

// describeFile returns nil for a file that has a list, or that is more than a resource.
func describeFile(f *file) *shard.File {
	if f == nil || f.roles != asResource {
		return nil
	}
	described := &shard.File{Path: f.path.virtual()}
	for _, d := range f.documents {
		if d.isList {
			return nil
		}
		described.Documents = append(described.Documents, d.text())
	}
	return described
}

// restoreOrder puts objects in the order of their documents, with generated ones last.
func restoreOrder(l *layout, outputs []output) {
	positions := map[int]int{}
	var visit func(entries []entry)
	visit = func(entries []entry) {
		for _, e := range entries {
			if e.file == nil {
				visit(slices.Concat(e.folder.resources, e.folder.components))
				continue
			}
			for _, d := range e.file.documents {
				if d.mark > 0 && positions[d.mark] == 0 {
					positions[d.mark] = len(positions) + 1
				}
			}
		}
	}
	visit([]entry{{folder: l.root}})
	last := len(positions) + 1
	slices.SortStableFunc(outputs, func(a, b output) int { return cmp.Or(positions[a.mark], last) - cmp.Or(positions[b.mark], last) })
}
