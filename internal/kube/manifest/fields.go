package manifest

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Field returns the value under a chain of keys without copying it, or nil.
func Field(fields map[string]any, keys ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, keys...)
	return value
}

// String returns the string under a chain of keys, or "".
func String(fields map[string]any, keys ...string) string {
	value, _ := Field(fields, keys...).(string)
	return value
}

// Map returns the map under a chain of keys, or nil.
func Map(fields map[string]any, keys ...string) map[string]any {
	value, _ := Field(fields, keys...).(map[string]any)
	return value
}

// Maps returns the maps in the list under a chain of keys.
func Maps(fields map[string]any, keys ...string) []map[string]any {
	list, _ := Field(fields, keys...).([]any)
	var maps []map[string]any
	for _, item := range list {
		if item, ok := item.(map[string]any); ok {
			maps = append(maps, item)
		}
	}
	return maps
}

// EachString calls visit with every string value inside value.
func EachString(value any, visit func(string)) {
	switch value := value.(type) {
	case string:
		visit(value)
	case []any:
		for _, item := range value {
			EachString(item, visit)
		}
	case map[string]any:
		for _, item := range value {
			EachString(item, visit)
		}
	}
}

// Holds reports whether a test is true of some string value inside value.
func Holds(value any, test func(string) bool) (found bool) {
	EachString(value, func(text string) { found = found || test(text) })
	return found
}

// ReplaceStrings replaces, in place, every string value inside value, and returns value.
func ReplaceStrings(value any, replace func(string) string) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		for i, item := range value {
			value[i] = ReplaceStrings(item, replace)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = ReplaceStrings(item, replace)
		}
	}
	return value
}

var (
	// Variable matches an expression such as ${NAME} or ${NAME:=default}. Its one group is the name.
	Variable = regexp.MustCompile(`\$\{#?([_[:alpha:]][_[:alnum:]]*)(?:[^{}]|\{[^{}]*\})*\}`)
	// VariableName matches the names that Flux accepts for a variable.
	VariableName = regexp.MustCompile(`^[_[:alpha:]][_[:alnum:]]*$`)
)

// HasVariable reports whether a text may hold a variable that was left in it because its value is unknown.
func HasVariable(text string) bool { return strings.Contains(text, "${") }
