package build

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/manifest"
)

// kustomize compares every object with every other, several times over. But one object only affects
// another that mentions its name. So a large root is built in shards, each a slice of the objects
// with all that they mention, by the same kustomizations. docs/performance.md has the argument.
const (
	shardFrom = 120
	shardSize = 40
)

// buildInShards reports false if the root is small, uses a feature that shards could get wrong,
// or fails in any way. The caller then builds it whole.
func (s *session) buildInShards() ([][]byte, bool) {
	survey, ok := s.survey()
	if !ok {
		return nil, false
	}
	shards := survey.shards()
	if shards == nil {
		return nil, false
	}
	defer func() { s.shard = nil }()
	schemaUsed = true
	var objects [][]byte
	seen := map[string][]byte{}
	for _, members := range shards {
		s.shard = survey.files(members)
		built, err := s.runKustomize()
		if err != nil {
			return nil, false
		}
		for _, encoded := range built {
			id := identity(encoded)
			if earlier, found := seen[id]; !found {
				objects, seen[id] = append(objects, encoded), encoded
			} else if !bytes.Equal(earlier, encoded) {
				return nil, false
			}
		}
	}
	return objects, true
}

func identity(encoded []byte) string {
	var head struct {
		APIVersion, Kind string
		Metadata         struct{ Namespace, Name string }
	}
	// A field of the wrong type stays empty, which at worst sends the build the slow way.
	_ = json.Unmarshal(encoded, &head)
	id := manifest.ID{GroupKind: schema.GroupKind{Kind: head.Kind}, Namespace: head.Metadata.Namespace, Name: head.Metadata.Name}
	return head.APIVersion + " " + id.String()
}

// shards returns the documents of each shard by index, or nil if sharding would not pay.
func (v *survey) shards() [][]int {
	named := map[string][]int{}
	var pinned []int
	for i, d := range v.documents {
		name := v.stem(d.name)
		named[name] = append(named[name], i)
		if bytes.Contains(v.mentions, []byte(name)) {
			pinned = append(pinned, i)
		}
	}
	// Each shard loads every kustomization again.
	size := max(shardSize, 4*v.kustomizations)
	var shards [][]int
	cost := 0
	for start := 0; start < len(v.documents); start += size {
		members, followed := map[int]bool{}, map[string]bool{}
		pending := slices.Clone(pinned)
		for i := start; i < min(start+size, len(v.documents)); i++ {
			pending = append(pending, i)
		}
		for len(pending) > 0 {
			i := pending[0]
			if pending = pending[1:]; members[i] {
				continue
			}
			members[i] = true
			for _, text := range v.documents[i].texts {
				if name := v.stem(text); !followed[name] {
					pending, followed[name] = append(pending, named[name]...), true
				}
			}
		}
		shards, cost = append(shards, slices.Sorted(maps.Keys(members))), cost+len(members)
		if cost > 2*len(v.documents) {
			return nil
		}
	}
	if len(shards) < 2 {
		return nil
	}
	return shards
}

// stem takes every declared prefix and suffix off a name, so that all its stages count as one.
func (v *survey) stem(name string) string {
	for {
		before := name
		for _, prefix := range v.prefixes {
			name = strings.TrimPrefix(name, prefix)
		}
		for _, suffix := range v.suffixes {
			name = strings.TrimSuffix(name, suffix)
		}
		if name == before {
			return name
		}
	}
}

// files returns what each manifest holds in a shard.
func (v *survey) files(members []int) map[place][]byte {
	files := make(map[place][]byte, len(v.manifests))
	for _, file := range v.manifests {
		files[file] = nil
	}
	for _, i := range members {
		d := v.documents[i]
		if len(files[d.file]) > 0 {
			files[d.file] = append(files[d.file], "---\n"...)
		}
		files[d.file] = append(files[d.file], d.text...)
	}
	return files
}
