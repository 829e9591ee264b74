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

func TestValuesMergeInFluxOrder(t *testing.T) {
	chart := chartOf(t,
		releaseWith(`values: {a: inline}, valuesFrom: [{kind: ConfigMap, name: first}, {kind: Secret, name: second},
			{kind: ConfigMap, name: first, valuesKey: port, targetPath: db.port}, {kind: ConfigMap, name: gone, optional: true}]`),
		`ConfigMap first data: {values.yaml: "{a: first, b: first, c: first}", port: "5432"}`,
		`Secret second stringData: {values.yaml: "{a: second, b: second}"}`,
	)
	if got, want := chart.Values[0].JSON, `{"a":"inline","b":"second","c":"first","db":{"port":5432}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := asJSON(t, chart.SecretValues); got != `[["b"]]` {
		t.Errorf("the secret values are %s", got)
	}
}

func TestValuesThatOnlyTheClusterHas(t *testing.T) {
	chart := chartOf(t, releaseWith(`valuesFrom: [{kind: Secret, name: elsewhere}]`))
	if chart.MoreValues != "Secret flux-system/elsewhere" {
		t.Errorf("more values are in %q", chart.MoreValues)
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
