package flux

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestAFieldThatNoManifestDependsOnMayBeWrong(t *testing.T) {
	for _, wrong := range []string{
		"interval: '${EVERY}'", "interval: 5", "interval: null", "interval: []", "timeout: {a: b}", "dependsOn: db", "maxHistory: many",
		"install: {timeout: soon, remediation: {retries: '${N}'}}", "test: {enable: 'yes'}",
	} {
		chart := chartOf(t, releaseWith(wrong+", releaseName: site, values: {a: b}"))
		if chart.Release != "site" || chart.Values[0].JSON != `{"a":"b"}` {
			t.Errorf("%s: got %+v", wrong, chart)
		}
		if app := appOf(t, shopWith(wrong+", targetNamespace: shop")); app.Error != "" || app.Namespace != "shop" {
			t.Errorf("%s: got %s", wrong, asJSON(t, app))
		}
	}
}

func TestAWrongTypeIsNamed(t *testing.T) {
	for wrong, want := range map[string]string{
		"values: none":                           "spec.values of",
		"interval: 1, install: {crds: [a]}":      "spec.install.crds of",
		"valuesFrom: {kind: Secret}":             "spec.valuesFrom of",
		"valuesFrom: [{name: a, optional: 'a'}]": "spec.valuesFrom of",
	} {
		if got := appOf(t, releaseWith(wrong), chartRepository).Unknown; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", wrong, got, want)
		}
	}
}

func TestASettingFromAnUnknownVariableIsUnset(t *testing.T) {
	env := environmentOf(t, releaseWith("install: {serverSideApply: '${SSA}', timeout: '${T}', createNamespace: true}"), chartRepository)
	object := env.objects[0]
	object.Variables = []string{"SSA", "T"}
	app := Tool{}.App(t.Context(), object, env)
	if len(app.Sources) != 1 || app.NewNamespace == nil || app.Sync.(releaseSync).ThreeWay {
		t.Errorf("got %s", asJSON(t, app))
	}
	if !strings.Contains(strings.Join(app.Remarks, " "), "taken as unset") {
		t.Errorf("the remarks are %q", app.Remarks)
	}
}

func TestAnOlderAPIVersionIsRead(t *testing.T) {
	env := environmentOf(t, releaseWith("releaseName: site, postRenderers: [{kustomize: {patchesJson6902: []}}, {}]"), chartRepository)
	env.objects[0].SetAPIVersion(helmReleaseKind.Group + "/v2beta1")
	app := Tool{}.App(t.Context(), env.objects[0], env)
	if len(app.Sources) != 1 || app.Sources[0].Chart.Release != "site" {
		t.Errorf("got %s", asJSON(t, app))
	}
}

func TestAScheduleIsNoPartOfAnApp(t *testing.T) {
	unknown := func(every string) deployer.App {
		return appOf(t, "HelmRelease web spec: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: elsewhere}}}, "+every+"}")
	}
	for _, setting := range []string{
		"interval: 1h", "retryInterval: 1m", "timeout: 1m", "wait: true", "dependsOn: [{name: a}]",
		"healthChecks: [{name: a}]", "healthCheckExprs: [{kind: A}]",
	} {
		if got, want := asJSON(t, unknown(setting)), asJSON(t, unknown("")); got != want {
			t.Errorf("%s: got %s, want %s", setting, got, want)
		}
	}
}
