package discover

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/kube/manifest"
)

// objects are an app's manifests, for looking things up.
type objects struct {
	all    []*manifest.Manifest
	byName map[manifest.ID][]*manifest.Manifest
	// borrowed means that some are the other side's.
	borrowed bool
}

// objectsOf builds an app. What it cannot build on this side only is taken from the other, or all that
// those objects deploy would seem to come or go.
func objectsOf(ctx context.Context, a *app) *objects {
	found := &objects{byName: map[manifest.ID][]*manifest.Manifest{}}
	if outline, ok := buildOutline(ctx, a); ok {
		found.add(a, outline)
		return found
	}
	out := buildApp(ctx, a)
	found.add(a, out.manifests)
	if other := a.counterpart(); other != nil && !out.complete() && (a.graph.isHead || !out.missing) {
		found.borrowed = true
		found.add(other, slices.DeleteFunc(buildApp(ctx, other).manifests, func(m *manifest.Manifest) bool { return found.find(m.ID()) != nil }))
	}
	return found
}

func (o *objects) add(a *app, manifests []*manifest.Manifest) {
	for _, m := range manifests {
		id := m.ID()
		// A deployer object looks up its sources in its own namespace.
		if id.Namespace == "" && a.graph.kinds.tools[id.GroupKind] != nil {
			m = m.In(a.Namespace)
		}
		id.Namespace = ""
		o.all = append(o.all, m)
		o.byName[id] = append(o.byName[id], m)
	}
}

// find takes an empty namespace, here or there, for any. The objects may be nil.
func (o *objects) find(id manifest.ID) *manifest.Manifest {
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
