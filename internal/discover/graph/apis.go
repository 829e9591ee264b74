package graph

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// This file works out the custom APIs that a chart sees in its cluster.

type apiQuestion struct {
	graph    *Graph
	cluster  plan.Location
	explored bool
}

// usedAPIs returns the custom APIs that the manifests of an app's cluster use, so that it must serve them.
// Until the roots are known, those of any cluster count.
func usedAPIs(x *Explorer, a *Node) []string {
	g, cluster := graphOf(x, a.Revision), a.Location()
	return x.apis.Value(apiQuestion{g, cluster, g.explored != nil}, func() []string {
		here, away := files.NewInputs(), files.NewInputs()
		for _, other := range g.explored {
			if other.Location().MayBe(cluster) {
				here.Merge(other.Inputs)
			} else {
				away.Merge(other.Inputs)
			}
		}
		var apis []string
		for kind, paths := range g.Index().ByKind {
			for _, file := range paths {
				if manifest.BuiltIn(kind.Group) || away.Files[file] && !here.Files[file] {
					continue
				}
				for _, gvk := range g.Summary(file).Types {
					if gvk.GroupKind() == kind {
						apis = append(apis, apiNames(gvk)...)
					}
				}
			}
		}
		return sets.List(sets.New(apis...))
	})
}

func apiNames(gvk schema.GroupVersionKind) []string {
	return []string{gvk.GroupVersion().String(), gvk.GroupVersion().String() + "/" + gvk.Kind}
}

// definedAPIs returns those among some APIs that no manifest uses and that a CRD of the cluster serves.
func definedAPIs(ctx context.Context, x *Explorer, a *Node, wanted []string) []string {
	var defined []string
	for _, api := range wanted {
		group, _, _ := strings.Cut(api, "/")
		if manifest.BuiltIn(group) || slices.Contains(usedAPIs(x, a), api) {
			continue
		}
		serves := func(crd *manifest.Object) bool {
			return slices.ContainsFunc(manifest.ServedVersions(crd), func(version string) bool {
				return slices.Contains(apiNames(manifest.Defined(crd).WithVersion(version)), api)
			})
		}
		isWritten := slices.ContainsFunc(manifest.Objects(writtenCRDs(a.Revision, a, group, "")), serves)
		// Many charts ask whether they are on OpenShift, which no chart installs.
		mayComeFromChart := a.RendersChart() && !strings.HasSuffix(group, "openshift.io")
		if isWritten || mayComeFromChart && chartCRD(ctx, x, graphOf(x, a.Revision), a, group, serves) != nil {
			defined = append(defined, api)
		}
	}
	return defined
}
