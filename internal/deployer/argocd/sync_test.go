package argocd

import (
	"strings"
	"testing"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
)

const (
	claim   = "v1 PersistentVolumeClaim"
	job     = "batch/v1 Job"
	crd     = "apiextensions.k8s.io/v1 CustomResourceDefinition"
	binding = "rbac.authorization.k8s.io/v1 RoleBinding"
	role    = "rbac.authorization.k8s.io/v1 ClusterRole"
	source  = "source: {" + here + ", path: a}"
)

func syncOptions(items string) string { return syncOptionsAnnotation + ": '" + items + "'" }

func TestStrategyAndForce(t *testing.T) {
	for _, c := range []struct {
		app, kind, own, method string
		force                  deployer.Force
		reject                 string
	}{
		{"", claim, "", apply.ClientSide, deployer.ForceNever, ""},
		{"", claim, "Force=true", apply.ClientSide, deployer.ForceInvalid, ""},
		{"", claim, "Force=true, Replace=true", apply.Replace, deployer.ForceAlways, ""},
		{"", claim, "Force=true Replace=true", apply.ClientSide, deployer.ForceNever, ""},
		{"Replace=true, ServerSideApply=true", claim, "Force=true", apply.Replace, deployer.ForceAlways, ""},
		{"Force=true, Replace=true", claim, "", apply.Replace, deployer.ForceNever, ""},
		{"", crd, "Force=true,Replace=true", apply.Replace, deployer.ForceNever, ""},
		{"", "v1 Namespace", "Force=true,Replace=true", apply.Replace, deployer.ForceNever, ""},
		{"ServerSideApply=true", job, "Force=true", apply.ServerSide, deployer.ForceNever, "Force=true and ServerSideApply=true"},
		{"ServerSideApply=true", job, "ServerSideApply=false", apply.ClientSide, deployer.ForceNever, ""},
		{"", binding, "", apply.ClientSide, deployer.ForceImmutable, ""},
		{"ServerSideApply=true", binding, "", apply.ServerSide, deployer.ForceNever, ""},
	} {
		app := folders.application(t, source+", syncPolicy: {syncOptions: ["+c.app+"]}")
		policy := app.Sync.Policy(object(t, c.kind, "shop", syncOptions(c.own)))
		name := c.kind + " with " + c.own + " under " + c.app
		equal(t, name, []any{policy.Apply.Strategy.Method, policy.Apply.Force}, []any{c.method, c.force})
		says(t, name, policy.Apply.Reject, c.reject)
	}
}

func TestServerSideOptions(t *testing.T) {
	for options, want := range map[string][3]bool{
		"Validate=false":                                       {true, false, false},
		"ServerSideApply=true":                                 {false, false, true},
		"ServerSideApply=true, Validate=false":                 {false, true, true},
		"ServerSideApply=true, ClientSideApplyMigration=false": {false, false, false},
	} {
		policy := folders.application(t, source+", syncPolicy: {syncOptions: ["+options+"]}").Sync.Policy(object(t, job, "shop", ""))
		equal(t, options, [3]bool{policy.Apply.Lenient, policy.Apply.Partial, policy.Apply.AdoptsClientSide}, want)
	}
}

func TestTheAdviceForAClaimNeverForces(t *testing.T) {
	advice := folders.application(t, source).Sync.Policy(object(t, claim, "shop", "")).Apply.ForceAdvice
	if advice == "" || strings.Contains(advice, "Force") {
		t.Errorf("the advice is %q", advice)
	}
}

func TestWhatStays(t *testing.T) {
	const cascade = resourcesFinalizer + "/background"
	for _, c := range []struct{ finalizer, policy, kind, annotations, noPrune, orphan string }{
		{cascade, "", claim, "", "", ""},
		{"other", "automated: {prune: true}", claim, "", "", "no resources finalizer"},
		{cascade, "automated: {}", claim, syncOptions("Prune=true"), "not set to prune", ""},
		{cascade, "syncOptions: [Prune=false, Delete=false]", claim, "", "not set to prune", "not to delete"},
		{cascade, "syncOptions: [Prune=false, Delete=false]", claim, syncOptions("Prune=confirm,Delete=true"), "", ""},
		{cascade, "", claim, syncOptions("Prune=false"), "not to prune", ""},
		{cascade, "", claim, "helm.sh/resource-policy: keep", "", "keep"},
		{cascade, "", crd, "", "CRDs", "CRDs"},
		{cascade, "", job, hookAnnotation + ": Sync", "hooks", ""},
	} {
		app := folders.app(t, nil, "Application", "name: web, finalizers: ["+c.finalizer+"]", source+", syncPolicy: {"+c.policy+"}")
		policy := app.Sync.Policy(object(t, c.kind, "shop", c.annotations))
		says(t, "pruning "+c.policy+" "+c.annotations, policy.Prune.Disabled, c.noPrune)
		says(t, "deleting "+c.policy+" "+c.annotations, policy.Prune.Orphan, c.orphan)
	}
}

func TestHooks(t *testing.T) {
	type outcome struct {
		Hook, Test, Skip bool
		Wave             int
	}
	sync := folders.application(t, source).Sync
	for annotations, want := range map[string]outcome{
		waveAnnotation + ": '-2'":                         {Wave: -2},
		hookAnnotation + ": Sync":                         {Hook: true},
		hookAnnotation + ": Skip":                         {Skip: true},
		hookAnnotation + ": PostDelete":                   {Test: true},
		hookAnnotation + ": PostSync, helm.sh/hook: test": {Hook: true, Wave: phaseWaves},
		hookAnnotation + ": Sync, " + hookAnnotation + "-delete-policy: HookFailed": {},
		"helm.sh/hook: 'test, pre-upgrade', helm.sh/hook-weight: '3'":               {Hook: true, Wave: 3 - phaseWaves},
		"helm.sh/hook: test":         {Test: true},
		"helm.sh/hook: pre-rollback": {Test: true},
		"helm.sh/hook: crd-install":  {},
	} {
		policy := sync.Policy(object(t, job, "shop", annotations))
		equal(t, annotations, outcome{policy.Apply.Hook, policy.Apply.Test, policy.Apply.Skip != "", policy.Apply.SyncWave}, want)
	}
}

func TestAnnotationsCountWithoutAnApplication(t *testing.T) {
	annotated := func(annotations string) deployer.Policy {
		return Tool{}.Annotated(object(t, binding, "shop", annotations), deployer.Policy{})
	}
	equal(t, "Helm's annotations", annotated("helm.sh/hook: test, helm.sh/resource-policy: keep"), deployer.Policy{})
	equal(t, "a hook", annotated(hookAnnotation+": PreSync").Apply.Hook, true)
	equal(t, "force", annotated(syncOptions("Force=true,Replace=true")).Apply.Force, deployer.ForceAlways)
	says(t, "pruning", annotated(syncOptions("Prune=false")).Prune.Disabled, "not to prune")
}

func TestIgnoreDifferences(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.customizations.ignoreDifferences.batch_Job: 'jsonPointers: [/spec/suspend]',
		resource.customizations.ignoreDifferences.all: 'managedFieldsManagers: [scaler]'`)}
	app := env.application(t, source+`, ignoreDifferences: [
		{group: '*', kind: 'J*', name: a, jsonPointers: [/a~1b], jqPathExpressions: [.spec.x, '.. | numbers']},
		{group: batch, kind: Job, name: 'a*', jsonPointers: [/glob]},
		{kind: Job, jsonPointers: [/core]},
		{group: batch, kind: Job, namespace: other, jsonPointers: [/other]}]`)
	policy := app.Sync.Policy(object(t, job, "shop", ""))
	equal(t, "the fields", policy.Compare.IgnoreDifferences, []string{`["a/b"]`, "spec.x", "spec.suspend"})
	equal(t, "the managers", policy.Compare.ManagedFieldsManagers, []string{"scaler"})
	says(t, "the remark", strings.Join(app.Remarks, ""), ".. | numbers")
	says(t, "applying", policy.Compare.AppliesIgnored, "RespectIgnoreDifferences")
}

func TestExcludedKindsAreNotSynced(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.exclusions: '[{apiGroups: ["*"], kinds: [Job], clusters: ["*"]}]'`)}
	sync := env.application(t, source+", "+local).Sync
	says(t, "a Job", sync.Policy(object(t, job, "shop", "")).Apply.Skip, "excludes")
	says(t, "a claim", sync.Policy(object(t, claim, "shop", "")).Apply.Skip, "")
}

func projectOf(spec string) string {
	return "---\n{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {" + spec + "}}\n"
}

func TestAProjectRefusesObjects(t *testing.T) {
	const (
		shop      = "destinations: [{server: '*', namespace: 'sho*'}]"
		noKind    = ", clusterResourceWhitelist: []"
		everyKind = ", clusterResourceWhitelist: [{group: '*', kind: '*'}]"
		widget    = "example.com/v1 Widget"
	)
	for _, c := range []struct{ project, kind, namespace, want string }{
		{shop, job, "shop", ""},
		{shop, job, "billing", "namespace billing"},
		{shop + noKind, role, "", "cluster-wide ClusterRole"},
		{shop + everyKind, role, "", ""},
		{shop + everyKind + ", clusterResourceBlacklist: [{group: '*', kind: '*', name: 'a*'}]", role, "", "cluster-wide"},
		{shop + ", namespaceResourceBlacklist: [{group: batch, kind: '*'}]", job, "shop", "kind Job"},
		{shop + ", namespaceResourceWhitelist: [{group: '', kind: '*'}]", job, "shop", "kind Job"},
		{shop + noKind, widget, "billing", "namespace billing"},
		{shop, widget, "shop", ""},
		{shop + everyKind, widget, "billing", ""},
		{"destinations: [{server: '*', namespace: '*'}, {server: '*', namespace: '!kube-*'}]", job, "kube-system", "namespace kube-system"},
	} {
		app := repository{objects: projectOf("sourceRepos: ['*'], " + c.project)}.application(t, source+", "+local)
		says(t, c.project, app.Error, "")
		says(t, c.project+" for "+c.kind, app.Sync.Policy(object(t, c.kind, c.namespace, "")).Apply.Reject, c.want)
	}
}

func TestAProjectRefusesAnApplicationOnlyWhenThatIsSure(t *testing.T) {
	const anywhere = ", destinations: [{server: '*', namespace: '*'}]"
	for _, c := range []struct{ objects, destination, want string }{
		{projectOf("sourceRepos: ['HTTPS://git.test/*.git']" + anywhere), local, ""},
		{projectOf("sourceRepos: ['https://*']" + anywhere), local, "repository https://git.test/fleet"},
		{projectOf("sourceRepos: ['*', '!https://git.test/**']" + anywhere), local, "repository"},
		{projectOf("sourceRepos: ['*'], destinations: [{server: '*', namespace: blog}]"), local, `namespace "shop" of in-cluster`},
		{projectOf("sourceRepos: ['*'], destinations: [{server: 'https://a.test', namespace: '*'}]"), "destination: {name: edge}", ""},
		{
			projectOf("sourceRepos: ['*'], destinations: [{server: 'https://a.test', namespace: '*'}]") + clusterSecret("edge", ""),
			"destination: {name: edge}", "of edge",
		},
		{projectOf("") + configMap("argocd-cm", "globalProjects: '[{projectName: all}]'"), local, ""},
	} {
		says(t, c.objects, repository{objects: c.objects}.application(t, source+", "+c.destination).Error, c.want)
	}
}
