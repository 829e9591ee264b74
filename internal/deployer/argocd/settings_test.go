package argocd

import (
	"slices"
	"testing"
)

func TestInclusionsAndBuiltInExclusions(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.inclusions: '[{apiGroups: [batch, coordination.k8s.io]}]'`)}
	sync := env.application(t, source+", "+local).Sync
	for kind, want := range map[string]string{job: "", claim: "excludes", "coordination.k8s.io/v1 Lease": "excludes"} {
		says(t, kind, sync.Policy(object(t, kind, "shop", "")).Apply.Skip, want)
	}
}

func TestIgnoreDifferencesUnderOneKey(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.customizations: '{batch/Job: {ignoreDifferences: "jsonPointers: [/spec/a]"}}'`)}
	sync := env.application(t, source).Sync
	equal(t, "a Job", sync.Policy(object(t, job, "shop", "")).Compare.IgnoreDifferences, []string{"spec.a"})
	equal(t, "another kind", len(sync.Policy(object(t, claim, "shop", "")).Compare.IgnoreDifferences), 0)
}

func TestTheTrackingLabel(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", "application.instanceLabelKey: owner")}
	equal(t, "the label", env.application(t, source).Sync.Policy(object(t, job, "shop", "")).Compare.Tracking[0], "metadata.labels.owner")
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

func TestFlagsOfTheApplicationSetController(t *testing.T) {
	env := repository{files: fleet.files, objects: configMap("argocd-cmd-params-cm", `applicationsetcontroller.policy: create-only,
		applicationsetcontroller.enable.policy.override: 'true', applicationsetcontroller.enable.new.git.file.globbing: 'true'`)}
	app := env.app(t, newWorkers(t), "ApplicationSet", "name: s", "generators: ["+git("files: [{path: envs/*.yaml}]")+
		"], syncPolicy: {applicationsSync: sync}, preservedFields: {labels: [a], annotations: [b]}"+named("{{path.filename}}"))
	equal(t, "the Applications", names(app), "top.yaml")
	policy := app.Sync.Policy(generated(app)[0].Object)
	says(t, "the overridden policy", policy.Apply.CreateOnly, "")
	for _, field := range []string{"metadata.labels.a", "metadata.annotations.b"} {
		equal(t, field+" is preserved", slices.Contains(policy.Compare.Tracking, field), true)
	}
}
