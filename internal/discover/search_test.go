package discover_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/finding"
)

// check compares each line that a change comes to with the start of a wanted one.
func check(t *testing.T, name, got string, want ...string) {
	t.Helper()
	lines := strings.FieldsFunc(got, func(r rune) bool { return r == '\n' })
	matches := len(lines) == len(want)
	for i := 0; matches && i < len(want); i++ {
		before, after, _ := strings.Cut(want[i], "…")
		matches = strings.HasPrefix(lines[i], before) && strings.Contains(lines[i], after)
	}
	if !matches {
		t.Errorf("%s: got\n%s\nwant\n%s", name, got, strings.Join(want, "\n"))
	}
}

type edit struct {
	archive string
	want    []string
}

func checkEdits(t *testing.T, archive string, edits map[string]edit) {
	t.Helper()
	base := filetest.FS(archive)
	for name, e := range edits {
		check(t, name, told(t, repository(base, edited(base, e.archive))), e.want...)
	}
}

func TestFlux(t *testing.T) {
	const bootstrap = "path: clusters/prod, prune: true, postBuild: {substitute: {ENV: prod, NAME: '${ENV}-1'}}"
	const shop = "path: apps/shop, prune: true, postBuild: {substitute: {CLUSTER: '${NAME}'}, substituteFrom: [{kind: ConfigMap, name: settings}]}"
	checkEdits(t, `
-- clusters/prod/sync.yaml --
`+gitSource+kustomization("flux-system", bootstrap)+kustomization("infra", "path: infra, prune: true")+`
-- clusters/prod/shop.yaml --
`+kustomization("shop", shop)+`
-- infra/settings.yaml --
`+configMap("settings", "REGION: north")+`
-- infra/values.yaml --
`+configMap("web-values", "values.yaml: 'size: 2'")+`
-- apps/shop/kustomization.yaml --
resources: [a.yaml, release.yaml]
-- apps/shop/a.yaml --
`+configMap("shop", "at: '${REGION} ${CLUSTER}'")+`
-- apps/shop/release.yaml --
`+release("web", "valuesFrom: [{kind: ConfigMap, name: web-values}]")+webChart, map[string]edit{
		"a root is one target, though the bootstrap fills in its variables": {
			"-- apps/shop/a.yaml --\n" + configMap("shop", ""), []string{"apps/shop edits ConfigMap flux-system/shop"}},
		"a variable from another root": {"-- infra/settings.yaml --\n" + configMap("settings", "REGION: south"),
			[]string{"apps/shop edits ConfigMap flux-system/shop", "infra edits ConfigMap flux-system/settings"}},
		"the variables' ConfigMap goes": {"-- rm infra/settings.yaml --",
			[]string{"apps/shop fails: clusters/prod/shop.yaml…settings", "infra removes ConfigMap flux-system/settings"}},
		"values from another root": {"-- infra/values.yaml --\n" + configMap("web-values", "values.yaml: 'size: 3'"),
			[]string{"apps/shop (HelmRelease flux-system/web) edits ConfigMap flux-system/web", "infra edits ConfigMap flux-system/web-values"}},
		"a chart is rendered as its release, and not with its defaults": {
			"-- charts/web/templates/b.yaml --\n" + configMap("more", ""), []string{"apps/shop (HelmRelease flux-system/web) adds ConfigMap flux-system/more"}},
		"a values file that nothing names": {"-- charts/web/values-prod.yaml --\nsize: 4", []string{"These changed files go into Helm…values-prod.yaml"}},
		"a release leaves the kustomization, and its file stays": {"-- apps/shop/kustomization.yaml --\nresources: [a.yaml]",
			[]string{"apps/shop removes HelmRelease flux-system/web", "apps/shop (HelmRelease flux-system/web) removes ConfigMap flux-system/web"}},
		"a folder that is gone prunes nothing":  {"-- rm apps/shop --", []string{"apps/shop fails: apps/shop: no such folder"}},
		"a manifest that nothing reads":         {"-- apps/shop/b.yaml --\n" + configMap("b", ""), []string{"No kustomization or deployer uses…apps/shop/b.yaml"}},
		"a broken parent takes nothing with it": {"-- clusters/prod/shop.yaml --\napiVersion: [", []string{"clusters/prod fails: clusters/prod/shop.yaml"}},
		"documentation":                         {"-- README.md --\nnew", nil},
	})
}

func TestASourceThatCannotBeReadIsAWarning(t *testing.T) {
	bundle := func(tag string) string {
		return "-- clusters/prod/bundle.yaml --\n" + strings.Replace(kustomization("shop", "path: ., prune: true"), "GitRepository, name: flux-system", "OCIRepository, name: shop", 1) +
			"---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: shop, namespace: flux-system}, " +
			"spec: {url: 'oci://example.com/shop', ref: {tag: " + tag + "}}}\n"
	}
	checkEdits(t, "-- clusters/prod/sync.yaml --\n"+gitSource+kustomization("flux-system", "path: clusters/prod")+bundle("v1"), map[string]edit{
		"its tag is bumped": {bundle("v2"), []string{
			"clusters/prod edits OCIRepository flux-system/shop", "clusters/prod (Kustomization flux-system/shop) warns:…not checked"}},
		"it stays as it is": {"-- clusters/prod/a.yaml --\n" + configMap("a", ""), []string{"clusters/prod adds ConfigMap flux-system/a"}},
	})
}

func TestAReplacedClusterFolderIsAnotherCluster(t *testing.T) {
	cluster := func(name string) string {
		return "-- clusters/" + name + "/sync.yaml --\n" + kustomization("flux-system", "prune: true, path: clusters/"+name) + kustomization("a", "prune: true, path: a")
	}
	base := filetest.FS(cluster("prod-eu") + "-- a/a.yaml --\n" + configMap("a", ""))
	got := told(t, repository(base, edited(base, "-- rm clusters/prod-eu --\n"+cluster("prod-us"))))
	if !strings.Contains(got, "removes ConfigMap flux-system/a") || !strings.Contains(got, "adds ConfigMap flux-system/a") {
		t.Errorf("got\n%s", got)
	}
}

func TestArgo(t *testing.T) {
	checkEdits(t, "-- argocd/shop.yaml --\n"+application("shop", "path: charts/web")+"-- argocd/blog.yaml --\n"+application("blog", "path: blog")+
		"-- blog/kustomization.yaml --\nresources: [a.yaml]\n-- blog/a.yaml --\n"+configMap("a", "")+webChart, map[string]edit{
		"a chart becomes manifests": {"-- rm charts/web --\n-- charts/web/new.yaml --\n" + configMap("new", ""),
			[]string{"charts/web adds ConfigMap flux-system/new", "charts/web removes ConfigMap shop/shop"}},
		"an Application that no root reads": {"-- argocd/shop.yaml --\n" + application("shop", "path: charts/web, helm: {values: 'size: 2'}"),
			[]string{"argocd/shop.yaml edits Application argocd/shop", "charts/web edits ConfigMap shop/shop"}},
		"a removed Application's folder is no plain root": {"-- rm argocd/blog.yaml --",
			[]string{"argocd/blog.yaml removes Application argocd/blog", "blog removes ConfigMap flux-system/a"}},
		"a plugin": {"-- argocd/blog.yaml --\n" + application("blog", "path: blog, plugin: {name: x}"),
			[]string{"argocd/blog.yaml edits Application argocd/blog", "blog warns:…plugin"}},
	})
}

const appsChart = `
-- charts/apps/Chart.yaml --
{apiVersion: v2, name: apps, version: 1.0.0}
-- charts/apps/values.yaml --
size: 1
-- charts/apps/templates/a.yaml --
`

func TestAChartThatProducesApps(t *testing.T) {
	files := webChart + appsChart + application("shop", "path: charts/web, helm: {values: 'size: {{ .Values.size }}'}")
	const bump = "-- charts/apps/values.yaml --\nsize: 2"
	checkEdits(t, files, map[string]edit{
		"nothing installs it": {bump, []string{"charts/apps edits Application argocd/shop", "charts/web edits ConfigMap shop/shop"}},
	})
	checkEdits(t, files+"-- .diffbot.yaml --\nreleases: [{chart: charts/apps, namespace: argocd, cluster: prod}]", map[string]edit{
		"the configuration does": {bump, []string{"charts/apps edits Application argocd/shop", "charts/web edits ConfigMap shop/shop"}},
	})
	const release = "-- .diffbot.yaml --\nreleases: [{chart: charts/apps, namespace: argocd, valueFiles: [%s]}]\n-- charts/apps/prod.yaml --\n"
	checkEdits(t, files+application("root", "path: charts/apps")+fmt.Sprintf(release, ""), map[string]edit{
		"it takes over from the configured release": {bump, []string{"charts/apps edits Application argocd/shop", "charts/web edits ConfigMap shop/shop"}},
	})
	checkEdits(t, files+application("root", "path: charts/apps")+fmt.Sprintf(release, "prod.yaml"), map[string]edit{
		"only the release reads the file": {"-- charts/apps/prod.yaml --\nsize: 3", []string{
			"charts/apps (apps with prod.yaml) edits Application argocd/shop", "charts/web edits ConfigMap shop/shop",
		}},
	})
	checkEdits(t, files+application("root", "path: charts/apps")+"-- root.yaml --\n"+application("root", "path: charts/apps"), map[string]edit{
		"it manages itself": {bump, []string{"charts/apps edits Application argocd/shop", "charts/web edits ConfigMap shop/shop"}},
	})
}

func TestATemplateThatTheDefaultsLeaveOffIsNotChecked(t *testing.T) {
	optional := func(data string) string {
		return "-- charts/web/templates/b.yaml --\n{{ if .Values.on }}\n" + configMap("b", data) + "{{ end }}\n"
	}
	checkEdits(t, webChart+optional("a: b"), map[string]edit{
		"an edit": {optional("a: c"), []string{"charts/web warns:…render nothing, so they were not checked: charts/web/templates/b.yaml."}},
	})
}

func TestAnEndlessChainIsRefused(t *testing.T) {
	base := filetest.FS(appsChart + "-- root.yaml --\n" + application("root", "path: charts/apps"))
	head := edited(base, "-- charts/apps/templates/a.yaml --\n"+application("'{{ .Release.Name }}x'", "path: charts/apps"))
	if got := told(t, repository(base, head)); !strings.Contains(got, "keeps producing new ones") {
		t.Errorf("got\n%s", got)
	}
}

func TestADeepChainIsFollowed(t *testing.T) {
	archive, dir := "-- root.yaml --\n"+application("a", "path: a"), "a"
	for range 15 {
		archive += "-- " + dir + "/app.yaml --\n" + application(dir+"a", "path: "+dir+"a")
		dir += "a"
	}
	checkEdits(t, archive+"-- "+dir+"/a.yaml --\n"+configMap("a", ""), map[string]edit{
		"at its end": {"-- " + dir + "/a.yaml --\n" + configMap("a", "b: c"), []string{dir + " edits ConfigMap"}},
	})
}

func TestAFolderThatGainsOrLosesAKustomization(t *testing.T) {
	plain := filetest.FS("-- k8s/a.yaml --\n" + configMap("a", "") + "-- k8s/b.yaml --\n" + configMap("b", ""))
	listed := edited(plain, "-- rm k8s/b.yaml --\n-- k8s/kustomization.yaml --\nresources: [a.yaml]")
	check(t, "named", told(t, repository(plain, listed, "k8s")), "k8s removes ConfigMap flux-system/b")
	check(t, "found", told(t, repository(plain, listed)), "k8s removes ConfigMap flux-system/b")
	check(t, "lost", told(t, repository(listed, plain, "k8s")), "k8s adds ConfigMap flux-system/b")
}

// tags is a history in which each tag is its own commit.
type tags map[string]fs.FS

func (h tags) Tag(_ context.Context, name string) (string, bool)   { return name, h[name] != nil }
func (tags) IsBranch(context.Context, string) bool                 { return false }
func (tags) Resolve(context.Context, string) (string, error)       { return "", errors.ErrUnsupported }
func (h tags) Files(_ context.Context, name string) (fs.FS, error) { return h[name], nil }

func TestAPinnedSourceIsReadAtItsRevision(t *testing.T) {
	v1 := filetest.FS("-- app/kustomization.yaml --\nresources: [a.yaml]\n-- app/a.yaml --\n" + configMap("a", ""))
	v2 := edited(v1, "-- app/a.yaml --\n"+configMap("b", ""))
	base := edited(v2, "-- shop.yaml --\n"+application("shop", "path: app, targetRevision: v1"))
	at := func(archive string) string {
		repo := repository(base, edited(base, archive))
		repo.History = tags{"v1": v1, "v2": v2}
		return told(t, repo)
	}
	check(t, "the pin moves", at("-- shop.yaml --\n"+application("shop", "path: app, targetRevision: v2")), "shop.yaml edits Application",
		"shop.yaml (Application argocd/shop) removes ConfigMap flux-system/a", "shop.yaml (Application argocd/shop) adds ConfigMap flux-system/b")
	check(t, "the folder changes", at("-- app/a.yaml --\n"+configMap("c", "")), "What deploys these changed files is pinned…app/a.yaml")
}

func TestAChartsTemplatesAreSearchedForRelatedTargets(t *testing.T) {
	files := webChart + "-- apps.yaml --\n" + application("shop", "path: shop") + application("web", "path: charts/web") +
		"-- charts/web/templates/quota.yaml --\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget}}\n"
	base := filetest.FS(files + "-- shop/a.yaml --\n" + configMap("a", ""))
	search := start(t, repository(base, edited(base, "-- shop/a.yaml --\n"+configMap("a", "b: c"))), false)
	cluster := planned(search.Targets(t.Context(), false)).Clusters[0]
	if got := search.Related(t.Context(), cluster, []string{"kind: ResourceQuota"}); len(got) != 1 || got[0].Path != "charts/web" {
		t.Errorf("got %d related targets, want charts/web", len(got))
	}
}

func TestRelatedTargetsAreWhatTheClusterGetsAndMentions(t *testing.T) {
	user := func(name string) string {
		return "-- apps/" + name + "/app/a.yaml --\n" + configMap(name, "reads: settings")
	}
	base := filetest.FS("-- cluster/sync.yaml --\n" + kustomization("flux-system", "path: cluster") + kustomization("apps", "path: apps") +
		"-- cluster/settings.yaml --\n" + configMap("settings", "") +
		"-- apps/kustomization.yaml --\nresources: [used/ks.yaml, quiet/ks.yaml]\n" + user("used") + user("off") +
		"-- apps/quiet/app/a.yaml --\n" + configMap("quiet", "") +
		"-- apps/used/ks.yaml --\n" + kustomization("used", "path: apps/used/app") +
		"-- apps/quiet/ks.yaml --\n" + kustomization("quiet", "path: apps/quiet/app") +
		"-- apps/off/ks.yaml --\n" + kustomization("switched-off", "path: apps/off/app") +
		"-- example/kustomization.yaml --\nconfigMapGenerator: [{name: a, literals: [reads=settings]}]\n")
	search := start(t, repository(base, edited(base, "-- rm cluster/settings.yaml --")), false)
	cluster := planned(search.Targets(t.Context(), false)).Clusters[0]
	var names []string
	for _, target := range search.Related(t.Context(), cluster, []string{"settings"}) {
		names = append(names, target.Name)
	}
	check(t, "related targets", strings.Join(names, "\n"), "apps/used/app")
}

func TestANamedChartStandsForItsReleases(t *testing.T) {
	base := filetest.FS(webChart + "-- apps/kustomization.yaml --\nresources: [a.yaml]\n-- apps/a.yaml --\n" + release("shop", ""))
	head := edited(base, "-- charts/web/values.yaml --\nsize: 2")
	for _, named := range []string{"charts/web", "apps"} {
		check(t, named, told(t, repository(base, head, named)), "apps (HelmRelease flux-system/shop) edits ConfigMap flux-system/shop")
	}
}

func TestFilesThatNothingReads(t *testing.T) {
	const set = "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {generators: [{git: {files: [{path: services/*/app.yaml}]}}]}}\n"
	root := "-- web/kustomization.yaml --\nresources: []\n"
	checkEdits(t, root, map[string]edit{
		"values":             {"-- services/shop/values.yaml --\nsize: 2", []string{"These changed files go into Helm…services/shop/values.yaml"}},
		"other data":         {"-- services/shop/app.yaml --\nsize: 2", nil},
		"a Backstage entity": {"-- web/catalog-info.yaml --\n{apiVersion: backstage.io/v1alpha1, kind: Component, metadata: {name: a}}", nil},
		"an audit policy":    {"-- nodes/audit.yaml --\napiVersion: audit.k8s.io/v1\nkind: Policy\nmetadata: {name: a}", nil},
		"a tool's settings":  {"-- talos/node.yaml --\napiVersion: v1alpha1\nkind: VolumeConfig\nname: a", nil},
	})
	checkEdits(t, root+appsChart+strings.Replace(set, "kind: ApplicationSet", "\nkind: ApplicationSet", 1), map[string]edit{
		"data that an uninstalled chart's set may read": {
			"-- services/shop/app.yaml --\nsize: 2", []string{"The apps of the chart charts/apps may read services/shop/app.yaml…add releases: [{chart: charts/apps,"}},
		"data elsewhere": {"-- terraform/users.yaml --\nsize: 2", nil},
	})
}

func TestAnAppThatIsCommentedOutIsNotDeployed(t *testing.T) {
	checkEdits(t, "-- cluster/sync.yaml --\n"+kustomization("flux-system", "path: cluster")+kustomization("apps", "path: apps, prune: true")+
		"-- apps/kustomization.yaml --\nresources:\n- a.yaml\n# - ./off/ks.yaml\n-- apps/a.yaml --\n"+configMap("a", "")+
		"-- apps/off/ks.yaml --\n"+kustomization("switched-off", "path: apps/off/app, prune: true")+
		"-- apps/off/app/a.yaml --\n"+configMap("b", ""), map[string]edit{
		"it is edited":  {"-- apps/off/app/a.yaml --\n" + configMap("c", ""), []string{"Nothing deploys these changed apps…apps/off/ks.yaml"}},
		"it is removed": {"-- rm apps/off --\n-- apps/kustomization.yaml --\nresources: [a.yaml]", []string{"Nothing deploys these changed apps"}},
		"it is switched on": {"-- apps/kustomization.yaml --\nresources: [a.yaml, off/ks.yaml]",
			[]string{"apps adds Kustomization flux-system/switched-off", "apps/off/app adds ConfigMap flux-system/b"}},
	})
}

func TestTheHintOnClustersIsForWhatASetMayDeploy(t *testing.T) {
	const set = `-- argocd/set.yaml --
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: apps, namespace: argocd}
spec:
  generators: [{clusters: {selector: {matchLabels: {env: prod}}}}]
  template: {metadata: {name: "{{name}}"}, spec: {source: {repoURL: "` + ownURL + `", path: "apps/{{name}}"}}}
`
	root := func(dir, name string) string {
		return "-- " + dir + "/kustomization.yaml --\nresources: [a.yaml]\n-- " + dir + "/a.yaml --\n" + configMap("a", "name: "+name)
	}
	checkEdits(t, set+root("apps/eu", "a")+root("tools", "a"), map[string]edit{
		"below its path": {root("apps/eu", "b"), []string{"ApplicationSets deploy to clusters", "apps/eu edits ConfigMap"}},
		"elsewhere":      {root("tools", "b"), []string{"tools edits ConfigMap"}},
	})
}

func TestAListedClusterInSeveralInstallations(t *testing.T) {
	set := func(namespace string) string {
		return "-- " + namespace + "/set.yaml --\napiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\n" +
			"metadata: {name: apps, namespace: " + namespace + "}\nspec: {generators: [{clusters: {selector: {matchLabels: {a: b}}}}], " +
			"template: {metadata: {name: '{{name}}'}, spec: {destination: {name: '{{name}}'}, " +
			"source: {repoURL: '" + ownURL + "', path: 'apps/" + namespace + "/{{name}}'}}}}\n"
	}
	added := func(more string) string {
		base := filetest.FS("-- .diffbot.yaml --\nclusters: [{name: eu, labels: {a: b}" + more + "}]\n")
		return told(t, repository(base, edited(base, set("prod")+set("test")+"-- apps/prod/eu/a.yaml --\n"+configMap("a", ""))))
	}
	const adds, warns = "apps/prod/eu adds ConfigMap", "apps/test/eu does not exist. If the cluster eu"
	if got := added(""); !strings.Contains(got, adds) || !strings.Contains(got, warns) || strings.Contains(got, "fails") {
		t.Errorf("without a namespace, got\n%s", got)
	}
	if got := added(", namespace: prod"); !strings.Contains(got, adds) || strings.Contains(got, "apps/test") {
		t.Errorf("with a namespace, got\n%s", got)
	}
}

func TestARemovedRootThatIsCutShortIsNotChecked(t *testing.T) {
	base := filetest.FS("-- app/kustomization.yaml --\nresources: [a.yaml]\n-- app/a.yaml --\n" + configMap("a", ""))
	search := start(t, repository(base, edited(base, "-- rm app --")), false)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	targets := search.Targets(ended, false).Targets
	if len(targets) != 1 || len(targets[0].Warnings) != 1 || targets[0].Warnings[0].Code != finding.UnknownDeletes.Code {
		t.Errorf("got %+v", targets)
	}
}
