package kustomize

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
func newStems(l *layout) (stems, bool) {
	s := stems{known: map[string]string{}}
	for _, f := range l.folders {
		if f.k.NamePrefix != "" && !slices.Contains(s.prefixes, f.k.NamePrefix) {
			s.prefixes = append(s.prefixes, f.k.NamePrefix)
		}
		if f.k.NameSuffix != "" && !slices.Contains(s.suffixes, f.k.NameSuffix) {
			s.suffixes = append(s.suffixes, f.k.NameSuffix)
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
