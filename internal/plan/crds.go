package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

// WithCRDs returns the input with some CRDs that come before any that it would find itself.
func (in Input) WithCRDs(given []*manifest.Object) Input {
	findCRD, namespaced := in.CRD, in.Namespaced
	in.CRD = func(gvk schema.GroupVersionKind, side Side) *Definition {
		if i := slices.IndexFunc(given, func(crd *manifest.Object) bool { return manifest.Serves(crd, gvk) }); i >= 0 {
			return &Definition{CRD: given[i]}
		}
		if findCRD == nil {
			return nil
		}
		return findCRD(gvk, side)
	}
	in.Namespaced = func(kind schema.GroupKind) (bool, bool) {
		if i := slices.IndexFunc(given, func(crd *manifest.Object) bool { return manifest.Defined(crd) == kind }); i >= 0 {
			return manifest.DefinesNamespaced(given[i]), true
		}
		if namespaced == nil {
			return false, false
		}
		return namespaced(kind)
	}
	return in
}
