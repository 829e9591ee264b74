package schemas

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A Download returns the file at a URL. Its error for a missing one is an [fs.ErrNotExist].
type Download = func(ctx context.Context, url string) ([]byte, error)

// FromCatalog makes a CRD with one version from GROUP/kind_VERSION.json in a catalogue.
// It returns nil and no error if the catalogue has no such file.
func FromCatalog(
	ctx context.Context, download Download, catalogURL string, kind schema.GroupVersionKind, namespaced bool,
) (*manifest.Object, error) {
	catalog, err := url.Parse(catalogURL)
	if err != nil {
		return nil, errors.New("the schema catalogue's URL is not valid")
	}
	singular := strings.ToLower(kind.Kind)
	// A manifest gives these names, and must not steer the request out of the catalogue.
	if len(validation.IsDNS1123Subdomain(kind.Group))+len(validation.IsDNS1035Label(singular+"-"+kind.Version)) > 0 {
		return nil, nil
	}
	file := kind.Group + "/" + singular + "_" + kind.Version + ".json"
	text, err := download(ctx, catalog.JoinPath(file).String())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s of the schema catalogue: %w", file, err)
	}
	var root map[string]any
	if json.Unmarshal(text, &root) != nil || root["type"] != "object" && root["properties"] == nil {
		return nil, fmt.Errorf("%s of the schema catalogue is not the JSON Schema of an object", file)
	}
	return madeUp(kind.GroupKind(), namespaced, version(kind.Version, root)), nil
}

// Schemaless returns a CRD that takes anything, in each of some versions.
func Schemaless(kind schema.GroupKind, names []string, namespaced bool) *manifest.Object {
	var versions []any
	for i, name := range names {
		entry := version(name, map[string]any{"x-kubernetes-preserve-unknown-fields": true})
		entry["storage"] = i == 0
		versions = append(versions, entry)
	}
	return madeUp(kind, namespaced, versions...)
}

func madeUp(kind schema.GroupKind, namespaced bool, versions ...any) *manifest.Object {
	names := map[string]any{"kind": kind.Kind, "singular": strings.ToLower(kind.Kind), "plural": manifest.GuessResource(kind.Kind)}
	return define(map[string]any{"group": kind.Group, "scope": scope(namespaced), "names": names, "versions": versions})
}

func version(name string, root map[string]any) map[string]any {
	makeStructural(root)
	root["type"] = "object"
	result := map[string]any{"name": name, "served": true, "storage": true, "schema": map[string]any{"openAPIV3Schema": root}}
	properties := manifest.Map(root, "properties")
	if properties["metadata"] != nil {
		properties["metadata"] = map[string]any{"type": "object"} // A CRD may say no more of it.
	}
	if properties["status"] != nil {
		result["subresources"] = map[string]any{"status": map[string]any{}}
	}
	return result
}

// makeStructural undoes what a catalogue does to a CRD's schema for the sake of plain JSON Schema validators.
func makeStructural(node map[string]any) {
	for _, key := range []string{"$schema", "$id", "id", "description"} {
		delete(node, key)
	}
	properties := manifest.Map(node, "properties")
	if node["additionalProperties"] == false || len(properties) > 0 {
		delete(node, "additionalProperties")
	}
	if types, isList := node["type"].([]any); isList && len(types) == 2 && slices.Contains(types, "null") {
		node["type"] = types[1-slices.Index(types, "null")]
		node["nullable"] = true
	}
	if isIntOrString(manifest.Maps(node, "oneOf")) {
		delete(node, "oneOf")
		delete(node, "type")
		node["x-kubernetes-int-or-string"] = true
	}
	children := slices.Concat(manifest.Maps(node, "allOf"), manifest.Maps(node, "anyOf"), manifest.Maps(node, "oneOf"))
	children = append(children, manifest.Map(node, "items"), manifest.Map(node, "additionalProperties"), manifest.Map(node, "not"))
	for name := range properties {
		child := manifest.Map(properties, name)
		if child == nil { // Beside a field that is called properties, catalogues put a stray additionalProperties.
			delete(properties, name)
		}
		children = append(children, child)
	}
	for _, child := range children {
		if child != nil {
			makeStructural(child)
		}
	}
}

func isIntOrString(choices []map[string]any) bool {
	var types []string
	for _, choice := range choices {
		types = append(types, manifest.String(choice, "type"))
	}
	slices.Sort(types)
	return slices.Equal(types, []string{"integer", "string"})
}
