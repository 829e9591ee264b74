// Package schemas finds a CRD for a kind whose own is not in the repository.
//
// [BuiltIn] has those of some widely used projects, and [FromCatalog] makes one from a public
// catalogue's schema. Either may be older than the cluster's, so [Prune] takes out the fields that
// it does not know, and tells a likely typo from what may be a newer field.
package schemas

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/kube/manifest"
)

//go:generate go run -C generate .

// files holds the spec of each CRD, in a folder that is named for its scope.
//
//go:embed crds/*/*.json.gz
var files embed.FS

// BuiltIn returns a new copy of a kind's CRD, or nil if there is none.
func BuiltIn(kind schema.GroupKind) *manifest.Object {
	namespaced, known := Namespaced(kind)
	if !known {
		return nil
	}
	spec, err := readSpec(fileName(kind, namespaced))
	if err != nil {
		panic(fmt.Sprintf("the built-in CRD of %s is damaged: %v", kind, err))
	}
	return define(spec)
}

// Namespaced gives the scope of a kind that has a built-in CRD, without loading that.
func Namespaced(kind schema.GroupKind) (namespaced, known bool) {
	if _, err := fs.Stat(files, fileName(kind, true)); err == nil {
		return true, true
	}
	_, err := fs.Stat(files, fileName(kind, false))
	return false, err == nil
}

// Stable reports whether a kind has a built-in CRD that can stand in for any release's, as those of Flux and
// Gateway API can. Other projects tighten and loosen the rules of an API version from one release to the next.
func Stable(kind schema.GroupKind) bool {
	_, known := Namespaced(kind)
	return known && (strings.HasSuffix(kind.Group, ".toolkit.fluxcd.io") || kind.Group == "gateway.networking.k8s.io")
}

func fileName(kind schema.GroupKind, namespaced bool) string {
	return "crds/" + scope(namespaced) + "/" + kind.Kind + "." + kind.Group + ".json.gz"
}

func scope(namespaced bool) string {
	if namespaced {
		return "Namespaced"
	}
	return "Cluster"
}

func readSpec(name string) (map[string]any, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(unzipped)
	if err != nil {
		return nil, err
	}
	var spec map[string]any
	err = json.Unmarshal(text, &spec)
	return spec, err
}

func define(spec map[string]any) *manifest.Object {
	crd := &manifest.Object{Object: map[string]any{"spec": spec}}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	crd.SetName(manifest.String(spec, "names", "plural") + "." + manifest.String(spec, "group"))
	// The server wants this for a group under k8s.io, and ignores it for others.
	crd.SetAnnotations(map[string]string{"api-approved.kubernetes.io": "unapproved"})
	return crd
}
