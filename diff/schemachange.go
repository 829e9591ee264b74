package diff

import (
	"maps"
	"reflect"
	"slices"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/secret"
)

// A SchemaChange is a difference between two versions of a CRD that matters to its resources. A description is none.
type SchemaChange struct {
	Effect SchemaEffect `json:"effect"`
	// Version is the API version, such as v1beta1.
	Version string `json:"version"`
	// Field is a path in a resource, such as spec.routes[*].port. It is empty for the version as a whole.
	Field string `json:"field,omitempty"`
}

// A SchemaEffect says what becomes of a field or a version of a CRD.
type SchemaEffect string

// The effects.
const (
	// SchemaRemoved is a field that is gone, or a version that is gone or no longer served.
	SchemaRemoved SchemaEffect = "removed"
	// SchemaNarrowed is a field that gains a limit, loses an allowed value or takes another type.
	SchemaNarrowed SchemaEffect = "narrowed"
	// SchemaRequired is a field that a resource could leave out, and now must set.
	SchemaRequired SchemaEffect = "required"
	// SchemaChanged is any other edit, such as to a default, a pattern or a rule.
	SchemaChanged SchemaEffect = "changed"
	SchemaAdded   SchemaEffect = "added"
)

type schemaProps = apiextensions.JSONSchemaProps

// schemaChanges compares two masked CRDs. It labels their hidden values, so it comes after any other comparison.
// It returns nothing if either cannot be read as a CRD.
func schemaChanges(before, after map[string]any) []SchemaChange {
	was, wasRead := servedSchemas(before)
	now, nowRead := servedSchemas(after)
	if !wasRead || !nowRead {
		return nil
	}
	var changes []SchemaChange
	for _, version := range allKeys(was, now) {
		for _, change := range compareMember(nil, version, was, now) {
			change.Version = version
			changes = append(changes, change)
		}
	}
	return changes
}

func servedSchemas(fields map[string]any) (schemas map[string]schemaProps, ok bool) {
	var crd apiextensions.CustomResourceDefinition
	spec := secret.Label(fields["spec"], secret.Hidden)
	if runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"spec": spec}, &crd) != nil {
		return nil, false
	}
	schemas = map[string]schemaProps{}
	for _, version := range crd.Spec.Versions {
		if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			return nil, false
		}
		if version.Served {
			schemas[version.Name] = *version.Schema.OpenAPIV3Schema
		}
	}
	return schemas, true
}

func allKeys(a, b map[string]schemaProps) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// compareMember compares the schemas of one name, which either side may lack.
func compareMember(path field.Path, name string, before, after map[string]schemaProps) []SchemaChange {
	was, existed := before[name]
	now, exists := after[name]
	switch {
	case !exists:
		return []SchemaChange{{Effect: SchemaRemoved, Field: path.String()}}
	case !existed:
		return []SchemaChange{{Effect: SchemaAdded, Field: path.String()}}
	}
	return compareSchemas(path, was, now)
}

func compareSchemas(path field.Path, was, now schemaProps) []SchemaChange {
	var changes []SchemaChange
	if narrows(was, now) {
		changes = append(changes, SchemaChange{Effect: SchemaNarrowed, Field: path.String()})
	} else if !reflect.DeepEqual(ownRules(was), ownRules(now)) {
		changes = append(changes, SchemaChange{Effect: SchemaChanged, Field: path.String()})
	}
	for _, name := range allKeys(was.Properties, now.Properties) {
		member := path.With(field.Step{Key: name})
		property, exists := now.Properties[name]
		_, existed := was.Properties[name]
		wasRequired, isRequired := slices.Contains(was.Required, name), slices.Contains(now.Required, name)
		switch {
		// The server fills in a default before it looks for what is required.
		case isRequired && !wasRequired && property.Default == nil:
			changes = append(changes, SchemaChange{Effect: SchemaRequired, Field: member.String()})
		case exists && existed && wasRequired != isRequired:
			changes = append(changes, SchemaChange{Effect: SchemaChanged, Field: member.String()})
		}
		changes = append(changes, compareMember(member, name, was.Properties, now.Properties)...)
	}
	if before, after := itemSchema(was), itemSchema(now); before != nil && after != nil {
		changes = append(changes, compareSchemas(path.With(field.Step{Item: true, Index: -1}), *before, *after)...)
	}
	if before, after := valueSchema(was), valueSchema(now); before != nil && after != nil {
		changes = append(changes, compareSchemas(path.With(field.Step{Key: "*"}), *before, *after)...)
	}
	return changes
}

func itemSchema(list schemaProps) *schemaProps {
	if list.Items == nil {
		return nil
	}
	return list.Items.Schema
}

func valueSchema(object schemaProps) *schemaProps {
	if object.AdditionalProperties == nil {
		return nil
	}
	return object.AdditionalProperties.Schema
}

// ownRules is a schema without its prose, and without the parts that are compared by themselves.
func ownRules(s schemaProps) schemaProps {
	s.Description, s.Title, s.Example, s.ExternalDocs = "", "", nil, nil
	s.Properties, s.Required, s.Items = nil, nil, nil
	if s.AdditionalProperties != nil {
		s.AdditionalProperties = &apiextensions.JSONSchemaPropsOrBool{Allows: s.AdditionalProperties.Allows}
	}
	return s
}

// narrows reports whether a field's own rules refuse or drop a value that they took before. Of two patterns or
// two rules, it cannot tell which takes more.
func narrows(was, now schemaProps) bool {
	otherType := now.Type != "" && now.Type != was.Type && (was.Type != "integer" || now.Type != "number")
	lowerMaximum := lowers(was.Maximum, now.Maximum) || lowers(was.MaxLength, now.MaxLength) ||
		lowers(was.MaxItems, now.MaxItems) || lowers(was.MaxProperties, now.MaxProperties)
	higherMinimum := raises(was.Minimum, now.Minimum) || raisesCount(was.MinLength, now.MinLength) ||
		raisesCount(was.MinItems, now.MinItems) || raisesCount(was.MinProperties, now.MinProperties)
	newRule := was.Pattern == "" && now.Pattern != "" || len(now.XValidations) > len(was.XValidations)
	closes := takesAnyKey(was) && !takesAnyKey(now)
	return otherType || lowerMaximum || higherMinimum || newRule || closes || losesValue(was.Enum, now.Enum)
}

func lowers[N int64 | float64](was, now *N) bool { return now != nil && (was == nil || *now < *was) }

func raises[N int64 | float64](was, now *N) bool { return now != nil && (was == nil || *now > *was) }

func raisesCount(was, now *int64) bool { return raises(was, now) && *now > 0 }

func takesAnyKey(s schemaProps) bool {
	return s.AdditionalProperties != nil || s.XPreserveUnknownFields != nil && *s.XPreserveUnknownFields
}

// losesValue compares two enums. An empty one allows every value.
func losesValue(was, now []apiextensions.JSON) bool {
	isLost := func(value apiextensions.JSON) bool {
		return !slices.ContainsFunc(now, func(kept apiextensions.JSON) bool { return slices.Equal(kept.Raw, value.Raw) })
	}
	return len(now) > 0 && (len(was) == 0 || slices.ContainsFunc(was, isLost))
}
