package helm

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A guess is what stands in for the unknown values in one render.
type guess struct {
	text   string
	number float64
	flag   bool
	// keepsVariables leaves each ${NAME} as it is, so that it shows in the objects.
	keepsVariables bool
}

var (
	firstGuess = guess{text: "unknown", number: 1, flag: true, keepsVariables: true}
	plainGuess = guess{text: "unknown", number: 1, flag: true}
	otherGuess = guess{text: "other", number: 2}
)

func isEncrypted(value any) bool {
	text, _ := value.(string)
	return secret.CiphertextType(text) != ""
}

// variables are the names of those whose values are unknown.
type variables []string

// in returns those that a text uses.
func (v variables) in(text string) []string {
	var names []string
	for _, match := range manifest.Variable.FindAllStringSubmatch(text, -1) {
		if slices.Contains(v, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

func (v variables) usedBy(value any) bool {
	text, _ := value.(string)
	return len(v) > 0 && len(v.in(text)) > 0
}

func (v variables) usedBelow(values map[string]any) bool {
	return len(FindValues(values, func(_ deployer.ValuePath, value any) bool { return v.usedBy(value) })) > 0
}

func (r *release) unknownValues() []deployer.ValuePath {
	return FindValues(r.values, func(_ deployer.ValuePath, value any) bool {
		return value == deployer.UnknownValue || isEncrypted(value) || r.variables.usedBy(value)
	})
}

// fillUnknown returns the release's values with a guess in place of each unknown one.
func (r *release) fillUnknown(g guess) map[string]any {
	return ReplaceValues(r.values, func(at deployer.ValuePath, value any) any {
		text, _ := value.(string)
		standard, _ := ValueAt(r.chart.Values, at)
		switch {
		case text == deployer.UnknownValue:
			return g.like(standard)
		case isEncrypted(text):
			return g.decrypt(text)
		case g.keepsVariables || !r.variables.usedBy(text):
			return value
		case manifest.Variable.FindString(text) == text:
			return g.like(standard)
		}
		return manifest.Variable.ReplaceAllStringFunc(text, func(expression string) string {
			if r.variables.usedBy(expression) {
				return g.text
			}
			return expression
		})
	})
}

// like returns a value of the same type as the chart's default.
func (g guess) like(standard any) any {
	switch standard.(type) {
	case bool:
		return g.flag
	case float64:
		return g.number
	}
	return g.text
}

// decrypt makes up a value of the type that SOPS noted. A new ciphertext gives a new text, and so a change.
func (g guess) decrypt(encrypted string) any {
	switch secret.CiphertextType(encrypted) {
	case "bool":
		return g.flag
	case "int", "float":
		return g.number
	}
	return fmt.Sprintf("%s%x", g.text, sha256.Sum256([]byte(encrypted)))[:32]
}

// markUnknown says of each object which variables are left in it, and why it may not be the real one.
func (m marker) markUnknown() {
	const dependent = "it depends on a value that only the cluster has"
	all := ""
	switch {
	case m.Chart.Guessed && len(m.Chart.Values) > 0:
		all = "it was rendered with values that were guessed"
	case m.Chart.Guessed:
		all = "it was rendered with the chart's default values"
	case m.Chart.MoreValues != "":
		all = "it was rendered without the values in " + m.Chart.MoreValues
	case len(m.unknownValues()) > 0:
		other, failure := m.render(m.fillUnknown(otherGuess), 0)
		if failure != nil {
			all = dependent
			break
		}
		for i, d := range compare(m.objects, other.objects) {
			if !m.variables.explain(m.objects[i], d) {
				m.objects[i].Assumed = dependent
			}
		}
	}
	for _, o := range m.objects {
		o.Assumed = cmp.Or(all, o.Assumed)
		o.Variables = m.variables.of(o)
	}
}

// explain reports whether each field that depends on an unknown value shows that as ${NAME}.
func (v variables) explain(o chartObject, d difference) bool {
	return !d.reshaped && !slices.ContainsFunc(d.fields, func(field field.Path) bool {
		return !slices.ContainsFunc(field.Find(o.Object.Object), v.usedBy)
	})
}

func (v variables) of(o chartObject) []string {
	var names []string
	manifest.EachString(o.Object.Object, func(text string) {
		if manifest.HasVariable(text) {
			names = append(names, v.in(text)...)
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}
