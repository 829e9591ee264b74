package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// Same reports whether both objects exist and have the same fields.
func Same(a, b *Object) bool { return a != nil && b != nil && equal(a.Object, b.Object) }

// SameSpec reports whether two objects have the same spec.
func SameSpec(a, b *Object) bool { return equal(a.Object["spec"], b.Object["spec"]) }

// equal is reflect.DeepEqual with a short cut for what JSON decodes to. Each object is compared several
// times, and reflection would take a sixth of a large comparison.
func equal(a, b any) bool {
	switch a := a.(type) {
	case string, int64, bool, nil:
		return a == b
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && (a == nil) == (b == nil) && maps.EqualFunc(a, b, equal)
	case []any:
		b, isList := b.([]any)
		return isList && (a == nil) == (b == nil) && slices.EqualFunc(a, b, equal)
	}
	return reflect.DeepEqual(a, b)
}
