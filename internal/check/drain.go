package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

var disruptionBudget = schema.GroupKind{Group: policyv1.GroupName, Kind: "PodDisruptionBudget"}

func init() { register(blockedDrains) }

// blockedDrains finds PodDisruptionBudgets that come to allow no eviction, even while all their pods are healthy.
func blockedDrains(_ context.Context, c *change) ([]Finding, error) {
	budgets := slices.DeleteFunc(slices.Clone(c.objects), func(o *deployedObject) bool {
		return o.id.GroupKind != disruptionBudget || o.opaque || o.head == nil || !hasKnownPast(o)
	})
	if len(budgets) == 0 {
		return nil, nil
	}
	inNamespace := indexPods(c.objects)
	before, after := newPodCounter(c, inNamespace, plan.Base), newPodCounter(c, inNamespace, plan.Head)
	var findings []Finding
	for _, o := range budgets {
		cause, _ := after.whyNoEviction(o.head)
		mayHaveBlocked := func(former *manifest.Object) bool {
			cause, known := before.whyNoEviction(former)
			return cause != "" || !known
		}
		if cause != "" && !slices.ContainsFunc(formerSelves(c, o), mayHaveBlocked) {
			findings = append(findings, o.finding(finding.BlocksDrain, "", cause))
		}
	}
	return findings, nil
}

// A podCounter tells how few pods a selector matches on one side of the change.
type podCounter struct {
	side        plan.Side
	inNamespace map[string]podIndex
	// autoscalers holds each one's manifest under the workload that it scales.
	autoscalers map[manifest.ID]*manifest.Object
}

func newPodCounter(c *change, inNamespace map[string]podIndex, side plan.Side) podCounter {
	p := podCounter{side: side, inNamespace: inNamespace, autoscalers: map[manifest.ID]*manifest.Object{}}
	for _, o := range c.objects {
		if scaler := p.manifest(o); scaler != nil && slices.Contains(scalers, o.id.GroupKind) {
			scaled := Reference{To: workload.Deployment}.names(manifest.Map(scaler.Object, "spec", "scaleTargetRef"), o.id.Namespace)
			p.autoscalers[scaled] = scaler
		}
	}
	return p
}

// manifest prefers what Git has, in which an unknown variable still shows.
func (p podCounter) manifest(o *deployedObject) *manifest.Object {
	switch {
	case p.side == plan.Base:
		return cmp.Or(o.base, o.before)
	case o.opaque:
		return o.after
	}
	return o.head
}

// whyNoEviction follows the disruption controller. It returns "" for a budget that lets a pod go, or has none to keep.
func (p podCounter) whyNoEviction(budget *manifest.Object) (cause string, known bool) {
	var spec policyv1.PodDisruptionBudgetSpec
	if runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Map(budget.Object, "spec"), &spec) != nil {
		return "", false
	}
	pods, known := p.count(budget.GetNamespace(), spec.Selector)
	if !known || pods == 0 {
		return "", known
	}
	limit := cmp.Or(spec.MaxUnavailable, spec.MinAvailable)
	if limit == nil {
		// The controller then expects no pods, and allows nothing.
		return "it sets neither minAvailable nor maxUnavailable", true
	}
	scaled, err := intstr.GetScaledValueFromIntOrPercent(limit, int(pods), true)
	switch {
	case err != nil:
		return "", false
	case spec.MaxUnavailable != nil && scaled == 0:
		return "its maxUnavailable is 0", true
	case spec.MaxUnavailable != nil || int64(scaled) < pods:
		return "", true
	case pods == 1:
		return "its minAvailable keeps the only pod", true
	}
	return fmt.Sprintf("its minAvailable keeps all %d pods", pods), true
}

func (p podCounter) count(namespace string, wanted *metav1.LabelSelector) (pods int64, known bool) {
	matcher, err := metav1.LabelSelectorAsSelector(wanted)
	if err != nil || wanted == nil {
		return 0, err == nil
	}
	counted := map[manifest.ID]bool{}
	for _, o := range p.inNamespace[namespace].all {
		// A Job's pods end by themselves.
		if o.id.Group == manifest.Job.Group || o.pair.Policy.Apply.Hook || counted[o.id] {
			continue
		}
		written := p.manifest(o)
		if written == nil || !matcher.Matches(labels.Set(podLabels(written))) {
			continue
		}
		replicas, known := p.fewestReplicas(o)
		if !known {
			return 0, false
		}
		counted[o.id] = true
		pods += replicas
	}
	return pods, true
}

func (p podCounter) fewestReplicas(o *deployedObject) (replicas int64, known bool) {
	written := manifest.Field(p.manifest(o).Object, "spec", "replicas")
	replicas, isWritten := written.(int64)
	scaler := p.autoscalers[o.id]
	switch {
	case isWritten && (scaler == nil || replicas == 0):
		return replicas, true
	case scaler != nil:
		return minReplicas(scaler)
	case written != nil || o.id.GroupKind == workload.DaemonSet || !workload.Is(o.id.GroupKind):
		return 0, false
	}
	// Something else may have scaled it, which a cluster's copy shows.
	return workload.Replicas(cmp.Or(o.side(p.side), p.manifest(o))), true
}

// minReplicas returns the fewest pods that an autoscaler keeps while it keeps any.
func minReplicas(scaler *manifest.Object) (replicas int64, known bool) {
	for _, key := range []string{"minReplicas", "minReplicaCount"} {
		if value := manifest.Field(scaler.Object, "spec", key); value != nil {
			replicas, known = value.(int64)
			return max(replicas, 1), known
		}
	}
	return 1, true
}

// drainTexts finds the pods of a budget that changes, and the budgets of pods that become fewer.
func drainTexts(o *deployedObject) []string {
	if o.head == nil {
		return nil
	}
	selected := longest(stringMap(manifest.Map(o.head.Object, "spec", "selector", "matchLabels")))
	switch kind := o.id.GroupKind; {
	case kind == disruptionBudget && (o.base == nil || !manifest.SameSpec(o.base, o.head)):
		return []string{selected}
	case o.base == nil:
	case workload.Is(kind) && workload.Replicas(o.head) < workload.Replicas(o.base):
		return []string{selected}
	case slices.Contains(scalers, kind):
		was, _ := minReplicas(o.base)
		if now, _ := minReplicas(o.head); now < was {
			return []string{manifest.String(o.head.Object, "spec", "scaleTargetRef", "name")}
		}
	}
	return nil
}
