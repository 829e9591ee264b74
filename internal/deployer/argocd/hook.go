package argocd

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

const (
	hookAnnotation     = "argocd.argoproj.io/hook"
	helmHookAnnotation = "helm.sh/hook"
	waveAnnotation     = "argocd.argoproj.io/sync-wave"
	// phaseWaves is the distance between phases, which puts each one's waves before all of the next one's.
	phaseWaves = 1 << 24
)

// withHook adds what an object's hook and wave annotations say, Helm's included.
func withHook(policy deployer.Policy, o *manifest.Object) deployer.Policy {
	policy.Apply.SyncWave = wave(o)
	if !isHook(o) {
		return policy
	}
	phases := hookPhases(o)
	switch {
	case phases.has("PreSync"):
		policy.Apply.SyncWave -= phaseWaves
	case phases.has("Sync"):
	case phases.has("PostSync", "SyncFail"):
		policy.Apply.SyncWave += phaseWaves
	case phases.has("Skip"):
		policy.Apply.Skip = "Argo CD is told to skip it"
		return policy
	default:
		// No sync runs a hook for a test, a rollback or the Application's deletion.
		policy.Apply.Test = true
		return policy
	}
	policy.Apply.Hook = isCreatedAnew(o)
	policy.Apply.Transient = deletePolicies(o).has("HookSucceeded", "hook-succeeded")
	policy.Prune.Disabled = cmp.Or(policy.Prune.Disabled, "Argo CD does not prune hooks")
	return policy
}

func isHook(o *manifest.Object) bool {
	helmHook := annotation(o, helmHookAnnotation)
	return annotation(o, hookAnnotation) != "" || helmHook != "" && helmHook != "crd-install"
}

// hookPhases reads Helm's annotation only if Argo CD's own names no phase.
func hookPhases(o *manifest.Object) options {
	phases := annotationOptions(o, hookAnnotation)
	if phases.has("PreSync", "Sync", "PostSync", "SyncFail", "Skip") {
		return phases
	}
	helm := annotationOptions(o, helmHookAnnotation)
	switch {
	case helm.has("pre-install", "pre-upgrade"):
		return options{"PreSync"}
	case helm.has("post-install", "post-upgrade"):
		return options{"PostSync"}
	}
	return nil
}

func deletePolicies(o *manifest.Object) options {
	const suffix = "-delete-policy"
	return slices.Concat(annotationOptions(o, hookAnnotation+suffix), annotationOptions(o, helmHookAnnotation+suffix))
}

// isCreatedAnew is false for a hook that is deleted only when it fails. The next sync updates that one.
func isCreatedAnew(o *manifest.Object) bool {
	policies := deletePolicies(o)
	return o.GetName() == "" ||
		!policies.has("HookFailed", "hook-failed") ||
		policies.has("BeforeHookCreation", "before-hook-creation", "HookSucceeded", "hook-succeeded")
}

func wave(o *manifest.Object) int {
	for _, key := range []string{waveAnnotation, "helm.sh/hook-weight"} {
		if number, err := strconv.Atoi(annotation(o, key)); err == nil {
			return number
		}
	}
	return 0
}
