package argocd

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
)

func TestKustomizeSettings(t *testing.T) {
	got := sourceAt(t, "labelled", `kustomize: {namespace: b, replicas: [{name: a, count: '2'}], patches: [{path: p.yaml}],
		components: [../c], ignoreMissingComponents: true, commonLabels: {a: c}, labelWithoutSelector: true, labelIncludeTemplates: true,
		commonAnnotations: {a: $ARGOCD_APP_PROJECT_NAME}, commonAnnotationsEnvsubst: true, forceCommonAnnotations: true}`).Kustomize
	equal(t, "the overlay", got.Overlay, types.Kustomization{
		Namespace:         "b",
		Replicas:          []types.Replica{{Name: "a", Count: 2}},
		Patches:           []types.Patch{{Path: "p.yaml"}},
		Components:        []string{"../c"},
		Labels:            []types.Label{{Pairs: map[string]string{"a": "c"}, IncludeTemplates: true}},
		CommonAnnotations: map[string]string{"a": "default"},
	})
	equal(t, "missing components", got.IgnoreMissingComponents, true)
	forced := sourceAt(t, "labelled", "kustomize: {commonLabels: {a: c}, forceCommonLabels: true}").Kustomize
	equal(t, "a forced label is in selectors", forced.Overlay.Labels[0].IncludeSelectors, true)
}

func TestAVersionOfKustomizeHasItsOwnBuildOptions(t *testing.T) {
	env := repository{files: folders.files, objects: configMap("argocd-cm", "kustomize.buildOptions.v5: --load-restrictor LoadRestrictionsNone")}
	for version, want := range map[string]bool{"v5": true, "v4": false} {
		app := env.application(t, "source: {"+here+", path: overlay, kustomize: {version: "+version+"}}")
		equal(t, version, app.Sources[0].Kustomize.LoadAnywhere, want)
	}
}

func TestKustomizeSettingsExpandTheBuildEnvironment(t *testing.T) {
	app := folders.application(t, local+", source: {"+here+", path: overlay, targetRevision: next, kustomize: {"+
		"commonLabels: {a: '${ARGOCD_APP_NAMESPACE}'}, commonAnnotations: {a: $ARGOCD_APP_NAME}, "+
		"images: ['web:$ARGOCD_APP_REVISION_SHORT']}}")
	overlay := app.Sources[0].Kustomize.Overlay
	equal(t, "the labels", overlay.Labels[0].Pairs["a"], "shop")
	equal(t, "the annotations", overlay.CommonAnnotations["a"], "$ARGOCD_APP_NAME")
	equal(t, "the tag", overlay.Images[0].NewTag, "0000000")
	says(t, "the remarks", strings.Join(app.Remarks, " "), "change with every commit. Its Application follows next")
}

func TestBuildOptionsLiftLoadRestrictions(t *testing.T) {
	for objects, want := range map[string]bool{
		"": false,
		configMap("argocd-cm", "kustomize.buildOptions: --enable-helm"):                          false,
		configMap("argocd-cm", "kustomize.buildOptions: --load-restrictor=LoadRestrictionsNone"): true,
		"{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: a}, " +
			"spec: {kustomizeBuildOptions: --load-restrictor LoadRestrictionsNone}}": true,
	} {
		env := repository{files: folders.files, objects: objects}
		equal(t, objects, env.application(t, "source: {"+here+", path: overlay}").Sources[0].Kustomize.LoadAnywhere, want)
		equal(t, objects, Tool{}.Plain(t.Context(), deployer.Source{}, env).Kustomize.LoadAnywhere, want)
	}
}
