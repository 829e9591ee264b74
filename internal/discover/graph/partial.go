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

// buildPartial builds a root only to read its deployer objects. A bootstrap holds its tool's CRDs, which take
// most of the time, and is built again as its variables come out. So a partial build leaves the CRDs out, and
// fills the variables in afterwards. It reports false if that does not pay or does not work.
func buildPartial(ctx context.Context, x *Explorer, a *Node) ([]*manifest.Manifest, bool) {
	r := a.Revision
	if len(a.Sources) != 1 || !files.IsLocal(a.Sources[0]) || len(a.Inputs.Trees) > 0 || a.Error != "" || a.Unknown != "" {
		return nil, false
	}
	holdsCRDs := false
	for name := range a.Inputs.Manifests {
		holdsCRDs = holdsCRDs || len(r.Summary(name).CRDGroups) > 0
	}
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
