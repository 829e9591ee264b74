package helm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// A template can encode, hash or cut a secret, so no search of the output finds it. Instead the chart is
// rendered again with the secrets replaced. What is the same in both renders does not depend on them.

const placeholder = "hidden"

// A secretHider knows the values that a release was rendered with.
type secretHider struct {
	release *release
	values  map[string]any
}

// render renders the release with other texts in place of the secrets.
func (h secretHider) render(text func(string) string) (rendering, *fault) {
	return h.release.render(disguise(h.values, h.release.secrets, text), 0)
}

func secretValues(r *release) []deployer.ValuePath {
	return FindValues(r.values, func(at deployer.ValuePath, value any) bool {
		return isEncrypted(value) || anyAtOrBelow(r.Chart.SecretValues, at) || r.Decrypted.holds(at, value)
	})
}

// disguise replaces the secrets among some values. It keeps flags and empty values, on which templates branch.
func disguise(values map[string]any, secrets []deployer.ValuePath, text func(string) string) map[string]any {
	return ReplaceValues(values, func(at deployer.ValuePath, value any) any {
		if !anyAtOrBelow(secrets, at) {
			return value
		}
		switch value := value.(type) {
		case string:
			if value != "" {
				return text(value)
			}
		case float64:
			return otherNumber(value)
		case int64:
			return otherNumber(value)
		}
		return value
	})
}

func otherNumber[N int | int64 | float64](number N) N {
	switch number {
	case 0:
		return 0
	case 1:
		return 2
	}
	return 1
}

func constantText(text string) string {
	if number, err := strconv.Atoi(text); err == nil && number != 0 {
		return strconv.Itoa(otherNumber(number))
	}
	if strings.EqualFold(text, placeholder) {
		return "other"
	}
	return placeholder
}

// sameShape replaces each letter and digit, for a chart that checks a secret's length or parses it.
func sameShape(text string) string {
	shaped := strings.Map(func(r rune) rune {
		switch {
		case r == 'a' || r == 'A' || r == '1':
			return r + 1
		case unicode.IsUpper(r):
			return 'A'
		case unicode.IsLetter(r):
			return 'a'
		case unicode.IsDigit(r):
			return '1'
		}
		return r
	}, text)
	if shaped == text {
		return placeholder
	}
	return shaped
}

// hideInObjects sets the objects' SecretFields. Where a secret went into a name or a key, which cannot be
// hidden, it returns the object that was rendered with a placeholder.
func (h secretHider) hideInObjects(objects []chartObject) ([]chartObject, *fault) {
	if len(h.release.secrets) == 0 {
		return objects, nil
	}
	differences, keywords, ok := h.find(objects)
	if !ok {
		return nil, unavailablef("the chart does not render without the real values of its Secrets, so nothing of it can be shown")
	}
	var shown []chartObject
	for i, o := range objects {
		d := differences[i]
		if d.twin.Manifest == nil {
			h.release.warn(finding.NeedsSecret.Warn(o.template, ""))
			continue
		}
		if d.reshaped {
			h.release.warn(finding.SecretInName.Warn(o.template, ""))
			o = d.twin
			o.Assumed = "it was rendered with a placeholder for the value of a Secret"
			o.Variables = h.release.variables.of(o)
			d.fields = nil
		}
		o.SecretFields = pathStrings(outsideSecretData(o, slices.Concat(d.fields, fieldsWith(o, keywords))))
		shown = append(shown, o)
	}
	return shown, nil
}

// find compares the objects with the best disguise that renders. It also returns the keywords: secret
// values that the chart's own text holds, such as "LoadBalancer", and that had to stay for it to take the same branches.
func (h secretHider) find(objects []chartObject) ([]difference, []string, bool) {
	try := func(text func(string) string) ([]difference, int) {
		other, failure := h.render(text)
		if failure != nil {
			return nil, len(objects) + 1
		}
		differences := compare(objects, other.objects)
		return differences, len(slices.DeleteFunc(slices.Clone(differences), func(d difference) bool { return !d.reshaped }))
	}
	best, reshaped := try(constantText)
	if reshaped == 0 {
		return best, nil, true
	}
	var keywords, kept []string
	keepKeywords := func(replace func(string) string) func(string) string {
		return func(text string) string {
			if !mentions(h.release.chart, strconv.Quote(text)) {
				return replace(text)
			}
			keywords = append(keywords, text)
			return text
		}
	}
	if differences, count := try(keepKeywords(constantText)); count < reshaped {
		best, reshaped, kept = differences, count, keywords
	}
	// This disguise tells a secret's length, so none of its objects may be shown.
	if reshaped > 0 {
		if differences, count := try(keepKeywords(sameShape)); count == 0 {
			return differences, keywords, true
		}
	}
	return best, kept, reshaped <= len(objects)
}

// fieldsWith returns the fields whose value is one of some texts.
func fieldsWith(o chartObject, texts []string) []field.Path {
	if len(texts) == 0 {
		return nil
	}
	return fieldsWhere(o, func(text string) bool { return slices.Contains(texts, text) })
}

// fieldsWhere returns the fields whose text matches, but for those that identify the object.
func fieldsWhere(o chartObject, matches func(string) bool) []field.Path {
	without := o.DeepCopy()
	manifest.ReplaceStrings(without.Object, func(text string) string {
		if matches(text) {
			return ""
		}
		return text
	})
	without.SetGroupVersionKind(o.GroupVersionKind())
	without.SetName(o.GetName())
	without.SetNamespace(o.GetNamespace())
	var d difference
	d.add(o.Object.Object, without.Object, nil)
	return d.fields
}

func outsideSecretData(o chartObject, fields []field.Path) []field.Path {
	return slices.DeleteFunc(fields, func(field field.Path) bool {
		return o.ID().GroupKind == manifest.Secret && (field[0].Key == "data" || field[0].Key == "stringData")
	})
}

// hideInError keeps an error's message only if the chart fails with the same one when the secrets are replaced.
func (h secretHider) hideInError(failure *fault) *fault {
	if len(h.release.secrets) == 0 {
		return failure
	}
	for _, text := range []func(string) string{constantText, sameShape} {
		if _, other := h.render(text); other != nil && *other == *failure {
			return failure
		}
	}
	failure.Message = "the chart fails on a value from a Secret, and its message is not shown as it may quote that"
	return failure
}

var passwordKey = regexp.MustCompile(`(?i)passw|passphrase|secret$|token$|key$|credential`)

// hidePasswords removes from a message the data that it dumps, and the plain values whose keys suggest that they are secret.
func hidePasswords(message string, values map[string]any) string {
	const shortest = 6
	message = secret.ScrubTemplateError(message, values)
	ReplaceValues(values, func(at deployer.ValuePath, value any) any {
		if text, _ := value.(string); len(text) >= shortest && passwordKey.MatchString(at[len(at)-1]) {
			message = strings.NewReplacer(strconv.Quote(text), secret.Hidden, text, secret.Hidden).Replace(message)
		}
		return nil
	})
	return message
}
