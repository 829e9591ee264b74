package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

func init() { register(lateReferences) }

// lateReferences finds objects that need another of their app at a step of the sync at which it is not there.
func lateReferences(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		isKnown := o.selected() && o.target.BaseUnknown == "" && !o.target.HeadUnknown
		if !isKnown || !isApplied(o) || !hasNeeds(o) {
			continue
		}
		noted := map[manifest.ID]bool{}
		for _, l := range c.links(o.head) {
			if noted[l.to] {
				continue
			}
			if message := whyLate(c, o, l, plan.Head); message != "" && causesDelay(c, o, l) {
				noted[l.to] = true
				findings = append(findings, o.finding(lateRow(c, o, l), "", message))
			}
		}
	}
	return findings, nil
}

// isApplied reports whether the deployer and the server take an object's manifest as it is.
func isApplied(o *deployedObject) bool {
	return o.head != nil && !o.isLeftAlone() && o.action != diff.Rejected
}

// hasNeeds reports whether an object will run pods, or is of another kind that the sync waits for.
func hasNeeds(o *deployedObject) bool {
	switch kind := o.id.GroupKind; {
	case !workload.Is(kind):
		return slices.ContainsFunc(stepsOf(o, plan.Head), func(step deployer.Step) bool { return step.Waits })
	case kind == manifest.Job || kind == manifest.Pod:
		return startsAnew(o) && workload.Replicas(o.head) > 0
	}
	return workload.Replicas(o.after) > 0
}

// startsAnew reports whether an object is ready only once it has followed the references of its new manifest.
func startsAnew(o *deployedObject) bool {
	isCreated := o.before == nil || o.pair.Policy.Apply.Hook || o.action == diff.Recreate
	if isCreated || !workload.Is(o.id.GroupKind) {
		return true
	}
	return workload.Rolls(o.before, o.after) || workload.Replicas(o.after) > workload.Replicas(o.before)
}

// stepsOf returns the steps of an object in the sync of the change, or in one more sync of the base.
func stepsOf(o *deployedObject, side plan.Side) []deployer.Step {
	switch {
	case side == plan.Base:
		return o.pair.BasePolicy.Apply.Steps.Upgrade
	case o.pair.Upgraded:
		return o.pair.Policy.Apply.Steps.Upgrade
	}
	return o.pair.Policy.Apply.Steps.Install
}

// whyLate says why the sync of a side does not have in time what a link names, or returns "" if it may.
func whyLate(c *change, from *deployedObject, l link, side plan.Side) string {
	var message string
	for _, step := range stepsOf(from, side) {
		step.Waits = step.Waits && (side == plan.Base || startsAnew(from))
		if message = whyLateAt(c, from, l, step, side); message != "" {
			break
		}
	}
	return message
}

func whyLateAt(c *change, from *deployedObject, l link, step deployer.Step, side plan.Side) string {
	var message string
	for _, provider := range c.providers[l.to] {
		written := provider.head
		if side == plan.Base {
			written = provider.base
		}
		if !slices.Contains(provides(written), l.to) {
			if side == plan.Head && mayHold(stored(provider, side), l) {
				return ""
			}
			continue
		}
		// Apps sync side by side, and a key that no manifest has is no matter of order.
		if provider.target != from.target || !mayHold(written, l) || side == plan.Head && !isApplied(provider) {
			return ""
		}
		reason := whyAbsent(provider, l, step, side)
		if reason == "" {
			return ""
		}
		what := label(l.to, from)
		if l.part != "" {
			what = "key " + l.part + " of " + what
		}
		message = fmt.Sprintf("It needs %s %s, but %s. %s", what, step.When, reason, step.Advice)
	}
	return message
}

// whyAbsent says why a provider does not satisfy a link at a step, or returns "" if it may.
func whyAbsent(provider *deployedObject, l link, at deployer.Step, side plan.Side) string {
	isThere := mayHold(stored(provider, side), l)
	reason := provider.pair.Policy.Apply.NotOnInstall
	if side == plan.Base {
		reason = provider.pair.BasePolicy.Apply.NotOnUpgrade
	} else if provider.pair.Upgraded {
		reason = provider.pair.Policy.Apply.NotOnUpgrade
	}
	if reason != "" {
		reason = "that is not applied, as " + reason
	}
	for _, step := range stepsOf(provider, side) {
		// What an operator made may outlive the hook that asked for it.
		isDeleted := step.EndsWithPhase && provider.id == l.to
		switch {
		case at.Waits && at.Before(step):
			if !isThere {
				return comesLater(at, step)
			}
			return ""
		case isDeleted && step.Phase != at.Phase:
			isThere = isThere && at.Before(step)
			reason = "that is a hook with the delete policy hook-succeeded, and is there only " + step.When
		default:
			return ""
		}
	}
	if isThere {
		return ""
	}
	return reason
}

func comesLater(at, step deployer.Step) string {
	if at.When == step.When {
		return "those run one by one in the order of their names, and that comes later"
	}
	return "that comes only " + step.When + ", which the sync never reaches"
}

// stored returns what the cluster has of a provider when the sync of a side starts, or nil.
func stored(provider *deployedObject, side plan.Side) *manifest.Object {
	was := provider.pair.BasePolicy.Apply
	isPlain := provider.id.Group == ""
	switch {
	case was.Transient && isPlain, side == plan.Head && provider.pair.Reinstalled:
		return nil
	case side == plan.Base || was.Hook:
		return provider.base
	}
	return provider.before
}

// mayHold reports whether an object, which may be nil, provides what a link names, as far as its keys are known.
func mayHold(o *manifest.Object, l link) bool {
	if !slices.Contains(provides(o), l.to) {
		return false
	}
	keys, known := parts(o, l.to)
	return l.part == "" || !known || slices.Contains(keys, l.part)
}

// causesDelay reports whether it is the change that makes a link late. If the base has the link and does not
// satisfy it either, the app is broken already, or the cluster has the object from elsewhere.
func causesDelay(c *change, from *deployedObject, l link) bool {
	providers := c.providers[l.to]
	if !from.edited() && !from.pair.Reinstalled && !slices.ContainsFunc(providers, (*deployedObject).edited) {
		return false
	}
	wasProvided := slices.ContainsFunc(providers, func(o *deployedObject) bool { return mayHold(o.base, l) })
	return !slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		return slices.Contains(c.links(o.base), l) && (!wasProvided || whyLate(c, o, l, plan.Base) != "")
	})
}

func lateRow(c *change, from *deployedObject, l link) finding.Row {
	mayBeInBase := slices.ContainsFunc(c.targets, func(t *plan.Target) bool { return !t.Unselected && t.BaseUnknown != "" })
	isAssumed := slices.ContainsFunc(append([]*deployedObject{from}, c.providers[l.to]...), func(o *deployedObject) bool {
		return o.pair.Manifest().Assumed != ""
	})
	switch {
	case from.pair.Policy.Apply.DeployerUnknown || mayBeInBase || isAssumed || onlyPullsWith(c, from, l):
		return finding.MayComeLate
	case l.to.GroupKind == serviceAccount:
		return finding.LateServiceAccount
	}
	return finding.BrokenReference
}

// onlyPullsWith reports whether a link is to a pull Secret, without which a public image is pulled all the same.
func onlyPullsWith(c *change, from *deployedObject, l link) bool {
	rest := from.head.DeepCopy()
	delete(manifest.Map(workload.Template(rest), "spec"), "imagePullSecrets")
	return !slices.Contains(c.links(rest), l)
}
