package argocd

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// steps returns the first wave that applies an object. A later one adds nothing, as Argo CD deletes
// the hooks that succeed only when the sync ends.
func steps(o *manifest.Object) deployer.Steps {
	step := deployer.Step{Wave: wave(o), Waits: waitsForHealth(o), Advice: "Put both in the same phase and wave."}
	name := "sync"
	switch phases := hookPhases(o); {
	case phases.has("PreSync"):
		step.Phase, name = deployer.PreSyncPhase, "PreSync"
	case phases.has("Sync"):
	case phases.has("PostSync"):
		step.Phase, name = deployer.PostSyncPhase, "PostSync"
	case phases.has("SyncFail"):
		step.Phase, name = deployer.PostSyncPhase, "SyncFail"
		step.Waits = false
	}
	step.When = fmt.Sprintf("in %s wave %d", name, step.Wave)
	all := []deployer.Step{step}
	return deployer.Steps{Install: all, Upgrade: all}
}

// waitsForHealth reports whether Argo CD's own health check fails an object that lacks what it names.
// It finds a CronJob healthy that has not run yet, and has no check for a ReplicationController.
func waitsForHealth(o *manifest.Object) bool {
	switch manifest.KindOf(o) {
	case workload.Deployment, workload.StatefulSet, workload.ReplicaSet, manifest.Job, manifest.Pod:
		return true
	case workload.DaemonSet:
		return manifest.String(o.Object, "spec", "updateStrategy", "type") != "OnDelete"
	case schema.GroupKind{Group: "external-secrets.io", Kind: "ExternalSecret"}, schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}:
		return true
	}
	return false
}

// annotatedSteps is for an object that Argo CD may apply. Helm's annotations are no sign that it does.
func annotatedSteps(o *manifest.Object) deployer.Steps {
	isHelmsOnly := annotation(o, helmHookAnnotation) != "" && annotation(o, hookAnnotation) == ""
	if isHelmsOnly {
		return deployer.Steps{}
	}
	return steps(o)
}
