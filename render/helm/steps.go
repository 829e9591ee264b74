package helm

import (
	"fmt"
	"strconv"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

func (s Sync) steps(o *manifest.Object) deployer.Steps {
	if !IsHook(o) {
		return deployer.Steps{Install: ordinarySteps(o, s.InstallWaits), Upgrade: ordinarySteps(o, s.UpgradeWaits)}
	}
	var steps deployer.Steps
	if !s.NoInstallHooks {
		steps.Install = hookSteps(o, "install")
	}
	if !s.NoUpgradeHooks {
		steps.Upgrade = hookSteps(o, "upgrade")
	}
	return steps
}

func ordinarySteps(o *manifest.Object, waits bool) []deployer.Step {
	return []deployer.Step{{
		Waits:  waits && needsReadyPods(o),
		When:   "among the release's ordinary objects",
		Advice: "Make what it needs an ordinary object too.",
	}}
}

// needsReadyPods reports whether each version of Helm, if told to wait, waits for a new pod of a workload.
func needsReadyPods(o *manifest.Object) bool {
	switch manifest.KindOf(o) {
	case workload.Deployment:
		// Helm 3 does without as many pods as may be unavailable.
		return manifest.Field(o.Object, "spec", "strategy", "rollingUpdate", "maxUnavailable") == nil || workload.NeedsSurge(o)
	case workload.StatefulSet:
		return manifest.String(o.Object, "spec", "updateStrategy", "type") != "OnDelete"
	}
	return false
}

// hookSteps follows Helm in running hooks one by one: by weight, then by name, then by kind.
func hookSteps(hook *manifest.Object, action string) []deployer.Step {
	// Helm takes a weight that is no number for 0.
	weight, _ := strconv.Atoi(annotation(hook, weightAnnotation))
	kind := manifest.KindOf(hook)
	step := deployer.Step{
		Wave:          weight,
		Name:          hook.GetName(),
		Waits:         kind == manifest.Job || kind == manifest.Pod,
		EndsWithPhase: isDeletedOnSuccess(hook),
	}
	switch {
	case !manifest.BuiltIn(kind.Group):
		step.KindOrder = 2
	case workload.Is(kind):
		step.KindOrder = 1
	}
	var steps []deployer.Step
	add := func(phase deployer.Phase, event string) {
		if hasEvent(hook, event) {
			step.Phase = phase
			step.When = fmt.Sprintf("among the %s hooks of weight %d", event, weight)
			step.Advice = fmt.Sprintf("Make what it needs a %s hook of a lower weight.", event)
			steps = append(steps, step)
		}
	}
	add(deployer.PreSyncPhase, "pre-"+action)
	add(deployer.PostSyncPhase, "post-"+action)
	return steps
}
