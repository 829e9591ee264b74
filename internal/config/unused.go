package config

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Unused returns a sentence for each entry that matches nothing. Only some objects were built, so a rule
// also counts as used if the repository mentions what it names.
func (c Config) Unused(roots []string, built []*manifest.Object, mentioned func(word string) bool) []string {
	var sentences []string
	for _, target := range c.Targets {
		if !slices.ContainsFunc(roots, func(root string) bool { return matches(target.Path, root) }) {
			sentences = append(sentences, fmt.Sprintf("In %s, the path %q under targets matches no root.", FileName, target.Path))
		}
	}
	rules := map[string][]Rule{"ignore": c.Ignore, "mask": c.Mask}
	for _, key := range []string{"ignore", "mask"} {
		for i, rule := range rules[key] {
			if word := rule.unknownWord(built, mentioned); word != "" {
				sentences = append(sentences, fmt.Sprintf("In %s, rule %d under %s matches nothing: no manifest has %q.", FileName, i+1, key, word))
			}
		}
	}
	return sentences
}

// unknownWord returns what a rule names that is nowhere to be found, or "".
func (r Rule) unknownWord(built []*manifest.Object, mentioned func(string) bool) string {
	unknown := func(word string) bool { return word != "" && !strings.ContainsAny(word, "*?") && !mentioned(word) }
	selected := slices.DeleteFunc(slices.Clone(built), func(o *manifest.Object) bool { return !r.selects(manifest.IDOf(o)) })
	if len(selected) == 0 {
		isKind := func(o *manifest.Object) bool { return strings.EqualFold(o.GetKind(), r.Kind) }
		if unknown(r.Kind) && !isBuiltInKind(r.Kind) && !slices.ContainsFunc(built, isKind) {
			return r.Kind
		}
		if i := slices.IndexFunc([]string{r.Namespace, r.Name}, unknown); i >= 0 {
			return []string{r.Namespace, r.Name}[i]
		}
	}
	for _, selector := range r.Fields {
		path, err := field.Parse(selector)
		has := func(o *manifest.Object) bool { return len(path.Find(o.Object)) > 0 }
		isAbsent := err == nil && len(selected) > 0 && !slices.ContainsFunc(selected, has)
		if isAbsent && unknown(path.LastKey()) {
			return selector
		}
	}
	return ""
}

// isBuiltInKind spares a rule for objects that only charts produce.
func isBuiltInKind(kind string) bool {
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if strings.EqualFold(gvk.Kind, kind) {
			return true
		}
	}
	return false
}
