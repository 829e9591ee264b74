package argocd

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

func sourceAt(t *testing.T, dir, settings string) deployer.Source {
	t.Helper()
	app := folders.application(t, local+", source: {"+here+", path: "+dir+", "+settings+"}")
	says(t, settings, app.Error+app.Unknown, "")
	return app.Sources[0]
}

func TestWhichBlocksCountAsEmpty(t *testing.T) {
	for settings, want := range map[string]deployer.Format{
		"helm: {valuesObject: {a: {b: false}}}":                    deployer.FormatChart,
		"helm: {valuesObject: {}}":                                 deployer.FormatChart,
		"helm: {passCredentials: true}":                            deployer.FormatChart,
		"helm: {skipCrds: false, valueFiles: [], values: ''}":      deployer.FormatDirectory,
		"kustomize: {commonLabels: {a: ''}}":                       deployer.FormatKustomize,
		"kustomize: {forceCommonLabels: true, images: []}":         deployer.FormatDirectory,
		"helm: {releaseName: a}, directory: {jsonnet: {libs: []}}": deployer.FormatChart,
	} {
		equal(t, settings, sourceAt(t, "plain", settings).Format, want)
	}
	equal(t, "only include", sourceAt(t, "overlay", "directory: {include: a}").Format, deployer.FormatDirectory)
	values := sourceAt(t, "chart", "helm: {valuesObject: {a: false, b: '', c: [], d: null}}").Chart.Values
	equal(t, "the values", values, []deployer.Values{{YAML: `{"a":false,"b":"","c":[],"d":null}`}})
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

func TestAnApplicationWithAHelmPluginStillNamesItsFiles(t *testing.T) {
	app := folders.application(t, "source: {"+here+", path: chart, helm: {valueFiles: "+
		"['secrets://../a.yaml', ../b.yaml, 'secrets+age-import:///keys/age.txt?c.yaml']}}")
	says(t, "the cause", app.Unknown, "secrets://")
	equal(t, "the values", app.Sources[0].Chart.Values, []deployer.Values{{File: "a.yaml"}, {File: "b.yaml"}, {File: "chart/c.yaml"}})
}

func TestTagPrefix(t *testing.T) {
	const url = "https://git.test/other"
	for revision, want := range map[string]fetch.Ref{
		"1.0.*":  {Kind: fetch.Git, URL: url, Version: "1.0.*", TagPrefix: "web/"},
		"v1.0.2": {Kind: fetch.Git, URL: url, Revision: "web/v1.0.2"},
		"main":   {Kind: fetch.Git, URL: url, Revision: "main"},
	} {
		app := folders.application(t, "source: {repoURL: '"+url+"', path: a, tagPrefix: web/, targetRevision: '"+revision+"'}")
		equal(t, revision, app.Sources[0].From, want)
	}
}

func TestARefHasAPlainName(t *testing.T) {
	says(t, "the error", folders.application(t, "sources: [{"+here+", ref: my.values}]").Error, "the ref my.values")
}

func TestHelmSettings(t *testing.T) {
	chart := sourceAt(t, "chart", "helm: {releaseName: a, namespace: b, kubeVersion: 1.30.0, apiVersions: [x/v1], "+
		"skipCrds: true, skipSchemaValidation: true, values: 'size: 1'}").Chart
	equal(t, "the release", []string{chart.Release, chart.Namespace, chart.KubeVersion}, []string{"a", "b", "1.30.0"})
	equal(t, "the APIs", chart.APIVersions, []string{"x/v1"})
	equal(t, "what is skipped", []bool{chart.SkipCRDs, chart.SkipSchema}, []bool{true, true})
	equal(t, "the values", chart.Values, []deployer.Values{{YAML: "size: 1"}})
}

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

func TestDirectorySettings(t *testing.T) {
	got := sourceAt(t, "plain", `directory: {recurse: true, include: a, exclude: b, disableExtensionFilter: true,
		jsonnet: {extVars: [{name: e, value: $ARGOCD_APP_SOURCE_PATH}], tlas: [{name: t, value: '1', code: true}], libs: [/vendor]}}`).Directory
	equal(t, "the globs", []string{got.Include, got.Exclude}, []string{"a", "b"})
	equal(t, "the switches", []bool{got.Recurse, got.AnyExtension}, []bool{true, true})
	equal(t, "Jsonnet", got.Jsonnet, deployer.Jsonnet{
		ExtVars:   []deployer.JsonnetVariable{{Name: "e", Value: "plain"}},
		TLAs:      []deployer.JsonnetVariable{{Name: "t", Value: "1", Code: true}},
		Libraries: []string{"vendor"},
	})
}

func TestSkipReconcileGetsARemark(t *testing.T) {
	app := folders.app(t, nil, "Application", "name: web, annotations: {argocd.argoproj.io/skip-reconcile: 'true'}", source)
	says(t, "the remarks", strings.Join(app.Remarks, " "), "skip-reconcile")
}
