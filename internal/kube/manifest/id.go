// Package manifest holds what every stage needs to know about a Kubernetes object:
// its identity, which kinds are built in, and how to read manifests.
package manifest

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// An Object is a manifest or a stored object.
type Object = unstructured.Unstructured

// An ID identifies an object. The API version is no part of it.
type ID struct {
	schema.GroupKind
	Namespace, Name string
}

// IDOf returns the identity of an object. One that the server is to name goes by its generateName.
func IDOf(o *Object) ID {
	return ID{KindOf(o), o.GetNamespace(), cmp.Or(o.GetName(), o.GetGenerateName())}
}

// KindOf returns the group and kind of an object.
func KindOf(o *Object) schema.GroupKind {
	return o.GroupVersionKind().GroupKind()
}

func (id ID) String() string {
	return id.Kind + " " + strings.TrimPrefix(id.Namespace+"/"+id.Name, "/")
}

// Compare orders identities by kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(
		cmp.Compare(id.Kind, other.Kind),
		cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Namespace, other.Namespace),
		cmp.Compare(id.Name, other.Name),
	)
}

// Unaddressable says why no request can be made for an object, or returns "".
func Unaddressable(manifest *Object) string {
	if faults := content.IsPathSegmentName(manifest.GetName()); len(faults) > 0 {
		return "metadata.name: " + faults[0]
	}
	if faults := content.IsPathSegmentName(manifest.GetNamespace()); len(faults) > 0 {
		return "metadata.namespace: " + faults[0]
	}
	return ""
}
