package helm

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/render/worker"
)

// maxProbes bounds the renders that are spent on one side's unused values.
const maxProbes = 16

// A change is a release before and after. Base is nil for a new one.
type change struct {
	Base *Job
	Head Job
}

// unusedValues renders only for keys that the chart's text does not account for.
func unusedValues(parent *worker.Parent, c change) []string {
	head := newProbe(parent, c.Head)
	if head == nil {
		return nil
	}
	var base *probe
	if c.Base != nil {
		base = newProbe(parent, *c.Base)
		if base == nil {
			return nil
		}
	}
	var unused []deployer.ValuePath
	for _, at := range head.suspects(base) {
		if slices.ContainsFunc(unused, func(found deployer.ValuePath) bool { return hasPrefix(at, found) }) {
			continue
		}
		key, isUnused := head.unusedKey(at)
		if isUnused && (head.edited(base, at) || base.effect(at, base.values) == someEffect) {
			unused = append(unused, key)
		}
	}
	var keys []string
	for _, at := range unused {
		keys = append(keys, keyOf(at))
	}
	slices.Sort(keys)
	return keys
}

// A probe finds out which of a release's values have an effect.
type probe struct {
	*release
	// values has no unknown ones, defaults are those of the chart and its dependencies, and all is both.
	values, defaults, all map[string]any
	// text is all that can name a value, and words are the words in it.
	text  string
	words sets.Set[string]

	baseline map[string]string
	renders  int
}

var word = regexp.MustCompile(`[\w-]+`)

// newProbe returns nil for a release of which nothing can be told.
func newProbe(parent *worker.Parent, job Job) *probe {
	r, failure := loadChart(parent, job)
	if failure != nil || r.loadValues() != nil || job.Chart.MoreValues != "" {
		return nil
	}
	p := &probe{release: r, values: r.fillUnknown(firstGuess)}
	enabled, all, failure := r.enable(p.values)
	if failure != nil {
		return nil
	}
	defaults, err := util.MergeValues(enabled, nil)
	if err != nil {
		return nil
	}
	p.all = all
	p.defaults = defaults
	var text strings.Builder
	for _, c := range withDependencies(r.chart) {
		for _, file := range c.Templates {
			text.Write(file.Data)
		}
		for _, dependency := range c.Metadata.Dependencies {
			names := slices.Concat([]string{dependency.Name, dependency.Alias}, strings.Split(dependency.Condition, ","))
			text.WriteString(" .Values." + strings.Join(names, " .Values.") + " .Values.tags .Values.global ")
		}
	}
	// Values may be templates too.
	ReplaceValues(all, func(_ deployer.ValuePath, value any) any {
		if template, _ := value.(string); strings.Contains(template, "{{") {
			text.WriteString(" " + template + " ")
		}
		return nil
	})
	p.text = text.String()
	p.words = sets.New(word.FindAllString(p.text, -1)...)
	return p
}

// known reports whether the chart shows that it reads a key: a template spells it out, or its defaults
// have it and a template has its name.
func (p *probe) known(at deployer.ValuePath) bool {
	if !p.words.Has(at[len(at)-1]) {
		return false
	}
	if _, isDefault := ValueAt(p.defaults, at); isDefault {
		return true
	}
	return strings.Contains(p.text, ".Values."+strings.Join(at, "."))
}

// familiarity counts the signs that the chart reads a key or those above it.
func (p *probe) familiarity(at deployer.ValuePath) int {
	count := 0
	for i, key := range at {
		if p.words.Has(key) {
			count++
		}
		if p.known(at[:i+1]) {
			count++
		}
	}
	return count
}

func (p *probe) edited(base *probe, at deployer.ValuePath) bool {
	if base == nil {
		return true
	}
	before, found := ValueAt(base.release.values, at)
	after, _ := ValueAt(p.release.values, at)
	return !found || !reflect.DeepEqual(before, after)
}

// suspects returns the keys that are worth a render, with the likeliest first. A list counts as one value.
func (p *probe) suspects(base *probe) []deployer.ValuePath {
	var suspects []deployer.ValuePath
	for _, at := range keysOf(p.values, nil) {
		affected := p.edited(base, at) || p.familiarity(at) < base.familiarity(at)
		if affected && !p.known(at) && !anyAtOrBelow(p.secrets, at) {
			suspects = append(suspects, at)
		}
	}
	slices.SortStableFunc(suspects, func(a, b deployer.ValuePath) int {
		return min(p.familiarity(a[len(a)-1:]), 1) - min(p.familiarity(b[len(b)-1:]), 1)
	})
	return suspects
}

// keysOf leaves out null and empty values, which are often there to undo a default.
func keysOf(values map[string]any, prefix deployer.ValuePath) []deployer.ValuePath {
	var keys []deployer.ValuePath
	for _, key := range slices.Sorted(maps.Keys(values)) {
		at := append(slices.Clip(prefix), key)
		switch value := values[key].(type) {
		case nil:
		case map[string]any:
			keys = append(keys, keysOf(value, at)...)
		case []any:
			if len(value) > 0 {
				keys = append(keys, at)
			}
		default:
			keys = append(keys, at)
		}
	}
	return keys
}

// unusedKey returns the highest key above a value that has no effect. It overlooks the settings of a
// feature that is turned off, which the chart would read otherwise.
func (p *probe) unusedKey(at deployer.ValuePath) (deployer.ValuePath, bool) {
	if p.isWritten(at) || p.effect(at, p.values) != noEffect {
		return nil, false
	}
	for len(at) > 1 {
		above := at[:len(at)-1]
		enabled, _ := ValueAt(p.all, append(slices.Clip(above), "enabled"))
		if enabled == false && p.words.Has(at[len(at)-1]) && p.known(at[:1]) {
			return nil, false
		}
		switch effect := p.effect(above, p.all); {
		case effect == someEffect:
			return at, true
		case effect == unknownEffect || p.known(above):
			return nil, false
		}
		at = above
	}
	return at, true
}

// isWritten reports whether a value shows in the output, which spares a render for most image tags.
func (p *probe) isWritten(at deployer.ValuePath) bool {
	const shortest = 5
	value, _ := ValueAt(p.values, at)
	text, _ := value.(string)
	if len(text) < shortest || !p.hasBaseline() {
		return false
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(p.baseline)), func(written string) bool { return strings.Contains(written, text) })
}

func (p *probe) hasBaseline() bool {
	if p.renders == 0 {
		p.renders++
		out, _ := p.execute(p.values, run{})
		p.baseline = out.texts
	}
	return p.baseline != nil
}

type effect int

const (
	unknownEffect effect = iota
	noEffect
	someEffect
)

// effect tells whether the output changes when all that from has below a key is altered, or is left out.
func (p *probe) effect(at deployer.ValuePath, from map[string]any) effect {
	value, _ := ValueAt(from, at)
	altered := replaceBelow(value, nil, alter)
	for _, key := range slices.Backward(at) {
		altered = map[string]any{key: altered}
	}
	without := ReplaceValues(p.values, func(_ deployer.ValuePath, value any) any { return value })
	above, _ := ValueAt(without, at[:len(at)-1])
	siblings, _ := above.(map[string]any)
	delete(siblings, at[len(at)-1])
	for _, values := range []map[string]any{loader.MergeMaps(p.values, altered.(map[string]any)), without} {
		if !p.hasBaseline() || p.renders >= maxProbes {
			return unknownEffect
		}
		p.renders++
		out, failure := p.execute(values, run{})
		if failure != nil || !maps.Equal(out.texts, p.baseline) {
			return someEffect
		}
	}
	return noEffect
}

func alter(_ deployer.ValuePath, value any) any {
	switch value := value.(type) {
	case bool:
		return !value
	case float64:
		return value + 1
	case int64:
		return value + 1
	case string:
		return "1" + value
	}
	return value
}
