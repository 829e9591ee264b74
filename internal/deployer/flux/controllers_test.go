package flux

import "testing"

func TestFeatureGatesInTheCommunityChart(t *testing.T) {
	values := map[string]any{"helmController": map[string]any{
		"tag":       "v1.6.0",
		"container": map[string]any{"additionalArgs": []any{"--feature-gates=UseHelm3Defaults=true"}},
	}}
	if got := (ownRelease{values: values}).inCommunityChart(helmController); len(got) != 1 || !got[0].gate("UseHelm3Defaults", false) {
		t.Errorf("got %+v", got)
	}
}

func TestAnInstancePatchesAControllerByItsLabel(t *testing.T) {
	spec := brief(t, `FluxInstance flux spec: {kustomize: {patches: [{target: {labelSelector: app.kubernetes.io/component=helm-controller},
		patch: '[{op: add, path: /a, value: --feature-gates=A=true}]'}]}}`).Object.Object["spec"].(map[string]any)
	if !patchedGates(spec, helmController)["A"] || patchedGates(spec, kustomizeController)["A"] {
		t.Error("the gate is not set for helm-controller alone")
	}
}
