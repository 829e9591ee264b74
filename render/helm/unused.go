package helm

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/render/worker"
)

// maxProbes bounds the renders that one search for unused values spends on a side.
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
		if isBelowAny(at, unused) {
			continue
		}
		key, isUnused := head.unusedKey(at)
		if isUnused && (head.edited(base, at) || base.effect(at, base.values) == someEffect) {
			unused = append(unused, key)
		}
	}
	if base != nil {
		unused = append(unused, droppedKeys(head, base, unused)...)
	}
	var keys []string
	for _, at := range unused {
		key := keyOf(at)
		if meant := head.inSubchart(at); meant != nil {
			key += " (the subchart has " + keyOf(meant) + ")"
		}
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func isBelowAny(at deployer.ValuePath, keys []deployer.ValuePath) bool {
	return slices.ContainsFunc(keys, func(key deployer.ValuePath) bool { return hasPrefix(at, key) })
}

// A probe finds out which of a release's values have an effect.
type probe struct {
	*release
	// values has no unknown ones, defaults are those of the chart and its dependencies, and all is both.
	values, defaults, all map[string]any
	// adopted are those of the values that the chart itself sets for its subcharts.
	adopted map[string]any
	// scopes are those of the enabled charts, and words are the words in any chart's text.
	scopes []scope
	words  sets.Set[string]

	// baseline is the output with the values as they are. It is nil until rendered is set, and if that fails.
	baseline map[string]string
	rendered bool
	probes   int
}

// addWords adds each run of ASCII letters, digits, underscores and hyphens. A regular expression is too slow.
func addWords(words sets.Set[string], text string) {
	isSeparator := func(r rune) bool {
		isAlphanumeric := r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
		return !isAlphanumeric && r != '_' && r != '-'
	}
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		words.Insert(word)
	}
}

// newProbe returns nil for a release of which nothing can be told.
func newProbe(parent *worker.Parent, job Job) *probe {
	r, failure := loadChart(parent, job)
	if failure != nil || r.loadValues() != nil || job.Chart.MoreValues != "" {
		return nil
	}
	p := &probe{release: r, adopted: adoptSubchartValues(r)}
	p.values = r.fillUnknown(firstGuess)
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
	p.scopes = scopesOf(enabled, nil, all)
	p.scopes[0] = newScope(nil, p.scopes[0].text+dependencyKeys(r.chart))
	p.words = sets.New[string]()
	for _, s := range p.scopes {
		addWords(p.words, s.text)
	}
	// A subchart that is off has no scope, and its settings are no mistake.
	for _, c := range withDependencies(r.chart) {
		addWords(p.words, dependencyKeys(c))
		isEnabled := func(other *chart.Chart) bool {
			return len(c.Templates) == 0 || slices.Contains(other.Templates, c.Templates[0])
		}
		if !slices.ContainsFunc(withDependencies(enabled), isEnabled) {
			addWords(p.words, ownTemplates(c))
		}
	}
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
	return p.isSpelled(at)
}

// isSpelled reports whether a template that sees a value names it by its whole path. All of them see the globals.
func (p *probe) isSpelled(at deployer.ValuePath) bool {
	return slices.ContainsFunc(p.scopes, func(s scope) bool {
		return s.spells(at) || at[0] == "global" && s.spells(slices.Concat(s.prefix, at))
	})
}

// inSubchart returns the key of a subchart that has the same path there as one outside it, or nil.
func (p *probe) inSubchart(at deployer.ValuePath) deployer.ValuePath {
	for _, s := range p.scopes[1:] {
		meant := slices.Concat(s.prefix, at)
		if _, found := ValueAt(p.defaults, meant); found && at[0] != "global" {
			return meant
		}
	}
	return nil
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
	// A new value for a key of the chart's own, such as an image's tag, is not worth a render.
	own, _ := ValueAt(p.adopted, at)
	return !found || !reflect.DeepEqual(before, after) && !reflect.DeepEqual(own, after)
}

// isForOtherReleases reports whether the chart itself sets a value, for a subchart that this release turns off.
func isForOtherReleases(p *probe, at deployer.ValuePath) bool {
	_, isAdopted := ValueAt(p.adopted, at)
	isEnabled := slices.ContainsFunc(p.scopes[1:], func(s scope) bool { return hasPrefix(at, s.prefix) })
	return isAdopted && !isEnabled && isSubchartKey(p.chart, at[0])
}

// suspects returns the keys that are worth a render, with the likeliest first. A list counts as one value.
func (p *probe) suspects(base *probe) []deployer.ValuePath {
	var suspects []deployer.ValuePath
	for _, at := range keysOf(p.values, nil) {
		affected := p.edited(base, at) || p.familiarity(at) < base.familiarity(at)
		if affected && !p.known(at) && !anyAtOrBelow(p.secrets, at) && !isForOtherReleases(p, at) {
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

// shortestWritten is the length from which a text in the output is taken to come from a value that equals it.
const shortestWritten = 5

// isWritten reports whether a value shows in the output, which spares a render for most image tags.
// A value that belongs in a subchart may show there by chance.
func (p *probe) isWritten(at deployer.ValuePath) bool {
	value, _ := ValueAt(p.values, at)
	text, _ := value.(string)
	mayBeMisplaced := p.inSubchart(at[:1]) != nil && !p.known(at[:1])
	return len(text) >= shortestWritten && !mayBeMisplaced && p.hasBaseline() && p.timesWritten(text) > 0
}

func (p *probe) timesWritten(text string) int {
	count := 0
	for _, written := range p.baseline {
		count += strings.Count(written, text)
	}
	return count
}

func (p *probe) hasBaseline() bool {
	if !p.rendered {
		p.rendered = true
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
		if !p.hasBaseline() || p.probes >= maxProbes {
			return unknownEffect
		}
		p.probes++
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
