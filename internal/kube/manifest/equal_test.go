package manifest

import (
	"reflect"
	"testing"
)

func TestSameAgreesWithDeepEqual(t *testing.T) {
	values := func() []any {
		all := []any{nil, "", "1", int64(1), 1.0, true, false, []string{"1"}, []any(nil), []any{}, map[string]any(nil), map[string]any{}}
		for _, value := range all {
			all = append(all, []any{value}, []any{value, "1"}, []any{"1", value}, map[string]any{"a": value}, map[string]any{"b": value})
		}
		return all
	}
	for _, a := range values() {
		for _, b := range values() {
			first, second := &Object{Object: map[string]any{"spec": a}}, &Object{Object: map[string]any{"spec": b}}
			if got := Same(first, second); got != reflect.DeepEqual(a, b) {
				t.Errorf("Same is %v for %#v and %#v", got, a, b)
			}
		}
	}
	if Same(nil, nil) || Same(&Object{}, nil) {
		t.Error("a missing object counts as the same")
	}
}
