package graph

import (
	"context"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/kustomize"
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
	out := buildShared(ctx, x, a)
	found.add(x, a, out.Manifests)
	if other := counterpart(x, a); other != nil && !out.Complete() && (a.Revision.IsHead() || !out.Missing) {
		found.Borrowed = true
		found.add(x, other, slices.DeleteFunc(buildShared(ctx, x, other).Manifests, func(m *manifest.Manifest) bool { return found.Find(m.ID()) != nil }))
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

// buildPartial builds a root only to read its deployer objects. A bootstrap holds its tool's CRDs, which take
// most of the time, and is built again as its variables come out. So a partial build leaves the CRDs out, and
// fills the variables in afterwards. It reports false if that does not pay or does not work.
func buildPartial(ctx context.Context, x *Explorer, a *Node) ([]*manifest.Manifest, bool) {
	r := a.Revision
	if len(a.Sources) != 1 || !files.IsLocal(a.Sources[0]) || len(a.Inputs.Trees) > 0 || a.Error != "" || a.Unknown != "" {
		return nil, false
	}
	holdsCRDs := anyManifestFile(a, func(name string) bool { return len(r.Summary(name).CRDGroups) > 0 })
	if !holdsCRDs || !x.MayDeclare(a) {
		return nil, false
	}
	source := a.Sources[0]
	result, err := x.built.Get(buildKey(r, "filled partial", source), func() (render.Output, error) {
		result, err := buildBare(ctx, x, a, source)
		if err == nil {
			result.Manifests, err = x.Renderer.Substitute(ctx, result.Manifests, source)
		}
		return result, err
	})
	return withOrigins(a, result.Manifests), err == nil
}

// buildBare builds a source without its CRDs, and without the settings that only make a build fail or
// that apply afterwards.
func buildBare(ctx context.Context, x *Explorer, a *Node, source deployer.Source) (render.Output, error) {
	r := a.Revision
	bare := source
	bare.Substitution, bare.Labels, bare.Annotations = nil, nil, nil
	if kustomize.Find(r.FS, source.Path) != "" && kustomize.FormatOf(r.FS, source) == deployer.FormatKustomize {
		bare = deployer.Source{Path: source.Path, Kustomize: deployer.Kustomize{
			Overlay: source.Kustomize.Overlay, IgnoreMissingComponents: true, LoadAnywhere: true,
		}}
	}
	buildWithPatches := func(patches []types.Patch) (render.Output, error) {
		bare.Kustomize.Overlay.Patches = patches
		request := newRequest(x, a, bare, nil)
		request.Files = files.WithoutCRDs(r)
		return buildOnce(ctx, x, a, "partial", request)
	}
	// The patches hold variables too, and are often defaults for kinds that this root lacks.
	result, err := buildWithPatches(nil)
	patches := source.Kustomize.Overlay.Patches
	if err == nil && slices.ContainsFunc(patches, func(patch types.Patch) bool { return mayPatch(patch, result.Manifests) }) {
		return buildWithPatches(patches)
	}
	return result, err
}

func mayPatch(patch types.Patch, manifests []*manifest.Manifest) bool {
	if patch.Target == nil || patch.Target.Kind == "" || regexp.QuoteMeta(patch.Target.Kind) != patch.Target.Kind {
		return true
	}
	return slices.ContainsFunc(manifests, func(m *manifest.Manifest) bool { return m.GetKind() == patch.Target.Kind })
}
