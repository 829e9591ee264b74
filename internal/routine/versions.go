package routine

import (
	"slices"
	"strings"
)

// Versions are those that a change replaces. The zero value has none.
type Versions struct {
	// texts are the ways in which each may be quoted, and names those of objects that are renamed for one.
	texts, names []change
	bumped       bool
}

// With returns the versions with those of some bumps.
func (v Versions) With(bumps ...Bump) Versions {
	v.texts = slices.Clone(v.texts)
	for _, bump := range bumps {
		v.bumped = true
		from, to := spellings(bump.From), spellings(bump.To)
		for i := range from {
			text := change{from[i], to[i]}
			if text.from != text.to && text.from != "" && text.to != "" && !slices.Contains(v.texts, text) {
				v.texts = append(v.texts, text)
			}
		}
	}
	return v
}

// WithName returns the versions with an object whose name follows from them, so that references to it do too.
func (v Versions) WithName(from, to string) Versions {
	v.names = append(slices.Clip(v.names), change{from, to})
	return v
}

// Any reports whether a version changes at all.
func (v Versions) Any() bool { return v.bumped }

// spellings returns a version whole, as a tag, as in a label, without its variant or build, and as a digest.
func spellings(version string) [5]string {
	version = strings.TrimPrefix(version, "v")
	tag, _, _ := strings.Cut(version, "@")
	_, digest, _ := strings.Cut(version, ":")
	release := tag
	if end := strings.IndexAny(tag, "-+_"); end >= 0 {
		release = tag[:end]
	}
	return [...]string{version, tag, strings.ReplaceAll(tag, "+", "_"), release, digest}
}

// replaced reports whether a text differs only in having new versions in the place of old ones.
// isNear means that the text's target has a bump, or that its key names a version.
func (v Versions) replaced(value change, isNear bool) bool {
	// A number as short as 2 may as well be one of replicas or of seconds, and one such as 1.2 a factor.
	const shortestNumber, shortestElsewhere = 4, 5
	distinct := slices.DeleteFunc(slices.Clone(v.texts), func(text change) bool {
		isCount := len(text.from) < shortestNumber && !strings.Contains(text.from, ".")
		isChance := len(text.from) < shortestElsewhere && !isNear
		return isCount || isChance || !strings.ContainsAny(text.from, digits)
	})
	return differsOnlyIn(value, distinct)
}

// Renames reports whether a name differs only in a version, whose dots may be dashes or left out.
func (v Versions) Renames(from, to string) bool {
	texts := slices.Clone(v.texts)
	for _, text := range v.texts {
		for _, dot := range []string{"-", ""} {
			texts = append(texts, change{strings.ReplaceAll(text.from, ".", dot), strings.ReplaceAll(text.to, ".", dot)})
		}
	}
	return differsOnlyIn(change{from, to}, texts)
}

func differsOnlyIn(value change, texts []change) bool {
	from, to := value.from, value.to
	var inNumber bool
	for from != "" && to != "" {
		var longest change
		for _, text := range texts {
			if !inNumber && len(text.from) > len(longest.from) && startsWith(from, text.from) && startsWith(to, text.to) {
				longest = text
			}
		}
		if longest.from == "" {
			if from[0] != to[0] {
				return false
			}
			longest = change{from[:1], to[:1]}
		}
		last := longest.from[len(longest.from)-1]
		inNumber = isDigit(last) || inNumber && last == '.'
		from, to = from[len(longest.from):], to[len(longest.to):]
	}
	return from == to
}

// startsWith reports whether a text starts with a version, and not with a longer one.
func startsWith(text, version string) bool {
	rest, found := strings.CutPrefix(text, version)
	rest = strings.TrimPrefix(rest, ".")
	return found && (rest == "" || !isDigit(rest[0]))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
