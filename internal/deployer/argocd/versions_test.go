package argocd

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestTheEffectOfANullFollowsWhatTheRepositoryShows(t *testing.T) {
	document := func(apiVersion, kind, spec string) string {
		return "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: argocd}, spec: {" + spec + "}}\n"
	}
	server := func(image string) string {
		return document("apps/v1", "Deployment", "template: {spec: {containers: [{image: 'example.com/"+image+"'}]}}")
	}
	application := func(version, values string) string {
		source := "source: {chart: argo-cd, targetRevision: '" + version + "', helm: {valuesObject: {" + values + "}}}"
		return document("argoproj.io/v1alpha1", "Application", source)
	}
	for want, repositories := range map[deployer.Feature][]string{
		deployer.FeatureOn: {
			server("argocd:v3.4.2"),
			application("9.1.0", ""),
			document("helm.toolkit.fluxcd.io/v2", "HelmRelease", "chart: {spec: {chart: argo-cd, version: 8.0.0}}"),
		},
		deployer.FeatureOff: {
			server("argocd:v3.5.0-rc1"),
			application("9.1.0", "global: {image: {tag: v3.5.1}}"),
			application("9.1.0", "global: {image: {tag: v3.4.0}}, repoServer: {image: {tag: v3.5.1}}"),
			document("argoproj.io/v1beta1", "ArgoCD", "version: v3.5.1"),
		},
		deployer.FeatureUnknown: {
			"",
			server("argocd:latest"),
			server("plugin:v1.0.0"),
			application("9.*", ""),
			application("99.0.0", ""),
			server("argocd:v3.5.1") + application("9.1.0", ""),
		},
	} {
		for _, objects := range repositories {
			if got := nullRemovesDefault(t.Context(), repository{objects: objects}); got != want {
				t.Errorf("%s: got %d, want %d", objects, got, want)
			}
		}
	}
}
