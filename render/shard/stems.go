package shard

import (
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
)

// stems takes every declared prefix and suffix off a name, so that all its stages count as one.
type stems struct {
	prefixes, suffixes []string
	known              map[string]string
}

// newStems reports false if one prefix or suffix holds another, which would make a stem ambiguous.
func newStems(root *Folder) (stems, bool) {
	s := stems{known: map[string]string{}}
	seen := map[*Folder]bool{nil: true}
	for pending := []*Folder{root}; len(pending) > 0; pending = pending[1:] {
		f := pending[0]
		if seen[f] {
			continue
		}
		seen[f] = true
		pending = append(pending, f.subfolders()...)
		if f.Kustomization.NamePrefix != "" && !slices.Contains(s.prefixes, f.Kustomization.NamePrefix) {
			s.prefixes = append(s.prefixes, f.Kustomization.NamePrefix)
		}
		if f.Kustomization.NameSuffix != "" && !slices.Contains(s.suffixes, f.Kustomization.NameSuffix) {
			s.suffixes = append(s.suffixes, f.Kustomization.NameSuffix)
		}
	}
	return s, !overlap(s.prefixes, strings.HasPrefix) && !overlap(s.suffixes, strings.HasSuffix)
}

func overlap(affixes []string, has func(s, affix string) bool) bool {
	return slices.ContainsFunc(affixes, func(a string) bool {
		return slices.ContainsFunc(affixes, func(b string) bool { return a != b && has(a, b) })
	})
}

func (s stems) of(name string) string {
	stem, found := s.known[name]
	if !found {
		stem = trimAll(name, s.prefixes, strings.TrimPrefix)
		for before := ""; stem != before; {
			before = stem
			stem = manifest.Stem(trimAll(stem, s.suffixes, strings.TrimSuffix))
		}
		s.known[name] = stem
	}
	return stem
}

func (s stems) all(names []string) []string {
	all := make([]string, len(names))
	for i, name := range names {
		all[i] = s.of(name)
	}
	return all
}

func trimAll(name string, affixes []string, trim func(s, affix string) string) string {
	for {
		before := name
		for _, affix := range affixes {
			name = trim(name, affix)
		}
		if name == before {
			return name
		}
	}
}

// runsIntoPrefix reports whether a stem and a suffix could together look like a prefix, as "a" and "-z" do like "a-".
func (s stems) runsIntoPrefix(stem string) bool {
	return len(s.suffixes) > 0 && slices.ContainsFunc(s.prefixes, func(prefix string) bool { return strings.HasPrefix(prefix, stem) })
}
