package graph

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/source/tree"
)

// composedNames is what an app's build may put in a name that stands in none of its files.
type composedNames struct {
	// texts are its patches, and its words with the variables filled in. A star stands for an unknown part.
	texts              []string
	prefixes, suffixes []string
	// anything means that a replacement writes a part of a name.
	anything bool
}

// MayName reports whether an app's build may hold one of some names. Only its "no" is certain.
func (a *App) MayName(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		inSettings := name == a.Namespace || a.RendersChart() && files.HasName([]byte(a.Settings), name)
		return inSettings || isWrittenIn(a, name) || mayCompose(a, name)
	})
}

func isWrittenIn(a *App, name string) bool {
	mentioning := a.Revision.Mentioning(name)
	for file := range a.Inputs.Files {
		// A folder is among the files too, and only a tree is read as a whole.
		if mentioning[file] && (a.Inputs.Trees[file] || !tree.IsDir(a.Revision.FS, file)) {
			return true
		}
	}
	return false
}

// mayCompose reports whether a variable, a patch, a prefix or a suffix could make a name.
func mayCompose(a *App, name string) bool {
	composed := a.composed()
	inTexts := func(name string) bool {
		return slices.ContainsFunc(composed.texts, func(text string) bool {
			matches, _ := path.Match(text, name)
			return matches || files.HasName([]byte(text), name)
		})
	}
	if composed.anything || inTexts(name) {
		return true
	}
	stems := withoutAffixes(withoutAffixes([]string{name}, composed.prefixes, strings.CutPrefix), composed.suffixes, strings.CutSuffix)
	return slices.ContainsFunc(stems[1:], func(stem string) bool { return isWrittenIn(a, stem) || inTexts(stem) })
}

// withoutAffixes appends what is left of some names once any number of affixes are cut off.
func withoutAffixes(names, affixes []string, cut func(name, affix string) (string, bool)) []string {
	for i := 0; i < len(names); i++ {
		for _, affix := range affixes {
			if stem, found := cut(names[i], affix); found && !slices.Contains(names, stem) {
				names = append(names, stem)
			}
		}
	}
	return names
}

func composedNamesOf(a *App) composedNames {
	var composed composedNames
	add := func(dir string, k *types.Kustomization) {
		composed.prefixes = append(composed.prefixes, k.NamePrefix)
		composed.suffixes = append(composed.suffixes, k.NameSuffix)
		for _, replacement := range k.Replacements {
			composed.anything = composed.anything || mayWriteNamePart(a.Revision, dir, replacement)
		}
	}
	for dir := range a.Inputs.Folders {
		if k := a.Revision.Kustomization(dir); k != nil {
			add(dir, k)
		}
	}
	for _, source := range a.Sources {
		add(source.Path, &source.Kustomize.Overlay)
		for _, patch := range source.Kustomize.Overlay.Patches {
			composed.texts = append(composed.texts, patch.Patch)
			composed.texts = append(composed.texts, filledWords([]byte(patch.Patch), source.Substitution)...)
		}
		for file := range a.Inputs.Files {
			if source.Substitution != nil {
				composed.texts = append(composed.texts, filledWords(a.Revision.Summary(file).Text, source.Substitution)...)
			}
		}
	}
	composed.texts = sets.List(sets.New(composed.texts...))
	return composed
}

// mayWriteNamePart looks for a delimiter, without which a replacement copies a whole value that stands elsewhere.
func mayWriteNamePart(r *files.Revision, dir string, replacement types.ReplacementField) bool {
	if replacement.Path != "" {
		return bytes.Contains(r.Summary(path.Join(dir, replacement.Path)).Text, []byte("delimiter"))
	}
	isName := func(field string) bool { return strings.HasSuffix(strings.ToLower(field), "name") }
	return slices.ContainsFunc(replacement.Targets, func(target *types.TargetSelector) bool {
		writesPart := target != nil && target.Options != nil && target.Options.Delimiter != ""
		return writesPart && slices.ContainsFunc(target.FieldPaths, isName)
	})
}

var (
	wordWithVariable = regexp.MustCompile(`(?:[\w.-]*\$\{[^}\n]*\})+[\w.-]*`)
	expression       = regexp.MustCompile(`\$\{(\w*)(:?[-=])?([^}]*)\}`)
)

// filledWords returns the words of a text that hold a variable, as a substitution leaves them.
func filledWords(text []byte, substitution *deployer.Substitution) []string {
	var words []string
	for line := range bytes.Lines(text) {
		if substitution == nil || !bytes.Contains(line, []byte("${")) {
			continue
		}
		for _, word := range wordWithVariable.FindAllString(string(line), -1) {
			words = append(words, expression.ReplaceAllStringFunc(word, func(written string) string {
				parts := expression.FindStringSubmatch(written)
				value, hasDefault, rest := substitution.Variables[parts[1]], parts[2] != "", parts[3]
				switch {
				case strings.Contains(rest, "${"), value != "" && !hasDefault && rest != "":
					return "*"
				case hasDefault:
					return cmp.Or(value, rest)
				}
				return value
			}))
		}
	}
	return words
}
