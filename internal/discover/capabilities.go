package discover

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
)

// usedAPIs returns the custom APIs that the manifests of an app's cluster use, so that it must serve them.
func usedAPIs(a *app) []string {
	g, cluster := a.graph, a.cluster()
	apis, _ := g.apis.Get(cluster, func() ([]string, error) {
		here, away := newInputs(), newInputs()
		for _, other := range g.apps {
			if other.cluster().MayBe(cluster) {
				here.merge(other.inputs)
			} else {
				away.merge(other.inputs)
			}
		}
		var apis []string
		for kind, files := range g.index().byKind {
			for _, file := range files {
				if manifest.BuiltIn(kind.Group) || away.files[file] && !here.files[file] {
					continue
				}
				for _, gvk := range g.summary(file).types {
					if gvk.GroupKind() == kind {
						apis = append(apis, apiNames(gvk)...)
					}
				}
			}
		}
		slices.Sort(apis)
		return slices.Compact(apis), nil
	})
	return apis
}

func apiNames(gvk schema.GroupVersionKind) []string {
	return []string{gvk.GroupVersion().String(), gvk.GroupVersion().String() + "/" + gvk.Kind}
}

// definedAPIs returns those among some APIs that no manifest uses and that a CRD of the cluster serves.
func definedAPIs(ctx context.Context, a *app, wanted []string) []string {
	var defined []string
	for _, api := range wanted {
		group, _, _ := strings.Cut(api, "/")
		if manifest.BuiltIn(group) || slices.Contains(usedAPIs(a), api) {
			continue
		}
		serves := func(crd *manifest.Object) bool {
			return slices.ContainsFunc(manifest.ServedVersions(crd), func(version string) bool {
				return slices.Contains(apiNames(manifest.Defined(crd).WithVersion(version)), api)
			})
		}
		deployed, elsewhere := writtenCRDs(a, group, "")
		// Many charts ask whether they are on OpenShift, which no chart installs.
		if slices.ContainsFunc(slices.Concat(deployed, elsewhere), serves) ||
			a.rendersChart() && !strings.HasSuffix(group, "openshift.io") && slices.ContainsFunc(chartCRDs(ctx, a, group), serves) {
			defined = append(defined, api)
		}
	}
	return defined
}
