package verdict

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

var (
	badQuantity = regexp.MustCompile(`quantities must match|unable to parse (?:numeric part of )?quantity`)
	// Only a number with a unit is quoted: any other text may be a secret in the wrong field.
	numberWithUnit = regexp.MustCompile(`^[\d.,]{1,12} ?[A-Za-z]{0,5}$`)
)

// nameQuantities replaces the server's refusal of a quantity, which names no field, by a cause for each bad one.
func nameQuantities(causes []Cause, desired *manifest.Object) []Cause {
	at := slices.IndexFunc(causes, func(cause Cause) bool { return cause.Field == "" && badQuantity.MatchString(cause.Message) })
	if at < 0 || desired == nil || apply.NewTyped(desired) == nil {
		return causes
	}
	named := badQuantities(nil, desired.Object, func(value any) error {
		fields, _ := value.(map[string]any)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, apply.NewTyped(desired))
	})
	if len(named) == 0 {
		return causes
	}
	return slices.Concat(causes[:at], named, causes[at+1:])
}

// badQuantities finds those in a value. decode reads an object that holds nothing but its argument, at the path.
func badQuantities(path field.Path, value any, decode func(any) error) []Cause {
	err := decode(value)
	if err == nil {
		return nil
	}
	var causes []Cause
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			alone := func(inner any) error { return decode(map[string]any{key: inner}) }
			causes = append(causes, badQuantities(path.With(field.Step{Key: key}), value[key], alone)...)
		}
	case []any:
		alone := func(inner any) error { return decode([]any{inner}) }
		for i, item := range value {
			causes = append(causes, badQuantities(path.With(field.Step{Item: true, Index: i}), item, alone)...)
		}
	case string:
		subject := "the value"
		if numberWithUnit.MatchString(value) {
			subject = fmt.Sprintf("%q", value)
		}
		if badQuantity.MatchString(err.Error()) {
			causes = []Cause{{Field: path.String(), Message: subject + " is not a quantity, such as 500m, 2G or 10Gi"}}
		}
	}
	return causes
}
