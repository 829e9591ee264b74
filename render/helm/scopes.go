package helm

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/org/diffbot/internal/deployer"
)

// A scope is a chart or a subchart, whose templates see the values below prefix as .Values.
type scope struct {
	prefix deployer.ValuePath
	// text is all that can name one of those values.
	text string
	// references are what follows each ".Values." in the text, up to its end.
	references []string
}

func newScope(prefix deployer.ValuePath, text string) scope {
	s := scope{prefix: prefix, text: text}
	for {
		_, after, found := strings.Cut(text, ".Values")
		if !found {
			return s
		}
		if reference, hasKey := strings.CutPrefix(after, "."); hasKey {
			s.references = append(s.references, reference)
		}
		text = after
	}
}

// scopesOf returns the scope of a chart, and then those of its subcharts. values are all that the chart sees.
func scopesOf(c *chart.Chart, prefix deployer.ValuePath, values map[string]any) []scope {
	var text strings.Builder
	text.WriteString(ownTemplates(c))
	var below []scope
	own := maps.Clone(values)
	for _, sub := range c.Dependencies() {
		if !isLibrary(sub) {
			subValues, _ := values[sub.Name()].(map[string]any)
			below = append(below, scopesOf(sub, append(slices.Clip(prefix), sub.Name()), subValues)...)
			delete(own, sub.Name())
		}
	}
	// Values may be templates too.
	ReplaceValues(own, func(_ deployer.ValuePath, value any) any {
		if template, _ := value.(string); strings.Contains(template, "{{") {
			text.WriteString(template + "\n")
		}
		return nil
	})
	return append([]scope{newScope(prefix, text.String())}, below...)
}

// ownTemplates returns the templates that run with a chart's values: its own, and those of its libraries.
func ownTemplates(c *chart.Chart) string {
	var text strings.Builder
	for _, file := range c.Templates {
		text.Write(file.Data)
		text.WriteByte('\n')
	}
	for _, sub := range c.Dependencies() {
		if isLibrary(sub) {
			text.WriteString(ownTemplates(sub))
		}
	}
	return text.String()
}

// isLibrary also holds for a chart that has only named templates, whatever its type.
func isLibrary(c *chart.Chart) bool {
	writes := func(file *common.File) bool { return !isPartial(file) }
	onlyNamed := len(c.Templates) > 0 && len(c.Dependencies()) == 0 && !slices.ContainsFunc(c.Templates, writes)
	return c.Metadata.Type == "library" || onlyNamed
}

// spells reports whether the scope names a value by its whole path.
func (s scope) spells(at deployer.ValuePath) bool {
	if len(at) <= len(s.prefix) || !hasPrefix(at, s.prefix) {
		return false
	}
	keys := strings.Join(at[len(s.prefix):], ".")
	return slices.ContainsFunc(s.references, func(reference string) bool { return strings.HasPrefix(reference, keys) })
}

// dependencyKeys spells the values that Helm itself reads for the dependencies of a chart.
func dependencyKeys(c *chart.Chart) string {
	var text strings.Builder
	for _, dependency := range c.Metadata.Dependencies {
		names := slices.Concat([]string{dependency.Name, dependency.Alias}, strings.Split(dependency.Condition, ","))
		text.WriteString(" .Values." + strings.Join(names, " .Values.") + " .Values.tags .Values.global\n")
	}
	return text.String()
}

// adoptSubchartValues moves what a chart of the repository sets for its subcharts from its defaults to the
// release's values, so that those keys are probed too. It returns them.
func adoptSubchartValues(r *release) map[string]any {
	if !r.InRepository || len(r.chart.Dependencies()) == 0 {
		return nil
	}
	adopted, kept := map[string]any{}, map[string]any{}
	for key, value := range r.chart.Values {
		if isSubchartKey(r.chart, key) || isStrayKey(r.chart, key) {
			adopted[key] = value
		} else {
			kept[key] = value
		}
	}
	adopted, empty := splitEmpty(adopted)
	r.chart.Values = loader.MergeMaps(kept, empty)
	r.values = loader.MergeMaps(adopted, r.values)
	return adopted
}

// isSubchartKey leaves out a subchart that values are imported from, which happens only among defaults.
func isSubchartKey(c *chart.Chart, key string) bool {
	for _, dependency := range c.Metadata.Dependencies {
		if dependency.Alias == key || dependency.Alias == "" && dependency.Name == key {
			return len(dependency.ImportValues) == 0
		}
	}
	return slices.ContainsFunc(c.Dependencies(), func(sub *chart.Chart) bool { return sub.Name() == key })
}

// isStrayKey reports whether a top-level key of a chart's values is one that a subchart has, and that the chart
// itself has no use for: no template names it, and it holds no YAML anchor.
func isStrayKey(c *chart.Chart, key string) bool {
	hasKey := func(sub *chart.Chart) bool {
		_, found := sub.Values[key]
		return found
	}
	if !slices.ContainsFunc(withDependencies(c)[1:], hasKey) || strings.Contains(ownTemplates(c)+dependencyKeys(c), key) {
		return false
	}
	name := regexp.QuoteMeta(key)
	reused := regexp.MustCompile(`(?m)\.Values\.` + name + `\b|^` + name + `:(?:.*\n(?: |\r?$))*.*[ {\[]&\w`)
	return !slices.ContainsFunc(c.Raw, func(file *common.File) bool { return file.Name == "values.yaml" && reused.Match(file.Data) })
}

// splitEmpty sets the nulls and empty maps apart, since Helm treats them otherwise among defaults.
func splitEmpty(values map[string]any) (set, empty map[string]any) {
	set, empty = map[string]any{}, map[string]any{}
	for key, value := range values {
		below, isMap := value.(map[string]any)
		switch {
		case value == nil || isMap && len(below) == 0:
			empty[key] = value
		case isMap:
			setBelow, emptyBelow := splitEmpty(below)
			if len(setBelow) > 0 {
				set[key] = setBelow
			}
			if len(emptyBelow) > 0 {
				empty[key] = emptyBelow
			}
		default:
			set[key] = value
		}
	}
	return set, empty
}
