package argocd

import (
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

func TestAnnotationsCountWithoutAnApplication(t *testing.T) {
	annotated := func(annotations string) deployer.Policy {
		return Tool{}.Annotated(object(t, binding, "shop", annotations), deployer.Policy{})
	}
	equal(t, "Helm's annotations", annotated("helm.sh/hook: test, helm.sh/resource-policy: keep"), deployer.Policy{})
	equal(t, "a hook", annotated(hookAnnotation+": PreSync").Apply.Hook, true)
	equal(t, "force", annotated(syncOptions("Force=true,Replace=true")).Apply.Force, deployer.ForceAlways)
	says(t, "pruning", annotated(syncOptions("Prune=false")).Prune.Disabled, "not to prune")
}

func TestOptionsThatNarrowASync(t *testing.T) {
	for options, want := range map[string][]bool{
		"":                              {false, false},
		"ApplyOutOfSyncOnly=true":       {true, false},
		"RespectIgnoreDifferences=true": {false, true},
	} {
		policy := folders.application(t, source+", syncPolicy: {syncOptions: ["+options+"]}").Sync.Policy(object(t, job, "shop", ""))
		equal(t, options, []bool{policy.Apply.OutOfSyncOnly, policy.Compare.RespectIgnoreDifferences}, want)
	}
}

func TestWhatWaitsForAPerson(t *testing.T) {
	for _, c := range []struct {
		policy, annotations       string
		prune, deletion, idleHook bool
	}{
		{"automated: {}", "", false, false, false},
		{"", syncOptions("Prune=confirm"), true, true, false},
		{"syncOptions: [Delete=confirm]", "", false, true, false},
		{"syncOptions: [Prune=confirm]", syncOptions("Prune=true"), false, false, false},
		{"automated: {}", "helm.sh/hook: pre-upgrade", false, false, true},
		{"", hookAnnotation + ": PreSync", false, false, false},
	} {
		policy := folders.application(t, source+", syncPolicy: {"+c.policy+"}").Sync.Policy(object(t, job, "shop", c.annotations))
		got := []bool{policy.Prune.Confirm != "", policy.Prune.ConfirmDelete != "", policy.Apply.StartsNoSync != ""}
		equal(t, c.policy+" "+c.annotations, got, []bool{c.prune, c.deletion, c.idleHook})
	}
}
