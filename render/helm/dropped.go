package helm

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
)

// A new version of a chart may keep a key among its defaults and stop reading it. To keep a bump fast, a key is
// probed only if the templates lose a reference that fits it, and the output loses more than versions.

// maxGuesses bounds the keys that are probed although no output shows their value, such as flags.
const maxGuesses = 4

// droppedKeys returns the keys that have an effect with the base's chart, and none with the head's, p.
// It passes over those that are found already.
func droppedKeys(p, base *probe, found []deployer.ValuePath) []deployer.ValuePath {
	suspects := lessNamed(p, base)
	if len(suspects) == 0 {
		return nil
	}
	// With the same values on both sides, a difference is the chart's doing.
	old := probeWith(base, p.values)
	p.probes = 0
	if !old.hasBaseline() || !p.hasBaseline() || maps.Equal(linesBesideVersions(old), linesBesideVersions(p)) {
		return nil
	}
	var dropped []deployer.ValuePath
	for _, at := range lessWritten(p, old, suspects) {
		if isBelowAny(at, found) || isBelowAny(at, dropped) {
			continue
		}
		if p.effect(at, p.values) != noEffect || old.effect(at, old.values) != someEffect {
			continue
		}
		for len(at) > 1 && p.effect(at[:len(at)-1], p.all) == noEffect {
			at = at[:len(at)-1]
		}
		dropped = append(dropped, at)
	}
	return dropped
}

// probeWith returns a probe of the same chart, which has all its renders left.
func probeWith(p *probe, values map[string]any) *probe {
	other := *p
	other.probes = 0
	if !reflect.DeepEqual(values, p.values) {
		other.values = values
		other.baseline = nil
		other.rendered = false
	}
	return &other
}

// lessNamed returns the keys that fit a reference which the templates lose.
func lessNamed(p, base *probe) []deployer.ValuePath {
	var suspects []deployer.ValuePath
	for _, was := range base.scopes {
		now := ""
		if i := slices.IndexFunc(p.scopes, func(s scope) bool { return slices.Equal(s.prefix, was.prefix) }); i >= 0 {
			now = p.scopes[i].text
		}
		if now == was.text || now == "" {
			continue
		}
		lost := lostReferences(was.text, now)
		values, _ := ValueAt(p.values, was.prefix)
		below, _ := values.(map[string]any)
		for _, at := range keysOf(below, was.prefix) {
			if fitsAny(at[len(was.prefix):], lost) && mayBeDropped(p, at) {
				suspects = append(suspects, at)
			}
		}
	}
	return suspects
}

func mayBeDropped(p *probe, at deployer.ValuePath) bool {
	value, _ := ValueAt(p.values, at)
	standard, _ := ValueAt(p.defaults, at)
	return !reflect.DeepEqual(value, standard) && !p.isSpelled(at) && !anyAtOrBelow(p.secrets, at)
}

var (
	fieldChain = regexp.MustCompile(`(?:\$\w*)?(?:\.\w+)+`)
	takesKeys  = regexp.MustCompile(`\b(?:index|dig|get|pick|pluck)\b`)
	quotedKey  = regexp.MustCompile(`"([\w-]+)"`)
)

// lostReferences returns the chains of keys, such as alerts.config, that occur less often in one text than in another.
func lostReferences(before, after string) sets.Set[string] {
	lines := map[string]int{}
	for line := range strings.Lines(before) {
		lines[line]++
	}
	for line := range strings.Lines(after) {
		lines[line]--
	}
	references := map[string]int{}
	for line, count := range lines {
		if count == 0 || !strings.Contains(line, "{{") && !strings.Contains(line, "Values") {
			continue
		}
		for _, chain := range fieldChain.FindAllString(strings.ReplaceAll(line, ").", "."), -1) {
			references[chain] += count
		}
		if takesKeys.MatchString(line) {
			for _, match := range quotedKey.FindAllStringSubmatch(line, -1) {
				references["."+match[1]] += count
			}
		}
	}
	lost := sets.New[string]()
	for chain, count := range references {
		if count > 0 {
			// A chain starts with a variable or a dot.
			keys := strings.Split(chain, ".")[1:]
			lost.Insert(strings.Join(keys[slices.Index(keys, "Values")+1:], "."))
		}
	}
	return lost
}

// fitsAny reports whether one of some chains is a part of a path. A chain may start at any level.
func fitsAny(at deployer.ValuePath, chains sets.Set[string]) bool {
	for start := range at {
		for end := start; end < len(at); end++ {
			if chains.Has(strings.Join(at[start:end+1], ".")) {
				return true
			}
		}
	}
	return false
}

// linesBesideVersions counts the lines of the output, but for those that any new version of a chart changes.
func linesBesideVersions(p *probe) map[string]int {
	versions := []string{"checksum"}
	for _, c := range withDependencies(p.chart) {
		versions = append(versions, c.Metadata.Version, c.Metadata.AppVersion)
	}
	lines := map[string]int{}
	for _, text := range p.baseline {
		for line := range strings.Lines(text) {
			line = strings.TrimSpace(line)
			holds := func(version string) bool { return version != "" && strings.Contains(line, version) }
			if line != "" && !slices.ContainsFunc(versions, holds) {
				lines[line]++
			}
		}
	}
	return lines
}

// lessWritten returns the suspects whose value the output has less often than before, and then a few of
// those whose value it never had.
func lessWritten(p, old *probe, suspects []deployer.ValuePath) []deployer.ValuePath {
	var likely, guesses []deployer.ValuePath
	for _, at := range suspects {
		value, _ := ValueAt(p.values, at)
		var texts []string
		replaceBelow(value, nil, func(_ deployer.ValuePath, part any) any {
			if _, isFlag := part.(bool); !isFlag && part != nil && part != "" {
				firstLine, _, _ := strings.Cut(strings.TrimSpace(fmt.Sprint(part)), "\n")
				texts = append(texts, firstLine)
			}
			return nil
		})
		isRarer := func(text string) bool {
			return len(text) >= shortestWritten && p.timesWritten(text) < old.timesWritten(text)
		}
		isShown := func(text string) bool { return len(text) >= shortestWritten && p.timesWritten(text) > 0 }
		switch {
		case slices.ContainsFunc(texts, isRarer):
			likely = append(likely, at)
		case !slices.ContainsFunc(texts, isShown):
			guesses = append(guesses, at)
		}
	}
	return append(likely, guesses[:min(len(guesses), maxGuesses)]...)
}
