package argocd

import (
	"maps"
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
)

// decisiveSettings are, for each block of a source, the keys of which one must be set for the block to count.
// They are those that Argo CD's IsZero methods look at. An empty plugin block counts, and asks for discovery.
var decisiveSettings = map[string][][]string{
	"helm": {
		{"version"}, {"releaseName"}, {"namespace"}, {"valueFiles"}, {"values"}, {"parameters"}, {"fileParameters"},
		{"passCredentials"}, {"ignoreMissingValueFiles"}, {"skipCrds"}, {"skipTests"}, {"skipSchemaValidation"},
		{"kubeVersion"}, {"apiVersions"},
	},
	"kustomize": {
		{"version"}, {"namespace"}, {"namePrefix"}, {"nameSuffix"}, {"images"}, {"replicas"}, {"commonLabels"},
		{"commonAnnotations"}, {"patches"}, {"components"}, {"ignoreMissingComponents"}, {"kubeVersion"}, {"apiVersions"},
	},
	"directory": {
		{"recurse"}, {"include"}, {"exclude"}, {"disableExtensionFilter"},
		{"jsonnet", "extVars"}, {"jsonnet", "tlas"}, {"jsonnet", "libs"},
	},
}

// valuesObjectKey is opaque to Argo CD: it counts whatever it holds, and nothing looks below it.
const valuesObjectKey = "valuesObject"

// withoutEmptySettings drops blocks such as "directory: {recurse: false}", as the controller does, so
// that they do not choose the format.
func withoutEmptySettings(source map[string]any) map[string]any {
	kept := maps.Clone(source)
	for name, keys := range decisiveSettings {
		block, isMap := source[name].(map[string]any)
		isSet := func(key []string) bool { return !isZero(manifest.Field(block, key...)) }
		if isMap && block[valuesObjectKey] == nil && !slices.ContainsFunc(keys, isSet) {
			delete(kept, name)
		}
	}
	return kept
}

// isZero reports whether Argo CD cannot tell a field's value from a field that is left out.
func isZero(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	case int64:
		return value == 0
	case float64:
		return value == 0
	}
	return value == nil || value == "" || value == false
}

// mergeTemplates fills in what a generator's template leaves empty from the set's. It changes neither.
func mergeTemplates(generator, set map[string]any) map[string]any {
	merged := make(map[string]any, len(set))
	maps.Copy(merged, set)
	for key, own := range generator {
		ownFields, isMap := own.(map[string]any)
		setFields, setHasMap := set[key].(map[string]any)
		switch {
		case isMap && key == valuesObjectKey:
			merged[key] = own
		case isMap && setHasMap:
			merged[key] = mergeTemplates(ownFields, setFields)
		case set[key] == nil || !isZero(own):
			merged[key] = own
		}
	}
	return merged
}
