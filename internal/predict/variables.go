package predict

import (
	"regexp"
	"slices"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// mayBePlaceholder is false only for a cause about a field that holds no variable, ciphertext or vault placeholder.
func (o *syncObject) mayBePlaceholder(cause verdict.Cause) bool {
	path, err := field.Parse(cause.Field)
	if err != nil {
		return true
	}
	values := path.Find(o.head.Object)
	isPlaceholder := manifest.Holds(values, manifest.HasVariable) || manifest.Holds(values, secret.Encrypted) || manifest.Holds(values, isVaultPlaceholder(o.head))
	isMetadata := len(o.unknowns.variables()) > 0 && path[0].Key == "metadata"
	return len(values) == 0 || isPlaceholder || isMetadata
}

// hidesVariables reports whether an object with unknown variables can be compared with the cluster all the same,
// because it is known where their values are. After an edit, it no longer is.
func (o *syncObject) hidesVariables() bool {
	if isUnedited := !o.edited && o.head != nil; !isUnedited || len(o.unknowns.variables()) == 0 || o.ID.GroupKind == manifest.Secret {
		return false
	}
	if o.unknowns.assumed() != "" || slices.ContainsFunc(o.unknowns, isEncrypted) || slices.ContainsFunc(o.unknowns, usesVault) {
		return false
	}
	whole := func(path field.Path) bool { return len(path) == 0 || len(path) == 1 && path[0].Key == "metadata" }
	return !manifest.HasVariable(o.ID.String()) && !slices.ContainsFunc(variableFields(nil, o.head.Object), whole)
}

// variableFields returns the smallest fields that hold all variables in a value, and can be found in a stored object.
func variableFields(path field.Path, value any) []field.Path {
	var paths []field.Path
	switch value := value.(type) {
	case string:
		if manifest.HasVariable(value) {
			return []field.Path{path}
		}
	case map[string]any:
		for key, item := range value {
			if manifest.HasVariable(key) {
				return []field.Path{path}
			}
			paths = append(paths, variableFields(path.With(field.Step{Key: key}), item)...)
		}
	case []any:
		for _, item := range value {
			fields, _ := item.(map[string]any)
			name := manifest.String(fields, "name")
			inner := variableFields(path.With(field.Step{Item: true, Where: []field.Condition{{Key: "name", Value: name}}}), item)
			if len(inner) > 0 && (name == "" || manifest.HasVariable(name)) {
				return []field.Path{path}
			}
			paths = append(paths, inner...)
		}
	}
	return paths
}

var loneVariable = regexp.MustCompile(`^\$\{[^}]*\}\w*$`)

// typed lets the sandbox check the rest of a manifest that has an unknown variable where no text fits, as in
// "replicas: ${N}". It returns the manifest itself, unless a copy with made-up values is readable where that is not.
func (u unknowns) typed(desired *manifest.Object) *manifest.Object {
	if desired == nil || len(u.variables()) == 0 || apply.Decodable(desired) {
		return desired
	}
	filled := desired.DeepCopy()
	for _, slot := range takeVariables(filled.Object) {
		for _, value := range []any{slot.text, int64(1), false} {
			slot.Parent[slot.Key] = value
			if apply.Decodable(filled) {
				break
			}
		}
	}
	if !apply.Decodable(filled) {
		return desired
	}
	return filled
}

type takenSlot struct {
	manifest.Slot
	text string
}

// takeVariables removes, in place, the fields that hold nothing but a variable and a unit.
func takeVariables(value any) (slots []takenSlot) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			slots = append(slots, takeVariables(item)...)
		}
	case map[string]any:
		for key, item := range value {
			if text, _ := item.(string); loneVariable.MatchString(text) {
				slots = append(slots, takenSlot{manifest.Slot{Parent: value, Key: key}, text})
				delete(value, key)
			}
			slots = append(slots, takeVariables(item)...)
		}
	}
	return slots
}
