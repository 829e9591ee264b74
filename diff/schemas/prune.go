package schemas

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/kube/manifest"
)

// An UnknownField is one that a schema does not have.
type UnknownField struct {
	// Path is written as by the API server: spec.rules[0].backendRef.
	Path string
	// NearMissOf is the name of the known field beside it that was most likely meant, if there is one.
	NearMissOf string
}

// Prune returns a copy of an object without the fields that a CRD does not know, and those fields in order.
// It finds none in a version that the CRD lacks.
func Prune(object, crd *manifest.Object) (*manifest.Object, []UnknownField) {
	pruned := object.DeepCopy()
	for _, version := range manifest.Maps(crd.Object, "spec", "versions") {
		root := manifest.Map(version, "schema", "openAPIV3Schema")
		if version["name"] == object.GroupVersionKind().Version && root != nil {
			return pruned, pruneObject(pruned.Object, root, "", true)
		}
	}
	return pruned, nil
}

func prune(value any, schema map[string]any, path string) []UnknownField {
	var unknown []UnknownField
	switch value := value.(type) {
	case map[string]any:
		// A value of the wrong type is for the server to refuse.
		if schema["type"] == "object" {
			unknown = pruneObject(value, schema, path+".", schema["x-kubernetes-embedded-resource"] == true)
		}
	case []any:
		for i, item := range value {
			unknown = append(unknown, prune(item, manifest.Map(schema, "items"), fmt.Sprintf("%s[%d]", path, i))...)
		}
	}
	return unknown
}

func pruneObject(fields, schema map[string]any, prefix string, isResource bool) []UnknownField {
	properties := manifest.Map(schema, "properties")
	var unknown []UnknownField
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case isResource && slices.Contains([]string{"apiVersion", "kind", "metadata"}, name):
		case properties[name] != nil:
			unknown = append(unknown, prune(fields[name], manifest.Map(properties, name), prefix+name)...)
		case schema["additionalProperties"] != nil:
			unknown = append(unknown, prune(fields[name], manifest.Map(schema, "additionalProperties"), prefix+name)...)
		case schema["x-kubernetes-preserve-unknown-fields"] != true:
			delete(fields, name)
			unknown = append(unknown, UnknownField{prefix + name, nearMiss(name, properties)})
		}
	}
	return unknown
}

func nearMiss(name string, properties map[string]any) string {
	camelCase := strings.NewReplacer("_", "", "-", "").Replace(name)
	for _, known := range slices.Sorted(maps.Keys(properties)) {
		if manifest.NearMiss(name, known) || strings.EqualFold(camelCase, known) {
			return known
		}
	}
	return ""
}
