package predict

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/org/diffbot/internal/manifest"
)

// customKinds groups the items of kinds that need a CRD.
func customKinds(items []*item) map[schema.GroupKind][]*item {
	kinds := map[schema.GroupKind][]*item{}
	for _, it := range items {
		if !manifest.BuiltIn(it.id.Group) {
			kinds[it.id.GroupKind] = append(kinds[it.id.GroupKind], it)
		}
	}
	return kinds
}

// define serves a kind by the first CRD that is given and valid, or else by one without a schema.
func (s *stage) define(ctx context.Context, items []*item, candidates ...*manifest.Object) error {
	kind := items[0].id.GroupKind
	for _, crd := range candidates {
		if crd != nil && s.tryInstall(ctx, crd) {
			delete(s.schemaless, kind)
			return nil
		}
	}
	// If even that is refused, the kind's name is not valid, and its objects are rejected as not served.
	s.schemaless[kind] = s.tryInstall(ctx, schemaless(items))
	return ctx.Err()
}

func (s *stage) tryInstall(ctx context.Context, crd *manifest.Object) bool {
	if s.box.install(ctx, crd) != nil {
		return false
	}
	s.kinds, s.definitions[manifest.Defined(crd)] = s.kinds.With(crd), crd
	return true
}

// defineHead moves each kind in use to the definition that it has after the change.
func (s *stage) defineHead(ctx context.Context) error {
	for kind, items := range customKinds(s.subjects) {
		own := s.ownCRD(kind)
		var crd *manifest.Object
		switch {
		case own != nil && own.Head != nil:
			crd = own.Head
		case s.seeded:
			crd = borrow(s.Head, items, func(it *item) *manifest.Object { return it.Head })
		default:
			crd = arriving(s.Arriving, kind)
		}
		if crd != nil && s.tryInstall(ctx, crd) {
			delete(s.schemaless, kind)
			continue
		}
		// A CRD from elsewhere may be out of date, so a version that it lacks is no reason to reject.
		unserved := func(it *item) bool {
			_, served := s.kinds.Resource(it.subject().GroupVersionKind())
			return !served
		}
		if _, known := s.kinds.Lookup(kind); !known || own == nil && slices.ContainsFunc(items, unserved) {
			if err := s.define(ctx, items); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// ownCRD returns the item that defines a kind, if the target has one.
func (r *run) ownCRD(kind schema.GroupKind) *item {
	crds := r.where(func(it *item) bool { return it.id.GroupKind == manifest.CRD && manifest.Defined(it.subject()) == kind })
	if len(crds) == 0 {
		return nil
	}
	// Of a removed and an added one, the added one counts.
	return crds[max(0, slices.IndexFunc(crds, func(it *item) bool { return it.Head != nil }))]
}

func arriving(objects []*manifest.Object, kind schema.GroupKind) *manifest.Object {
	for _, crd := range crdsIn(objects) {
		if manifest.Defined(crd) == kind {
			return crd
		}
	}
	return nil
}

// borrow finds a CRD outside the target that serves all the items' manifests on one side.
func borrow(side Side, items []*item, desired func(*item) *manifest.Object) *manifest.Object {
	var crd *manifest.Object
	for _, it := range items {
		if o := desired(it); o != nil {
			crd = cmp.Or(crd, side.schema(o.GroupVersionKind()))
			if crd == nil || !slices.Contains(manifest.ServedVersions(crd), o.GroupVersionKind().Version) {
				return nil
			}
		}
	}
	return crd
}

// schemaless returns a CRD that takes anything, in every version that the items use.
func schemaless(items []*item) *manifest.Object {
	kind := items[0].id.GroupKind
	var names []string
	for _, it := range items {
		for _, o := range []*manifest.Object{it.Base, it.Head} {
			if o != nil {
				names = append(names, o.GroupVersionKind().Version)
			}
		}
	}
	slices.Sort(names)
	var versions []any
	for i, name := range slices.Compact(names) {
		versions = append(versions, map[string]any{
			"name": name, "served": true, "storage": i == 0,
			"schema": map[string]any{"openAPIV3Schema": map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
		})
	}
	scope := "Namespaced"
	if items[0].id.Namespace == "" {
		scope = "Cluster"
	}
	resource := manifest.GuessResource(kind.Kind)
	return &manifest.Object{Object: map[string]any{
		"apiVersion": crdResource.GroupVersion().String(), "kind": manifest.CRD.Kind,
		"metadata": map[string]any{"name": resource + "." + kind.Group},
		"spec": map[string]any{
			"group": kind.Group, "scope": scope, "versions": versions,
			"names": map[string]any{"kind": kind.Kind, "plural": resource},
		},
	}}
}

// offByDefault reports whether a built-in API that the sandbox does not serve could be turned on in a cluster.
func offByDefault(gvk schema.GroupVersionKind, version string) bool {
	typed, err := scheme.Scheme.New(gvk)
	if err != nil || !strings.Contains(gvk.Version, "alpha") && !strings.Contains(gvk.Version, "beta") {
		return false
	}
	lifecycle, dated := typed.(interface{ APILifecycleRemoved() (major, minor int) })
	if !dated {
		return false
	}
	_, removed := lifecycle.APILifecycleRemoved()
	minor, _ := strconv.Atoi(strings.TrimPrefix(version, "1."))
	return removed > minor
}
