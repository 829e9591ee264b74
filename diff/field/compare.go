package field

import (
	"maps"
	"reflect"
	"slices"
)

// A Difference is one field. A nil value is an absent one.
type Difference struct {
	Path          Path
	Before, After any
	// Reordered means that the field is a list, and the values name its items in their order.
	Reordered bool
}

// Compare returns the innermost fields that differ, in a stable order.
func Compare(before, after map[string]any) []Difference {
	return compareMaps(nil, before, after)
}

// Paths returns the differences' paths as text, each once.
func Paths(differences []Difference) []string {
	paths := []string{}
	seen := map[string]bool{}
	for _, difference := range differences {
		if path := difference.Path.String(); !seen[path] {
			paths, seen[path] = append(paths, path), true
		}
	}
	return paths
}

func compare(path Path, before, after any) []Difference {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	switch before := before.(type) {
	case map[string]any:
		if after, ok := after.(map[string]any); ok {
			return compareMaps(path, before, after)
		}
	case []any:
		if after, ok := after.([]any); ok && allMaps(before) && allMaps(after) {
			return compareLists(path, before, after)
		}
	}
	return []Difference{{Path: path, Before: before, After: after}}
}

func compareMaps(path Path, before, after map[string]any) []Difference {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	var differences []Difference
	for _, key := range slices.Compact(keys) {
		differences = append(differences, compare(path.With(Step{Key: key}), before[key], after[key])...)
	}
	return differences
}

func allMaps(list []any) bool {
	return !slices.ContainsFunc(list, func(item any) bool {
		_, isMap := item.(map[string]any)
		return !isMap
	})
}
