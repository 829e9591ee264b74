package admission

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	"github.com/kyverno/kyverno/pkg/engine/mutate/patch"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

const strategicMerge = "patchStrategicMerge"

// mutate returns a request as the validating rules get it, and the mutations that may match and were not run.
func (p *Policies) mutate(request Request) (Request, []*rule) {
	var skipped []*rule
	for _, r := range p.mutations {
		applies := p.applies(r, request)
		if applies == no || request.Object == nil {
			continue
		}
		if patched := r.patched(request); patched != nil && applies == yes {
			request.Object = patched
		} else {
			skipped = append(skipped, r)
		}
	}
	return request, skipped
}

// patched returns the object after a strategic merge patch, or nil if the rule is another or cannot be run.
func (r *rule) patched(request Request) *manifest.Object {
	if r.notRun != "" || r.classic == nil {
		return nil
	}
	s := newScope(request).withContext(r.classic.Context)
	applies, err := s.holds(r.classic.Preconditions)
	if err != nil {
		return nil
	}
	if !applies {
		return request.Object
	}
	overlay, err := s.substitute(r.classic.Mutate[strategicMerge])
	if err != nil || overlay == nil {
		return nil
	}
	text, err := patch.ProcessStrategicMergePatch(logr.Discard(), overlay, []byte(encode(request.Object.Object)))
	patched := &manifest.Object{}
	if err != nil || patched.UnmarshalJSON(text) != nil {
		return nil
	}
	return patched
}

var word = regexp.MustCompile(`[A-Za-z]\w+`)

// commonWords stand in most rules, and name no field that one would write and another read.
var commonWords = strings.Fields(`request object oldObject Object spec metadata template jobTemplate containers initContainers
	ephemeralContainers container name element variables expression key value operator all any has map null true false orValue u0026 u003c u003e`)

// mayMend reports whether a mutation names a field that a rule faults. If the rule names none, any that it reads will do.
func mayMend(mutation, validation *rule, fields []field.Path) bool {
	written := word.FindAllString(mutation.text, -1)
	isWritten := func(name string) bool { return slices.Contains(written, name) }
	if len(fields) == 0 {
		return slices.ContainsFunc(word.FindAllString(validation.text, -1), func(name string) bool {
			return isWritten(name) && !slices.Contains(commonWords, name)
		})
	}
	isComputed := mutation.classic == nil || strings.Contains(mutation.text, "{{")
	return slices.ContainsFunc(fields, func(path field.Path) bool {
		for len(path) > 0 && path[len(path)-1].Item {
			path = path[:len(path)-1]
		}
		if len(path) == 0 {
			return true
		}
		names := word.FindAllString(path[len(path)-1].Key, -1)
		isNamed := !slices.ContainsFunc(names, func(name string) bool { return !isWritten(name) })
		// A computed value may be a whole map, such as the labels of the namespace.
		return isNamed || isComputed && len(path) > 1 && isWritten(path[len(path)-2].Key)
	})
}
