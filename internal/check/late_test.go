package check_test

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/deployer/argocd"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/helm"
)

// playSync is play for the install or the upgrade of an app that a deployer has policies for.
func playSync(t *testing.T, policy func(*manifest.Object) deployer.Policy, upgraded bool, scenarios map[string]scenario) {
	t.Helper()
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			app := target(t, "shop", s.lines...)
			for _, pair := range app.Pairs {
				pair.Upgraded = upgraded
				pair.Policy = policy(pair.Manifest().Object)
				if pair.Base != nil {
					pair.BasePolicy = policy(pair.Base.Object)
				}
			}
			expect(t, run(nil, app), s.want...)
		})
	}
}

// migration returns a Job with annotations, and with more fields in its container and in its pod spec.
func migration(annotations, container, pod string) string {
	return "Job migrate annotations: {" + annotations + "}, spec: {template: {spec: {containers: [{" + container + "}], " + pod + "}}}"
}

func annotated(line, annotations string) string { return line + ", annotations: {" + annotations + "}" }

const (
	preUpgrade  = "helm.sh/hook: pre-upgrade"
	preInstall  = "helm.sh/hook: pre-install"
	postUpgrade = "helm.sh/hook: post-upgrade"
	lighter     = ", helm.sh/hook-weight: '-1'"
	heavier     = ", helm.sh/hook-weight: '1'"
	goesAfter   = ", helm.sh/hook-delete-policy: hook-succeeded"
	needsLogin  = "broken-reference migrate: It needs Secret login "
)

func TestWhatAHelmHookGetsTooLate(t *testing.T) {
	job := "+" + migration(preUpgrade, readsToken, "")
	asAccount := func(name string) string { return "+" + migration(preUpgrade, "", "serviceAccountName: "+name) }
	playSync(t, helm.Sync{}.Policy, true, map[string]scenario{
		"a new Secret":                          change(job, "+"+login).gives(needsLogin + "among the pre-upgrade hooks of weight 0, but that comes only among the release's"),
		"an old one":                            change(job, " "+login),
		"a new key":                             change(job, " Secret login stringData: {<user|token>: a}").gives("broken-reference migrate: It needs key token of Secret login"),
		"one that an operator makes":            change(job, "+ExternalSecret login").gives(needsLogin),
		"one that gets another maker":           change(job, "-"+login, "+ExternalSecret login"),
		"one that was in use before Git had it": change(job, "+"+login, " "+web(readsToken, "")),
		"an optional one":                       change("+"+migration(preUpgrade, "envFrom: [{secretRef: {name: login, optional: true}}]", ""), "+"+login),

		"a lighter hook":             change(job, "+"+annotated(login, preUpgrade+lighter+goesAfter)),
		"a heavier hook":             change(job, "+"+annotated(login, preUpgrade+heavier)).gives(needsLogin),
		"a heavier hook that stayed": change(job, " "+annotated(login, preUpgrade+heavier)),
		"a heavier hook that went":   change(job, " "+annotated(login, preUpgrade+heavier+goesAfter)).gives(needsLogin),
		"an earlier name":            change(asAccount("admin"), "+ServiceAccount admin annotations: {"+preUpgrade+"}"),
		"the same name":              change(asAccount("migrate"), "+ServiceAccount migrate annotations: {"+preUpgrade+"}"),
		"a later name": change(asAccount("runner"), "+ServiceAccount runner annotations: {"+preUpgrade+"}").
			gives("pods-refused migrate: It needs ServiceAccount runner among the pre-upgrade hooks of weight 0, but those run one by one"),

		"a new hook of the install":  change(job, "+"+annotated(login, preInstall+lighter)).gives(needsLogin),
		"an old hook of the install": change(job, " "+annotated(login, preInstall+lighter)),
		"a Job that does not run":    change("+"+migration(preInstall, readsToken, ""), "+"+login),
		"a Job that runs last":       change("+"+migration(postUpgrade, readsToken, ""), "+"+login),
		"a hook that is gone by then": change("+"+migration(postUpgrade, readsToken, ""), "+"+annotated(login, preUpgrade+goesAfter)).
			gives(needsLogin + "among the post-upgrade hooks of weight 0, but that is a hook with the delete policy hook-succeeded"),
		"late in the base too": change(" "+migration(preUpgrade, "image: <a|b>, "+readsToken, ""), " "+annotated(login, preUpgrade+heavier+goesAfter)),
	})
	playSync(t, helm.Sync{}.Policy, false, map[string]scenario{
		"an install":                   change("+"+migration(preInstall, readsToken, ""), "+"+login).gives(needsLogin + "among the pre-install hooks"),
		"an install skips other hooks": change(job, "+"+login),
	})
	playSync(t, helm.Sync{NoUpgradeHooks: true}.Policy, true, map[string]scenario{"hooks are off": change(job, "+"+login)})
}

func TestWhatAWorkloadNeedsOfAHook(t *testing.T) {
	reader := "+" + web(readsToken, "")
	last := change(reader, "+"+annotated(login, postUpgrade))
	const late = "broken-reference web: It needs Secret login among the release's ordinary objects"
	playSync(t, helm.Sync{}.Policy, true, map[string]scenario{
		"it stays":           change(reader, "+"+annotated(login, preUpgrade)),
		"it is deleted":      change(reader, "+"+annotated(login, preUpgrade+goesAfter)).gives(late),
		"Helm does not wait": last,
	})
	playSync(t, helm.Sync{UpgradeWaits: true}.Policy, true, map[string]scenario{"Helm waits": last.gives(late)})
}

func TestWhatAWaveGetsTooLate(t *testing.T) {
	const early, preSync = "argocd.argoproj.io/sync-wave: '-1'", "argocd.argoproj.io/hook: PreSync"
	policy := func(o *manifest.Object) deployer.Policy { return argocd.Tool{}.Annotated(o, deployer.Policy{}) }
	claim := "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"
	playSync(t, policy, true, map[string]scenario{
		"a claim": change("+"+migration(early, mounts, claim), "+PersistentVolumeClaim data").
			gives("broken-reference migrate: It needs PersistentVolumeClaim data in sync wave -1, but that comes only in sync wave 0"),
		"the same wave":             change("+"+migration(early, readsToken, ""), "+"+annotated(login, early)),
		"a phase beats a wave":      change("+"+migration(preSync, readsToken, ""), "+"+annotated(login, early)).gives(needsLogin + "in PreSync wave 0"),
		"a hook lasts for the sync": change("+"+migration("", readsToken, ""), "+"+annotated(login, preSync+", argocd.argoproj.io/hook-delete-policy: HookSucceeded")),
		"a hook for a failure":      change("+"+migration("argocd.argoproj.io/hook: SyncFail", readsToken, ""), "+"+login),
		"no pods":                   change("+Deployment web annotations: {"+early+"}, spec: {replicas: 0, template: {spec: {containers: [{"+readsToken+"}]}}}", "+"+login),
		"a kind that is always healthy": change(
			"+ReplicationController web annotations: {"+early+"}, spec: {template: {spec: {containers: [{"+readsToken+"}]}}}", "+"+login),
	})
}
