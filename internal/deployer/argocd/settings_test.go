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

func TestTheTrackingLabel(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", "application.instanceLabelKey: owner")}
	equal(t, "the label", env.application(t, source).Sync.Policy(object(t, job, "shop", "")).Compare.Tracking[0], "metadata.labels.owner")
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

func TestKindsThatAreAlwaysExcluded(t *testing.T) {
	sync := folders.application(t, source).Sync
	for _, kind := range []string{"v1 Event", "events.k8s.io/v1 Event", "metrics.k8s.io/v1beta1 PodMetrics"} {
		says(t, kind, sync.Policy(object(t, kind, "shop", "")).Apply.Skip, "excludes")
	}
}

func TestTheOperatorWritesTheSettings(t *testing.T) {
	const flag = "--load-restrictor LoadRestrictionsNone"
	for _, spec := range []string{"kustomizeBuildOptions: " + flag, "extraConfig: {kustomize.buildOptions: " + flag + "}"} {
		env := repository{objects: "---\n{apiVersion: argoproj.io/v1beta1, kind: ArgoCD, metadata: {name: a}, spec: {" + spec + "}}"}
		equal(t, spec, readSettings(t.Context(), env, "argocd").loadsAnywhere(""), true)
	}
}

func TestWhatArgoCDAddsAndKeeps(t *testing.T) {
	equal(t, "on an object", folders.application(t, source).Sync.Policy(object(t, job, "shop", "")).Compare.Tracking, []string{
		metadataPath("labels", "app.kubernetes.io/instance"),
		metadataPath("annotations", "argocd.argoproj.io/tracking-id"),
		metadataPath("annotations", "argocd.argoproj.io/installation-id"),
	})
	app := fleet.app(t, newWorkers(t), "ApplicationSet", "name: s", "generators: [{list: {elements: [{a: b}]}}]"+named("a"))
	equal(t, "on a generated Application", app.Sync.Policy(generated(app)[0].Object).Compare.Tracking, []string{
		metadataPath("annotations", "notified.notifications.argoproj.io"),
		metadataPath("annotations", "argocd.argoproj.io/refresh"),
		metadataPath("annotations", "argocd.argoproj.io/hydrate"),
	})
}

func TestExcludedKindsAreNotSynced(t *testing.T) {
	env := repository{objects: configMap("argocd-cm", `resource.exclusions: '[{apiGroups: ["*"], kinds: [Job], clusters: ["*"]}]'`)}
	sync := env.application(t, source+", "+local).Sync
	says(t, "a Job", sync.Policy(object(t, job, "shop", "")).Apply.Skip, "excludes")
	says(t, "a claim", sync.Policy(object(t, claim, "shop", "")).Apply.Skip, "")
}
