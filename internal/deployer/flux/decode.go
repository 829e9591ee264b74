package flux

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
)

// scheduleFields only say when Flux acts.
var scheduleFields = []string{"interval", "retryInterval", "timeout", "wait", "dependsOn", "healthChecks", "healthCheckExprs"}

// harmlessFields may have the wrong type at any depth, as no manifest depends on that. The server reports it.
var harmlessFields = slices.Concat(scheduleFields, strings.Fields(`maxHistory persistentClient waitStrategy test rollback uninstall
	strategy remediation replace cleanupOnFail disableWait disableWaitForJobs disableOpenAPIValidation disableTakeOwnership
	verify metadata substitute`))

// decodeSpec fills in all that it can, even if it returns an error. A field of the wrong type is left unset.
func decodeSpec[T any](o *manifest.Object) (T, error) {
	spec, err := convert[T](o.Object["spec"])
	if err == nil {
		return spec, nil
	}
	fitting, wrong := withoutWrongTypes[T](nil, o.Object["spec"])
	// An item of a list may still have a wrong field, which the decoder passes over.
	spec, _ = convert[T](fitting)
	for _, path := range wrong {
		if !slices.ContainsFunc(path, func(key string) bool { return slices.Contains(harmlessFields, key) }) {
			return spec, fmt.Errorf("%s of %s has the wrong type", strings.Join(slices.Insert(path, 0, "spec"), "."), manifest.IDOf(o))
		}
	}
	return spec, nil
}

// withoutWrongTypes returns the part of the value at a path that fits T, and the paths of the rest.
// The decoder would stop at a bad duration, and take a bad optional flag for false.
func withoutWrongTypes[T any](path []string, value any) (fitting any, wrong [][]string) {
	fits := func(value any) bool {
		for _, key := range slices.Backward(path) {
			value = map[string]any{key: value}
		}
		_, err := convert[T](value)
		return err == nil
	}
	_, isList := value.([]any)
	fields, isMap := value.(map[string]any)
	switch {
	case fits(value):
		return value, nil
	case isList && fits([]any{}):
		return value, [][]string{path}
	case !isMap || !fits(map[string]any{}):
		return nil, [][]string{path}
	}
	kept := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		item, inner := withoutWrongTypes[T](append(slices.Clip(path), key), fields[key])
		// Not even null is a duration.
		if item != nil {
			kept[key] = item
		}
		wrong = append(wrong, inner...)
	}
	return kept, wrong
}

// convert passes a value through JSON into another type.
func convert[T any](value any) (T, error) {
	var converted T
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &converted)
	}
	return converted, err
}

// definition returns an object's spec, less the fields that only say when Flux acts.
func definition(o *manifest.Object) map[string]any {
	spec := maps.Clone(manifest.Map(o.Object, "spec"))
	for _, key := range scheduleFields {
		delete(spec, key)
	}
	return spec
}
