package graph

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// chartDefines reports whether an app's chart may hold a CRD of an API group.
func chartDefines(ctx context.Context, x *Explorer, a *Node, source deployer.Source, group string) bool {
	groups := x.chartGroups.Value(chartKey(a, source, ""), func() []string {
		return x.Renderer.DefinedGroups(ctx, newRequest(x, a, source, nil))
	})
	return slices.Contains(groups, group)
}

// shippedCRDs returns the CRDs under files/ in an app's chart that may define a kind.
func shippedCRDs(ctx context.Context, x *Explorer, a *Node, source deployer.Source, kind string) []*manifest.Manifest {
	return x.shipped.Value(chartKey(a, source, kind), func() []*manifest.Manifest {
		return x.Renderer.ShippedCRDs(ctx, newRequest(x, a, source, nil), kind)
	})
}

// chartKey is the same for all apps of one chart, whatever their values.
func chartKey(a *Node, source deployer.Source, variant string) string {
	chart := deployer.Source{From: source.From, Path: source.Path, Artifact: source.Artifact, Format: source.Format, Chart: &deployer.Chart{}}
	return buildKey(a.Revision, variant, chart)
}
