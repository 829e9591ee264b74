package graph

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/schemas"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// maxChartSearch bounds the look through a cluster's unchanged charts, which may all have to be downloaded.
const maxChartSearch = time.Minute

// FindCRD returns the definition of a kind for an app: the one that its cluster gets, or else any in the repository.
func (x *Explorer) FindCRD(ctx context.Context, a *Node, key plan.CRDKey) *plan.Definition {
	g, gvk := x.Head, key.GroupVersionKind
	if key.Side == plan.Base {
		g = x.Base
	}
	deployed := builtCRDs(g, a)
	var elsewhere []*manifest.Object
	for _, written := range writtenCRDs(g.Revision, a, gvk.Group, gvk.Kind) {
		reads := func(other *Node) bool {
			return other.Inputs.Manifests[written.Origin.File] && other.Location().Is(a.Location())
		}
		if slices.ContainsFunc(g.Nodes, reads) {
			deployed = append(deployed, written.Object)
		} else {
			elsewhere = append(elsewhere, written.Object)
		}
	}
	defines := func(crd *manifest.Object) bool { return manifest.Serves(crd, gvk) }
	ofKind := func(crd *manifest.Object) bool { return manifest.Defined(crd) == gvk.GroupKind() }
	if i := slices.IndexFunc(deployed, defines); i >= 0 {
		return &plan.Definition{CRD: deployed[i], Deployed: true}
	}
	if i := slices.IndexFunc(deployed, ofKind); i >= 0 {
		return &plan.Definition{CRD: deployed[i], Deployed: true}
	}
	if i := slices.IndexFunc(elsewhere, defines); i >= 0 {
		return &plan.Definition{CRD: elsewhere[i]}
	}
	// A chart's CRD would add too little to the built-in one to be worth downloading every chart for.
	if schemas.Stable(gvk.GroupKind()) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, maxChartSearch)
	defer cancel()
	if crd := chartCRD(ctx, x, g, a, gvk.Group, defines); crd != nil {
		return &plan.Definition{CRD: crd, Deployed: true}
	}
	// A hook most likely installs such a file, but nothing shows that it does.
	shipped := func(chart *Node, source deployer.Source) []*manifest.Manifest {
		return shippedCRDs(limited, x, chart, source, gvk.Kind)
	}
	if crd := searchCharts(limited, x, g, a, gvk.Group, defines, shipped); crd != nil {
		return &plan.Definition{CRD: crd}
	}
	return nil
}

// IsNamespaced says whether a kind has a namespace, without building anything.
func IsNamespaced(a *Node, kind schema.GroupKind) (namespaced, known bool) {
	if manifest.BuiltIn(kind.Group) {
		return false, false
	}
	if namespaced, known := schemas.Namespaced(kind); known {
		return namespaced, true
	}
	for _, crd := range manifest.Objects(writtenCRDs(a.Revision, a, kind.Group, kind.Kind)) {
		if manifest.Defined(crd) == kind {
			return manifest.DefinesNamespaced(crd), true
		}
	}
	return false, false
}

// builtCRDs returns those among the objects that have been built for an app's cluster.
func builtCRDs(g *Graph, a *Node) []*manifest.Object {
	var crds []*manifest.Object
	for _, other := range g.Nodes {
		if other.Objects != nil && other.Location().Is(a.Location()) {
			crds = append(crds, crdsIn(other.Objects.All)...)
		}
	}
	return crds
}

func crdsIn(manifests []*manifest.Manifest) []*manifest.Object {
	return slices.DeleteFunc(manifest.Objects(manifests), func(o *manifest.Object) bool { return manifest.KindOf(o) != manifest.CRD })
}

// writtenCRDs returns the CRDs of a group whose document holds a text. A repository often has a copy for
// each environment, so those whose path is most like the app's come first.
func writtenCRDs(r *files.Revision, a *Node, group, text string) []*manifest.Manifest {
	paths := slices.Clone(r.Index().ByCRDGroup[group])
	slices.SortStableFunc(paths, func(x, y string) int { return likeness(y, a.Path) - likeness(x, a.Path) })
	var crds []*manifest.Manifest
	for _, file := range paths {
		crds = append(crds, r.Written(file, manifest.CRD, text)...)
	}
	return crds
}

// likeness counts the folder names that two paths share, and twice those that they start with.
func likeness(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	score, leading := 0, true
	for i, name := range as {
		leading = leading && i < len(bs) && bs[i] == name
		if leading {
			score++
		}
		if slices.Contains(bs, name) {
			score++
		}
	}
	return score
}

// chartCRD returns the first wanted CRD that a chart of an app's cluster renders, or nil. Their failures are not its concern.
func chartCRD(ctx context.Context, x *Explorer, g *Graph, a *Node, group string, wanted func(*manifest.Object) bool) *manifest.Object {
	return searchCharts(ctx, x, g, a, group, wanted, func(chart *Node, source deployer.Source) []*manifest.Manifest {
		result, _, _ := buildWith(ctx, x, chart, source, nil)
		return result.Manifests
	})
}

// searchCharts returns the first wanted CRD among what a function reads from the charts of an app's cluster, or nil.
// It tries those first whose names are most like the API group.
func searchCharts(
	ctx context.Context, x *Explorer, g *Graph, a *Node, group string,
	wanted func(*manifest.Object) bool, read func(*Node, deployer.Source) []*manifest.Manifest,
) *manifest.Object {
	if x.ReleasesOff {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, maxChartSearch)
	defer cancel()
	inChart := func(chart *Node) *manifest.Object {
		for _, source := range AsDeployed(chart).Sources {
			if chart.Revision.IsChart(source) && chartDefines(limited, x, chart, source, group) {
				crds := crdsIn(read(chart, source))
				if i := slices.IndexFunc(crds, wanted); i >= 0 {
					return crds[i]
				}
			}
		}
		return nil
	}
	candidates := slices.DeleteFunc(slices.Clone(g.Nodes), func(other *Node) bool {
		isDeployed := other.Location().MayBe(a.Location()) && other.Root != GuessedRelease && other.LeftOut == ""
		return !isDeployed || !other.RendersChart() && (other.Objects != nil || !x.HoldsReleases(other))
	})
	chartsIn := func(other *Node) []*Node { return chartsOf(ctx, x, other) }
	// A root is cheaper to build than a chart is to download, so the charts of all likely roots compete.
	likely, unlikely := rankByName(x, candidates, a, group)
	likelyCharts, otherCharts := rankByName(x, slices.Concat(Parallel(likely, chartsIn)...), a, group)
	if found := firstFound(limited, slices.Concat(likelyCharts, otherCharts), inChart); found != nil {
		return found
	}
	return firstFound(limited, unlikely, func(other *Node) *manifest.Object { return firstFound(limited, chartsIn(other), inChart) })
}

// firstFound tries ever more apps at once, and stops at the first one that has an object.
func firstFound(ctx context.Context, apps []*Node, try func(*Node) *manifest.Object) *manifest.Object {
	for size := 1; len(apps) > 0 && ctx.Err() == nil; size *= 2 {
		size = min(size, atOnce, len(apps))
		if found := cmp.Or(Parallel(apps[:size], try)...); found != nil {
			return found
		}
		apps = apps[size:]
	}
	return nil
}

// chartsOf returns an app that renders a chart, or the releases of a root that has not been followed.
func chartsOf(ctx context.Context, x *Explorer, a *Node) []*Node {
	charts := []*Node{a}
	if !a.RendersChart() {
		charts = x.step.releases.Value(a, func() []*Node {
			built := &Node{App: a.App, Parent: a.Parent, Objects: objectsOf(ctx, x, a)}
			return Parallel(declarations(x, built), func(d declaration) *Node { return d.declare(ctx, x) })
		})
	}
	return slices.DeleteFunc(slices.Clone(charts), func(a *Node) bool { return a.Error != "" || a.Unknown != "" })
}
