package argocd

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

func TestHelmSettings(t *testing.T) {
	chart := sourceAt(t, "chart", "helm: {releaseName: a, namespace: b, kubeVersion: 1.30.0, apiVersions: [x/v1], "+
		"skipCrds: true, skipSchemaValidation: true, values: 'size: 1'}").Chart
	equal(t, "the release", []string{chart.Release, chart.Namespace, chart.KubeVersion}, []string{"a", "b", "1.30.0"})
	equal(t, "the APIs", chart.APIVersions, []string{"x/v1"})
	equal(t, "what is skipped", []bool{chart.SkipCRDs, chart.SkipSchema}, []bool{true, true})
	equal(t, "the values", chart.Values, []deployer.Values{{YAML: "size: 1"}})
}

func TestEachValuesFileCountsOnce(t *testing.T) {
	app := folders.application(t, local+", sources: [{"+here+", ref: own}, {repoURL: 'https://git.test/other', ref: other}, {"+here+
		", path: chart, helm: {valueFiles: [a.yaml, ./a.yaml, $own/chart/a.yaml, 'b*', $other/chart/c.yaml, '*', z.yaml]}}]")
	equal(t, "the values", app.Sources[0].Chart.Values, []deployer.Values{
		{File: "chart/a.yaml"},
		{File: "chart/b*", Except: []string{"chart/a.yaml", "chart/z.yaml"}},
		{File: "chart/c.yaml", From: &fetch.Ref{Kind: fetch.Git, URL: "https://git.test/other"}},
		{File: "chart/*", Except: []string{"chart/a.yaml", "chart/b*", "chart/z.yaml"}},
		{File: "chart/z.yaml"},
	})
}

func TestValuesFilesOfHelmPlugins(t *testing.T) {
	app := folders.application(t, "source: {"+here+", path: chart, helm: {valueFiles: ['secrets://../a.yaml', "+
		"'s3://user:CANARY@bucket/b.yaml?key=CANARY', 'secrets+age-import:///keys/age.txt?c.yaml', 'secrets://?d.yaml', 'secrets:///e.yaml']}}")
	equal(t, "the cause", app.Unknown, "")
	equal(t, "the unknown values", app.Sources[0].Chart.MoreValues, "s3://bucket/b.yaml")
	equal(t, "the values", app.Sources[0].Chart.Values, []deployer.Values{
		{File: "a.yaml", Encrypted: true},
		{File: "chart/c.yaml", Encrypted: true},
		{File: "chart/d.yaml", Encrypted: true, Optional: true},
		{File: "e.yaml", Encrypted: true, MayBeMounted: true},
	})
}

func TestAnApplicationWithAHelmPluginStillNamesItsFiles(t *testing.T) {
	app := folders.application(t, "source: {"+here+", path: chart, helm: {valueFiles: "+
		"['secrets://../a.enc', ../b.yaml, 'secrets+age-import:///keys/age.txt?c.enc']}}")
	says(t, "the cause", app.Unknown, "secrets://")
	equal(t, "the values", app.Sources[0].Chart.Values, []deployer.Values{{File: "a.enc"}, {File: "b.yaml"}, {File: "chart/c.enc"}})
}

func TestHelmValuesRiseFromFilesToParameters(t *testing.T) {
	app := folders.application(t, local+`, sources: [{`+here+`, ref: own}, {`+here+`, path: chart, helm: {
		fileParameters: [{name: script, path: run.sh}],
		parameters: [{name: s, value: '1', forceString: true}, {name: b, value: 'x,y\,z'}, {name: a, value: '{x,y}'},
			{name: c, value: old}, {name: c, value: '$ARGOCD_APP_NAME-$$-$HOME'}],
		values: 'lost: true', valuesObject: {kept: $ARGOCD_APP_NAME}, ignoreMissingValueFiles: true,
		valueFiles: [../a.yaml, /b.yaml, $own/$ARGOCD_APP_NAMESPACE.yaml, 'https://values.test/c.yaml', ../a.yaml]}}]`)
	equal(t, "the number of sources", len(app.Sources), 1)
	equal(t, "the chart", app.Sources[0].Chart, deployer.Chart{Release: "web", Namespace: "shop", Values: []deployer.Values{
		{File: "a.yaml", Optional: true},
		{File: "b.yaml", Optional: true},
		{File: "shop.yaml", From: &fetch.Ref{}, Optional: true},
		{File: "https://values.test/c.yaml", Optional: true},
		{YAML: `{"kept":"$ARGOCD_APP_NAME"}`},
		{Set: "a={x,y}"},
		{Set: `b=x\,y\,z`},
		{Set: "c=web-$-"},
		{SetString: "s=1"},
		{SetFile: "script", File: "chart/run.sh"},
	}})
}
