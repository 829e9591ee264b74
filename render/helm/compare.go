package helm

import (
	"maps"
	"slices"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A difference is what sets an object apart from its twin in another render of the same chart.
type difference struct {
	// twin has no manifest if the other render lacks the object.
	twin   chartObject
	fields []field.Path
	// reshaped means that more than values differs: its identity, a key, or the length of a list of maps.
	reshaped bool
}

// compare returns one difference for each object.
func compare(objects, others []chartObject) []difference {
	byID := map[manifest.ID]chartObject{}
	for _, other := range others {
		byID[other.ID()] = other
	}
	differences := make([]difference, len(objects))
	for i, o := range objects {
		differences[i].twin = byID[o.ID()]
		delete(byID, o.ID())
	}
	for i, o := range objects {
		d := &differences[i]
		if d.twin.Manifest == nil {
			d.reshaped = true
			d.twin = takeRenamed(o, others, byID)
		}
		if d.twin.Manifest != nil {
			d.add(o.Object.Object, d.twin.Object.Object, nil)
			d.reshaped = d.reshaped || d.twin.GetAPIVersion() != o.GetAPIVersion()
		}
	}
	return differences
}

// takeRenamed removes from free the first object of the same kind and template, and returns it.
func takeRenamed(o chartObject, others []chartObject, free map[manifest.ID]chartObject) chartObject {
	for _, other := range others {
		if _, isFree := free[other.ID()]; isFree && other.template == o.template && other.GetKind() == o.GetKind() {
			delete(free, other.ID())
			return other
		}
	}
	return chartObject{}
}

func (d *difference) add(value, other any, at field.Path) {
	switch value := value.(type) {
	case map[string]any:
		twin, isMap := other.(map[string]any)
		d.reshaped = d.reshaped || !isMap || len(twin) != len(value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			_, found := twin[key]
			d.reshaped = d.reshaped || !found
			d.add(value[key], twin[key], at.With(field.Step{Key: key}))
		}
	case []any:
		twin, _ := other.([]any)
		if len(twin) != len(value) {
			d.reshaped = d.reshaped || slices.ContainsFunc(value, isContainer)
			d.fields = append(d.fields, at)
			return
		}
		for i, item := range value {
			d.add(item, twin[i], at.With(field.Step{Item: true, Index: i}))
		}
	default:
		if isContainer(other) || value != other {
			d.fields = append(d.fields, at)
		}
	}
}

func isContainer(value any) bool {
	switch value.(type) {
	case map[string]any, []any:
		return true
	}
	return false
}

func pathStrings(paths []field.Path) []string {
	var texts []string
	for _, path := range paths {
		texts = append(texts, path.String())
	}
	return texts
}
