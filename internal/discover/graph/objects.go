package graph

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
)

// Objects are an app's manifests, for looking things up.
type Objects struct {
	All    []*manifest.Manifest
	byName map[manifest.ID][]*manifest.Manifest
	// Borrowed means that some are the other side's.
	Borrowed bool
}

// objectsOf builds an app. What it cannot build on this side only is taken from the other, or all that
// those objects deploy would seem to come or go.
func objectsOf(ctx context.Context, x *Explorer, a *Node) *Objects {
	found := &Objects{byName: map[manifest.ID][]*manifest.Manifest{}}
	if partial, ok := buildPartial(ctx, x, a); ok {
		found.add(x, a, partial)
		return found
	}
	out := x.Build(ctx, a)
	found.add(x, a, out.Manifests)
	if other := counterpart(x, a); other != nil && !out.Complete() && (a.Revision.IsHead() || !out.Missing) {
		found.Borrowed = true
		found.add(x, other, slices.DeleteFunc(x.Build(ctx, other).Manifests, func(m *manifest.Manifest) bool { return found.Find(m.ID()) != nil }))
	}
	return found
}

func (o *Objects) add(x *Explorer, a *Node, manifests []*manifest.Manifest) {
	for _, m := range manifests {
		id := m.ID()
		// A deployer object looks up its sources in its own namespace.
		if id.Namespace == "" && x.Kinds.Has(id.GroupKind) {
			m = m.In(a.Namespace)
		}
		id.Namespace = ""
		o.All = append(o.All, m)
		o.byName[id] = append(o.byName[id], m)
	}
}

// Find takes an empty namespace, here or there, for any. The objects may be nil.
func (o *Objects) Find(id manifest.ID) *manifest.Manifest {
	if o == nil {
		return nil
	}
	namespace := id.Namespace
	id.Namespace = ""
	for _, m := range o.byName[id] {
		if sameNamespace(m.GetNamespace(), namespace) {
			return m
		}
	}
	return nil
}
