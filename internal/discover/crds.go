package discover

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/schemas"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// maxChartSearch bounds the look through a cluster's unchanged charts, which may all have to be downloaded.
const maxChartSearch = time.Minute

// findCRD returns the definition of a kind for an app: the one that its cluster gets, or else any in the repository.
func findCRD(ctx context.Context, a *app, gvk schema.GroupVersionKind) *plan.Definition {
	deployed, elsewhere := writtenCRDs(a, gvk.Group, gvk.Kind)
	deployed = slices.Concat(builtCRDs(a), deployed)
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
	// A built-in schema is not worth downloading every chart for.
	if _, builtIn := schemas.Namespaced(gvk.GroupKind()); builtIn {
		return nil
	}
	fromCharts := chartCRDs(ctx, a, gvk.Group)
	if i := slices.IndexFunc(fromCharts, defines); i >= 0 {
		return &plan.Definition{CRD: fromCharts[i], Deployed: true}
	}
	return nil
}

// namespacedKind says whether a kind has a namespace, without building anything.
func namespacedKind(a *app, kind schema.GroupKind) (namespaced, known bool) {
	if manifest.BuiltIn(kind.Group) {
		return false, false
	}
	if namespaced, known := schemas.Namespaced(kind); known {
		return namespaced, true
	}
	deployed, elsewhere := writtenCRDs(a, kind.Group, kind.Kind)
	for _, crd := range slices.Concat(deployed, elsewhere) {
		if manifest.Defined(crd) == kind {
			return manifest.DefinesNamespaced(crd), true
		}
	}
	return false, false
}

// builtCRDs returns those among the objects that have been built for an app's cluster.
func builtCRDs(a *app) []*manifest.Object {
	var crds []*manifest.Object
	for _, other := range a.graph.apps {
		if other.objects != nil && other.cluster().Is(a.cluster()) {
			crds = append(crds, crdsIn(other.objects.all)...)
		}
	}
	return crds
}

func crdsIn(manifests []*manifest.Manifest) []*manifest.Object {
	return slices.DeleteFunc(manifest.Objects(manifests), func(o *manifest.Object) bool { return manifest.KindOf(o) != manifest.CRD })
}

// writtenCRDs returns the CRDs of a group whose document holds a text. A repository often has a copy for
// each environment, so those whose path is most like the app's come first.
func writtenCRDs(a *app, group, text string) (deployed, elsewhere []*manifest.Object) {
	g := a.graph
	files := slices.Clone(g.index().byCRDGroup[group])
	slices.SortStableFunc(files, func(x, y string) int { return likeness(y, a.path) - likeness(x, a.path) })
	for _, file := range files {
		crds := manifest.Objects(g.written(file, manifest.CRD, text))
		if slices.ContainsFunc(g.apps, func(other *app) bool { return other.inputs.manifests[file] && other.cluster().Is(a.cluster()) }) {
			deployed = append(deployed, crds...)
		} else {
			elsewhere = append(elsewhere, crds...)
		}
	}
	return deployed, elsewhere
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

// chartCRDs renders the charts of an app's cluster that may define a group. Their failures are not its concern.
func chartCRDs(ctx context.Context, a *app, group string) []*manifest.Object {
	if a.graph.ReleasesOff {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, maxChartSearch)
	defer cancel()
	return slices.Concat(parallel(chartsOf(ctx, a.graph, a.cluster()), func(other *app) []*manifest.Object {
		var crds []*manifest.Object
		for _, source := range asDeployed(other).Sources {
			if other.graph.isChart(source) && other.graph.Renderer.ChartDefines(ctx, newRequest(other, source, nil), group) {
				result, _, _ := buildWith(ctx, other, source, nil)
				crds = append(crds, crdsIn(result.Manifests)...)
			}
		}
		return crds
	})...)
}

// chartsOf returns a cluster's apps that render a chart, with the releases in roots that have not been followed.
func chartsOf(ctx context.Context, g *graph, cluster plan.Location) []*app {
	charts, _ := g.chartsHeld.Get(cluster, func() ([]*app, error) {
		inCluster := slices.DeleteFunc(slices.Clone(g.apps), func(a *app) bool { return !a.cluster().MayBe(cluster) || a.start == guessedRelease || a.leftOut != "" })
		return slices.Concat(parallel(inCluster, func(a *app) []*app {
			if a.rendersChart() {
				return []*app{a}
			}
			if a.objects != nil || !holdsReleases(a) {
				return nil
			}
			built := *a
			built.objects = objectsOf(ctx, a)
			var releases []*app
			for _, d := range declarations(&built) {
				releases = append(releases, d.declare(ctx))
			}
			return releases
		})...), nil
	})
	return slices.DeleteFunc(slices.Clone(charts), func(a *app) bool { return a.Error != "" || a.Unknown != "" })
}

func holdsReleases(a *app) bool {
	for name := range a.inputs.manifests {
		if a.graph.summary(name).holds(a.graph.kinds.releases) {
			return true
		}
	}
	return false
}
