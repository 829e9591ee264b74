package discover

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/kustomize"
)

// buildOutline builds a root only to read its deployer objects. A bootstrap holds its tool's CRDs, which take
// most of the time, and is built again as its variables come out. So the outline leaves the CRDs out, and
// fills the variables in afterwards. It reports false if that does not pay or does not work.
func buildOutline(ctx context.Context, a *app) ([]*manifest.Manifest, bool) {
	g := a.graph
	if len(a.Sources) != 1 || !isLocal(a.Sources[0]) || len(a.inputs.trees) > 0 || a.Error != "" || a.Unknown != "" {
		return nil, false
	}
	holdsCRDs := false
	for name := range a.inputs.manifests {
		holdsCRDs = holdsCRDs || len(g.summary(name).crdGroups) > 0
	}
	if !holdsCRDs || !mayDeclare(a) {
		return nil, false
	}
	source := a.Sources[0]
	result, err := g.built.Get(fmt.Sprint(g.isHead && g.differs(source), "filled outline", encode(source)), func() (render.Output, error) {
		result, err := buildBare(ctx, a, source)
		if err == nil {
			result.Manifests, err = g.Renderer.Substitute(ctx, result.Manifests, source)
		}
		return result, err
	})
	return withOrigins(a, result.Manifests), err == nil
}

// buildBare builds a source without its CRDs, and without the settings that only make a build fail or
// that apply afterwards.
func buildBare(ctx context.Context, a *app, source deployer.Source) (render.Output, error) {
	g := a.graph
	bare := source
	bare.Substitution, bare.Labels, bare.Annotations = nil, nil, nil
	if kustomize.Find(g.fsys, source.Path) != "" && kustomize.FormatOf(g.fsys, source) == deployer.FormatKustomize {
		bare = deployer.Source{Path: source.Path, Kustomize: deployer.Kustomize{
			Overlay: source.Kustomize.Overlay, IgnoreMissingComponents: true, LoadAnywhere: true,
		}}
	}
	buildWithPatches := func(patches []types.Patch) (render.Output, error) {
		bare.Kustomize.Overlay.Patches = patches
		request := newRequest(a, bare, nil)
		request.Files = withoutCRDs{g.fsys, g.revision}
		return buildOnce(ctx, a, "outline", request)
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

// withoutCRDs is a revision's files with empty lines in place of each CRD.
type withoutCRDs struct {
	fs.FS
	revision *revision
}

func (w withoutCRDs) Lstat(name string) (fs.FileInfo, error)     { return fs.Lstat(w.FS, name) }
func (w withoutCRDs) ReadLink(name string) (string, error)       { return fs.ReadLink(w.FS, name) }
func (w withoutCRDs) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(w.FS, name) }

func (w withoutCRDs) Open(name string) (fs.File, error) {
	if !isYAML(name) || len(w.revision.summary(name).crdGroups) == 0 {
		return w.FS.Open(name)
	}
	var kept []byte
	lines := 0
	for first, document := range manifest.Documents(w.revision.summary(name).text) {
		if held := typesIn(document); len(held) == 1 && held[0].GroupKind() == manifest.CRD {
			continue
		}
		if first > 1 {
			kept = append(kept, bytes.Repeat([]byte("\n"), max(0, first-2-lines))...)
			kept = append(kept, "---\n"...)
		}
		kept = append(kept, document...)
		lines = first - 1 + bytes.Count(document, []byte("\n"))
	}
	return tree.File(tree.Info(name, 0), kept), nil
}
