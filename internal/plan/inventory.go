package plan

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

type manifestsByID map[manifest.ID]*manifest.Manifest

// An inventory is a target's manifests by the identity that they have in the cluster.
// This file is the one place that decides an object's namespace.
type inventory struct {
	Input
	base, head manifestsByID
	// order is the position of each object in the head's build.
	order map[manifest.ID]int
	// defaulted holds the objects for which neither the manifest nor the deployer names a namespace.
	defaulted map[manifest.ID]bool
}

func newInventory(input Input) *inventory {
	inv := &inventory{
		Input: input,
		base:  manifestsByID{}, head: manifestsByID{},
		order: map[manifest.ID]int{}, defaulted: map[manifest.ID]bool{},
	}
	namespaced := scopes(input)
	for _, m := range input.Base.manifests() {
		placed := inv.place(m, input.Base, namespaced)
		inv.base[placed.ID()] = placed
	}
	for i, m := range input.Head.manifests() {
		placed := inv.place(m, input.Head, namespaced)
		id := placed.ID()
		inv.head[id] = placed
		inv.order[id] = i
	}
	if input.Head != nil && input.Head.Incomplete {
		// What is missing from a broken head is not known to be removed.
		maps.DeleteFunc(inv.base, func(id manifest.ID, _ *manifest.Manifest) bool { return inv.head[id] == nil })
	}
	inv.applySelector()
	return inv
}

func (b *Build) manifests() []*manifest.Manifest {
	if b == nil {
		return nil
	}
	return b.Manifests
}

func (inv *inventory) place(m *manifest.Manifest, build *Build, namespaced map[schema.GroupKind]bool) *manifest.Manifest {
	namespace := ""
	if namespaced[manifest.KindOf(m.Object)] {
		namespace = cmp.Or(m.GetNamespace(), build.App.Namespace, inv.defaultNamespace())
	}
	placed := m.In(namespace)
	inv.defaulted[placed.ID()] = namespace != "" && cmp.Or(m.GetNamespace(), build.App.Namespace) == ""
	return placed
}

func (inv *inventory) defaultNamespace() string {
	return cmp.Or(inv.Overrides.Namespace, inv.Overrides.ContextNamespace, "default")
}

// applySelector goes by the head's labels for an object whose labels change.
func (inv *inventory) applySelector() {
	selector := inv.Overrides.Selector
	if selector == nil || selector.Empty() {
		return
	}
	for _, side := range []manifestsByID{inv.head, inv.base} {
		for id, m := range side {
			if !selector.Matches(labels.Set(cmp.Or(inv.head[id], m).GetLabels())) {
				delete(inv.base, id)
				delete(inv.head, id)
			}
		}
	}
}

// scopes says for each kind in a target whether it has a namespace.
func scopes(input Input) map[schema.GroupKind]bool {
	base, head := byKind(input.Base.manifests()), byKind(input.Head.manifests())
	defined := map[schema.GroupKind]*manifest.Object{}
	for _, crd := range slices.Concat(base[manifest.CRD], head[manifest.CRD]) {
		defined[manifest.Defined(crd)] = crd
	}
	namespaced := map[schema.GroupKind]bool{}
	for kind := range input.Kinds() {
		namespaced[kind] = hasNamespace(input, defined[kind], slices.Concat(head[kind], base[kind]))
	}
	return namespaced
}

// hasNamespace takes all objects of one kind, and the target's own CRD for it if there is one.
func hasNamespace(input Input, crd *manifest.Object, objects []*manifest.Object) bool {
	gvk := objects[0].GroupVersionKind()
	builtIn := manifest.BuiltIn(gvk.Group)
	if crd != nil && !builtIn {
		return manifest.DefinesNamespaced(crd)
	}
	if namespaced, known := input.Namespaced[gvk.GroupKind()]; known {
		return namespaced
	}
	if builtIn {
		return !manifest.ClusterScoped(gvk.GroupKind())
	}
	if found, _ := input.CRD(CRDKey{gvk, Head}); found != nil {
		return manifest.DefinesNamespaced(found.CRD)
	}
	if manifest.SeemsClusterScoped(gvk.GroupKind()) {
		return false
	}
	return cmp.Or(cmp.Or(input.Head, input.Base).App.Namespace, input.Overrides.Namespace) != "" ||
		slices.ContainsFunc(objects, func(o *manifest.Object) bool { return o.GetNamespace() != "" })
}

func byKind(manifests []*manifest.Manifest) map[schema.GroupKind][]*manifest.Object {
	kinds := map[schema.GroupKind][]*manifest.Object{}
	for _, m := range manifests {
		kind := manifest.KindOf(m.Object)
		kinds[kind] = append(kinds[kind], m.Object)
	}
	return kinds
}
