package argocd

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
)

var folders = repository{files: `
-- plain/a.yaml --
-- overlay/kustomization.yaml --
-- labelled/kustomization.yaml --
{commonLabels: {a: b}, commonAnnotations: {a: b}}
-- chart/Chart.yaml --
-- both/Chart.yaml --
-- both/kustomization.yml --
-- broken/.argocd-source.yaml --
helm: [CANARY
`}

func TestTheFormatComesFromTheSettingsAndThenFromTheFolder(t *testing.T) {
	for source, want := range map[string]deployer.Format{
		here + ", path: plain":                                              deployer.FormatDirectory,
		here + ", path: overlay":                                            deployer.FormatKustomize,
		here + ", path: chart":                                              deployer.FormatChart,
		here + ", path: both":                                               deployer.FormatKustomize,
		here + ", path: both, helm: {releaseName: a}":                       deployer.FormatChart,
		here + ", path: overlay, directory: {recurse: true}":                deployer.FormatDirectory,
		here + ", path: overlay, directory: {recurse: false, jsonnet: {}}":  deployer.FormatKustomize,
		here + ", path: plain, kustomize: {namePrefix: a-}, helm: {}":       deployer.FormatKustomize,
		"repoURL: 'https://git.test/other', path: chart":                    deployer.Detect,
		"repoURL: 'https://charts.test', chart: web, targetRevision: 1.0.0": deployer.FormatChart,
	} {
		app := folders.application(t, local+", source: {"+source+"}")
		says(t, source, app.Error, "")
		equal(t, source, app.Sources[0].Format, want)
		equal(t, source+" has a chart", app.Sources[0].Chart != nil, want == deployer.FormatChart || want == deployer.Detect)
	}
}

func TestWhereASourceIs(t *testing.T) {
	env := repository{objects: `{apiVersion: v1, kind: Secret, metadata: {name: r},
		stringData: {url: lab.test, insecureOCIForceHttp: "true"}}`}
	for source, want := range map[string]fetch.Ref{
		here + ", path: a, targetRevision: refs/tags/v1":            {Kind: fetch.Git, URL: "https://git.test/fleet", Revision: "v1"},
		"repoURL: 'https://b.test/c', path: a, targetRevision: 1.x": {Kind: fetch.Git, URL: "https://b.test/c", Version: "1.x"},
		"repoURL: 'https://b.test', chart: web, targetRevision: ^1.0": {
			Kind: fetch.HelmRepository, URL: "https://b.test", Chart: "web", Version: "^1.0",
		},
		"repoURL: b.test/charts/, chart: web, targetRevision: 1.0.0": {Kind: fetch.OCI, URL: "oci://b.test/charts/web", Version: "1.0.0"},
		"repoURL: lab.test, chart: web, targetRevision: 1.0.0": {
			Kind: fetch.OCI, URL: "oci://lab.test/web", Version: "1.0.0", PlainHTTP: true,
		},
		"repoURL: 'oci://b.test/web', path: ., targetRevision: latest": {Kind: fetch.OCI, URL: "oci://b.test/web", Revision: "latest"},
	} {
		equal(t, source, env.application(t, "source: {"+source+"}").Sources[0].From, want)
	}
}

func TestAnApplicationThatCannotBeBuilt(t *testing.T) {
	for _, c := range []struct{ spec, err, unknown string }{
		{local, "names no source", ""},
		{"source: {" + here + "}", "no path, chart or ref", ""},
		{"source: {" + here + ", path: /plain}", "absolute", ""},
		{"source: {" + here + ", path: [a]}", "source.path has the wrong type", ""},
		{"source: {" + here + ", path: a, helm: {parameters: [{name: a, value: 1}]}}", "source.helm.parameters.value", ""},
		{"source: {" + here + ", path: a, helm: {releaseName: a}, directory: {recurse: true}}", "helm and directory", ""},
		{"source: {" + here + ", path: a, kustomize: {replicas: [{name: a, count: two}]}}", "not a number", ""},
		{"source: {" + here + ", path: labelled, kustomize: {commonLabels: {a: c}}}", "forceCommonLabels", ""},
		{"source: {" + here + ", path: labelled, kustomize: {commonAnnotations: {a: c}}}", "forceCommonAnnotations", ""},
		{"source: {" + here + ", path: broken}", "broken/.argocd-source.yaml is not a valid override", ""},
		{"source: {repoURL: 'https://charts.test', chart: web}", "no targetRevision", ""},
		{"source: {" + here + ", path: a}, destination: {name: a, server: b}", "both a name and a server", ""},
		{"sources: [{" + here + ", ref: a}, {" + here + ", ref: a}]", "two sources", ""},
		{"sources: [{" + here + ", ref: a}, {" + here + ", path: chart, helm: {valueFiles: [$b/c.yaml]}}]", "$b/c.yaml", ""},
		{"source: {" + here + ", path: overlay, plugin: {}}", "", "plugin"},
		{"source: {" + here + ", path: chart, helm: {valueFiles: ['secrets://a.enc']}}", "", "secrets://"},
	} {
		app := folders.application(t, c.spec)
		says(t, c.spec, app.Error, c.err)
		says(t, c.spec, app.Unknown, c.unknown)
		if c.unknown != "" && len(app.Sources) == 0 || app.Sync == nil || strings.Contains(app.Error, "CANARY") {
			t.Errorf("%s gives %+v", c.spec, app)
		}
	}
}

func TestOverrideFilesReplaceListsAndCannotMoveTheSource(t *testing.T) {
	env := repository{files: "-- a/.argocd-source.yaml --\n\ufeffpath: b\r\nkustomize: {images: [one:1], namePrefix: x-}\r\n" +
		"-- a/.argocd-source-web.yaml --\nkustomize: {images: ['old=host:5000/new:2@sha256:ab']}\n"}
	source := env.application(t, "source: {"+here+", path: ./a/, kustomize: {images: [zero:0], nameSuffix: -y}}").Sources[0]
	equal(t, "the path", source.Path, "a")
	equal(t, "the overlay", source.Kustomize.Overlay, types.Kustomization{
		NamePrefix: "x-",
		NameSuffix: "-y",
		Images:     []types.Image{{Name: "old", NewName: "host:5000/new", NewTag: "2", Digest: "sha256:ab"}},
	})
	equal(t, "the files", source.AlsoReads,
		[]string{"a/.argocd-source.yaml", "a/.argocd-source-web.yaml", "a/.argocd-source-argocd_web.yaml"})
}

func TestADestinationGoesByItsClustersName(t *testing.T) {
	env := repository{
		objects:  clusterSecret("edge", ""),
		clusters: []deployer.Cluster{{Name: "eu", Server: "https://eu.test"}, {Name: "hub", Server: inClusterServer}},
	}
	for destination, want := range map[string]string{
		"server: 'https://edge.test'":       "edge",
		"server: 'https://eu.test/'":        "eu",
		"server: 'https://other.test'":      "https://other.test",
		"name: other":                       "other",
		"name: hub":                         "",
		"name: in-cluster":                  "",
		"server: '" + inClusterServer + "'": "",
	} {
		app := env.application(t, "source: {"+here+", path: a}, destination: {"+destination+"}")
		equal(t, destination, app.Cluster, want)
		equal(t, destination+" needs a Secret", app.Credentials != nil, want == "edge")
		equal(t, "a credential is in the app", strings.Contains(toJSON(t, app), "CANARY"), false)
	}
}

func TestTheSyncPolicyShapesTheApp(t *testing.T) {
	with := func(policy string) deployer.App {
		return folders.application(t, local+", sourceHydrator: {drySource: {"+here+", path: plain}}, syncPolicy: {"+policy+"}")
	}
	const labels = "managedNamespaceMetadata: {labels: {a: b}}"
	equal(t, "the dry source", with("").Sources[0].Path, "plain")
	equal(t, "a namespace is made without CreateNamespace", with(labels).NewNamespace != nil, false)
	equal(t, "the labels", with(labels+", syncOptions: [CreateNamespace=true]").NewNamespace.GetLabels(), map[string]string{"a": "b"})
	says(t, "pruning", with("automated: {prune: true}").NoAllowEmpty, "allowEmpty")
	says(t, "allowEmpty", with("automated: {prune: true, allowEmpty: true}").NoAllowEmpty, "")
	says(t, "by hand", with("automated: {prune: true, enabled: false}").NoAllowEmpty, "")
	equal(t, "settings that change nothing", with("automated: {selfHeal: true}, retry: {limit: 2}"), with("automated: {}"))
}
