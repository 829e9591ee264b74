package manifest

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// In returns the manifest in a namespace: itself if it is there already, and else a copy.
func (m *Manifest) In(namespace string) *Manifest {
	if m.GetNamespace() == namespace {
		return m
	}
	placed := *m
	placed.Object = m.DeepCopy()
	placed.SetNamespace(namespace)
	return &placed
}

// DefinesNamespaced reports whether the objects of a CRD's kind have a namespace.
func DefinesNamespaced(crd *Object) bool { return String(crd.Object, "spec", "scope") != "Cluster" }

// Serves reports whether an object is a CRD that serves a kind in a version.
func Serves(crd *Object, gvk schema.GroupVersionKind) bool {
	return crd.GroupVersionKind() == CRD.WithVersion("v1") && Defined(crd) == gvk.GroupKind() &&
		slices.Contains(ServedVersions(crd), gvk.Version)
}
