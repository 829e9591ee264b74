package argocd

import (
	"strings"
	"testing"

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
		"helm: {skipTests: false}":                                 deployer.FormatDirectory,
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

func TestSkipReconcileGetsARemark(t *testing.T) {
	app := folders.app(t, nil, "Application", "name: web, annotations: {argocd.argoproj.io/skip-reconcile: 'true'}", source)
	says(t, "the remarks", strings.Join(app.Remarks, " "), "skip-reconcile")
}
