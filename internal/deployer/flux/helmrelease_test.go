package flux

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

const chartRepository = `HelmRepository charts spec: {url: "https://example.com/charts"}`

// releaseWith returns a HelmRelease of a chart in chartRepository, with more settings.
func releaseWith(settings string) string {
	return "HelmRelease web spec: {chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}, " + settings + "}"
}

func chartOf(t *testing.T, lines ...string) *deployer.Chart {
	t.Helper()
	app := appOf(t, append(lines, chartRepository)...)
	if len(app.Sources) != 1 {
		t.Fatalf("no chart: %s%s", app.Unknown, app.Error)
	}
	return app.Sources[0].Chart
}

func TestReleaseNames(t *testing.T) {
	for settings, want := range map[string]string{
		"":                      "flux-system/web",
		"targetNamespace: shop": "shop/shop-web",
		"targetNamespace: shop, releaseName: site": "shop/site",
		// The hash is the start of what sha256sum prints for the long name.
		"releaseName: " + strings.Repeat("a", 54): "flux-system/" + strings.Repeat("a", 40) + "-a3f01b693925",
	} {
		chart := chartOf(t, releaseWith(settings))
		if got := chart.Namespace + "/" + chart.Release; got != want {
			t.Errorf("%q gives %s, want %s", settings, got, want)
		}
	}
}

func TestWhatReinstallsARelease(t *testing.T) {
	plain := appOf(t, releaseWith(""), chartRepository).Installation
	for settings, want := range map[string]bool{
		"releaseName: web, storageNamespace: flux-system": false,
		"values: {replicas: 2}":                           false,
		"releaseName: site":                               true,
		"storageNamespace: shop":                          true,
		"releaseName: web, targetNamespace: shop":         true,
	} {
		if got := appOf(t, releaseWith(settings), chartRepository).Installation != plain; got != want {
			t.Errorf("%q reinstalls: %t", settings, got)
		}
	}
}

func TestAReleaseThatCannotBeRendered(t *testing.T) {
	for want, lines := range map[string][]string{
		"its source HelmRepository flux-system/charts is not in the repository": {releaseWith("")},
		"which its valuesFrom names, does not exist":                            {releaseWith("valuesFrom: [{kind: Secret, name: gone}]"), chartRepository},
		"has no key values.yaml":                                                {releaseWith("valuesFrom: [{kind: ConfigMap, name: a}]"), chartRepository, "ConfigMap a data: {b: c}"},
		"is not a YAML map": {
			releaseWith("valuesFrom: [{kind: Secret, name: a}]"), chartRepository, "Secret a stringData: {values.yaml: CANARY}",
		},
	} {
		app := appOf(t, lines...)
		if got := app.Unknown + app.Error; !strings.Contains(got, want) || strings.Contains(got, "CANARY") || len(app.Sources) > 0 {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWhereAChartComesFrom(t *testing.T) {
	source := appOf(t, releaseWith(""), chartRepository).Sources[0]
	if want := (fetch.Ref{Kind: fetch.HelmRepository, URL: "https://example.com/charts", Chart: "web", Version: "1.x", HTTPOnly: true}); source.From != want {
		t.Errorf("a repository gives %+v", source.From)
	}

	source = appOf(t, "HelmRelease web spec: {chartRef: {kind: OCIRepository, name: web}}",
		`OCIRepository web spec: {url: "oci://example.com/web", ref: {tag: 1.0.0}}`).Sources[0]
	if source.From.Kind != fetch.OCI || source.From.Revision != "1.0.0" || source.Chart.Build != deployer.BuildDigest {
		t.Errorf("an artifact gives %+v", source)
	}

	app := appOf(t, "HelmRelease web spec: {chart: {spec: {chart: ./apps/shop, sourceRef: {kind: GitRepository, name: flux-system}}}}")
	if source = app.Sources[0]; source.From != (fetch.Ref{}) || source.Path != "apps/shop" || app.ChartVersionStrategy == "" {
		t.Errorf("a folder gives %+v", app)
	}
}

func TestHelmReleaseSettings(t *testing.T) {
	app := func(setting string) deployer.App { return appOf(t, releaseWith(setting), chartRepository) }
	testSettings(t, app, []settingTest{
		{"install: {createNamespace: true}", `"kind":"Namespace"`},
		{"install: {crds: Skip}", `"SkipCRDs":true`},
		{"install: {skipCRDs: true}", `"SkipCRDs":true`},
		{"install: {disableHooks: true}", `"NoInstallHooks":true`},
		{"install: {disableSchemaValidation: true}", `"SkipSchema":true`},
		{"install: {disableTakeOwnership: true}", `"InstallNeedsOwner":true`},
		{"install: {serverSideApply: false}", `"ThreeWay":true`},
		{"upgrade: {crds: Skip}", `"NoUpgradeCRDs":true`},
		{"upgrade: {crds: CreateReplace}", `"ReplacesCRDs":true`},
		{"upgrade: {disableHooks: true}", `"NoUpgradeHooks":true`},
		{"upgrade: {disableSchemaValidation: true}", `"SkipSchema":true`},
		{"upgrade: {disableTakeOwnership: true}", `"UpgradeNeedsOwner":true`},
		{"upgrade: {serverSideApply: disabled}", `"ThreeWay":true`},
		{"upgrade: {force: true}", `"Force":true`},
		{"upgrade: {preserveValues: true}", "upgrade.preserveValues"},
		{"upgrade: {chartNameChangeStrategy: InPlaceUpdate}", `"ChartRenames":false`},
		{"driftDetection: {mode: enabled}", `"CorrectsDrift":true`},
		{"postRenderStrategy: nohooks", `"PlainHooks":true`},
		{"postRenderers: [{kustomize: {patches: [{patch: p}]}}]", `"patches":[{"patch":"p"}]`},
		{"postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]", `"images":[{"name":"a","newTag":"b"}]`},
		{"commonMetadata: {labels: {a: b}}", `"Labels":{"a":"b"}`},
		{"commonMetadata: {annotations: {a: b}}", `"Annotations":{"a":"b"}`},
		{"kubeConfig: {secretRef: {name: east}}", `"Cluster":"east"`},
		{"serviceAccountName: tenant", `"Name":"tenant"`},
		{"suspend: true", `"Suspended":true`},
	})
}

func TestHelmChartSettings(t *testing.T) {
	app := func(setting string) deployer.App {
		return appOf(t, "HelmRelease web spec: {chartRef: {kind: HelmChart, name: web}}",
			"HelmChart web spec: {chart: apps/shop, sourceRef: {kind: GitRepository, name: flux-system}, "+setting+"}")
	}
	testSettings(t, app, []settingTest{
		{"valuesFiles: [./a.yaml]", `"File":"a.yaml"`},
		{"valuesFiles: [a.yaml], ignoreMissingValuesFiles: true", `"Optional":true`},
		{"reconcileStrategy: Revision", "appends the commit"},
	})
}

func TestWhenAFailedUpgradeUninstalls(t *testing.T) {
	for upgrade, want := range map[string]bool{
		"remediation: {retries: 3}":                                                        false,
		"remediation: {strategy: uninstall}":                                               false,
		"remediation: {strategy: uninstall, retries: -1}":                                  true,
		"remediation: {strategy: uninstall, remediateLastFailure: true}":                   true,
		"remediation: {strategy: uninstall, retries: 3}, strategy: {name: RetryOnFailure}": false,
	} {
		sync := appOf(t, releaseWith("upgrade: {"+upgrade+"}"), chartRepository).Sync.(releaseSync)
		if sync.Ownership.UninstallsOnFailure != want {
			t.Errorf("%s: want %t", upgrade, want)
		}
	}
}
