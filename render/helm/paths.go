package helm

import (
	"maps"
	"slices"
	"strconv"

	"github.com/org/diffbot/internal/deployer"
)

// ReplaceValues returns a copy of values in which each value that is no map and no list is replaced.
// It visits them in a fixed order.
func ReplaceValues(values map[string]any, replace func(deployer.ValuePath, any) any) map[string]any {
	return replaceBelow(values, nil, replace).(map[string]any)
}

func replaceBelow(value any, at deployer.ValuePath, replace func(deployer.ValuePath, any) any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			copied[key] = replaceBelow(value[key], append(slices.Clip(at), key), replace)
		}
		return copied
	case []any:
		copied := make([]any, len(value))
		for i, item := range value {
			copied[i] = replaceBelow(item, append(slices.Clip(at), strconv.Itoa(i)), replace)
		}
		return copied
	}
	return replace(at, value)
}

// FindValues returns the paths of those values that are no map and no list, and that match.
func FindValues(values map[string]any, match func(deployer.ValuePath, any) bool) []deployer.ValuePath {
	var found []deployer.ValuePath
	ReplaceValues(values, func(at deployer.ValuePath, value any) any {
		if match(at, value) {
			found = append(found, at)
		}
		return nil
	})
	return found
}

// ValueAt returns the value that a path leads to, and whether there is one.
func ValueAt(value any, at deployer.ValuePath) (any, bool) {
	for _, step := range at {
		found := false
		switch parent := value.(type) {
		case map[string]any:
			value, found = parent[step]
		case []any:
			index, err := strconv.Atoi(step)
			found = err == nil && index >= 0 && index < len(parent)
			if found {
				value = parent[index]
			}
		}
		if !found {
			return nil, false
		}
	}
	return value, true
}

func hasPrefix(at, prefix deployer.ValuePath) bool {
	return len(at) >= len(prefix) && slices.Equal(at[:len(prefix)], prefix)
}

// anyAtOrBelow reports whether one of some paths starts with a prefix.
func anyAtOrBelow(paths []deployer.ValuePath, prefix deployer.ValuePath) bool {
	return slices.ContainsFunc(paths, func(at deployer.ValuePath) bool { return hasPrefix(at, prefix) })
}
