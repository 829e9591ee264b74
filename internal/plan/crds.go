package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

// A CRDKey asks for the definition of a kind before or after the change.
type CRDKey struct {
	schema.GroupVersionKind
	Side Side
}

// CRD returns a definition from outside the target, or nil. It reports false if nobody has looked for it.
func (t *Target) CRD(key CRDKey) (found *Definition, searched bool) {
	if i := slices.IndexFunc(t.GivenCRDs, func(crd *manifest.Object) bool { return manifest.Serves(crd, key.GroupVersionKind) }); i >= 0 {
		return &Definition{CRD: t.GivenCRDs[i]}, true
	}
	found, searched = t.CRDs[key]
	return found, searched
}

// Kinds returns those of its objects, on either side.
func (in Input) Kinds() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for _, m := range slices.Concat(in.Base.manifests(), in.Head.manifests()) {
		kinds[manifest.KindOf(m.Object)] = true
	}
	return kinds
}

// NeededCRDs returns the kinds of which only a CRD from elsewhere can tell whether they have a namespace.
// Finding one may take rendering charts, which only an edit of more than labels is worth.
func (in Input) NeededCRDs() []CRDKey {
	base, head := byKind(in.Base.manifests()), byKind(in.Head.manifests())
	own := slices.Concat(base[manifest.CRD], head[manifest.CRD])
	var needed []CRDKey
	for kind := range in.Kinds() {
		_, known := in.Namespaced[kind]
		known = known || manifest.BuiltIn(kind.Group) || slices.ContainsFunc(own, func(crd *manifest.Object) bool { return manifest.Defined(crd) == kind })
		if !known && !slices.EqualFunc(base[kind], head[kind], manifest.SameButLabels) {
			needed = append(needed, CRDKey{slices.Concat(head[kind], base[kind])[0].GroupVersionKind(), Head})
		}
	}
	return needed
}
