package predict

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
)

// liveTrials tries the pods of a job's workloads on the cluster.
type liveTrials struct {
	liveRun
	// absentAccounts holds the default ServiceAccounts that the cluster is known to lack.
	absentAccounts map[manifest.ID]bool
}

// wait reports whether a workload's pods are checked against something that the cluster does not have yet.
func (d liveTrials) wait(o *syncObject) bool {
	toCome := func(id manifest.ID) bool {
		input := d.job.byID[id]
		return input != nil && (input.Policy.Apply.Hook || d.effect(input).Action == verdict.Create)
	}
	return d.missing[o.ID.Namespace] || affected(o, d.job.objects.where(isInput)) || slices.ContainsFunc(dependencies(o.head), toCome)
}

// try asks the cluster about the pods of some workloads. Whether a quota has room is for the sandbox to say,
// since a dry run cannot tell which pods go first.
func (d liveTrials) try(ctx context.Context, workloads syncObjects, quotas map[string][]*manifest.Object) {
	workloads = workloads.where(func(o *syncObject) bool {
		a := d.found.answers[o]
		return a.Action != verdict.Rejected && a.Err == nil
	})
	results := make([]trial, len(workloads))
	overQuota := func(cause verdict.Cause) bool { return cause.Type == verdict.OverQuota }
	cluster.Each(len(workloads), func(i int) {
		o := workloads[i]
		r := newRollout(o, o.base, d.found.answers[o].Verdict)
		result := d.tryPod(ctx, r.pod())
		switch {
		case slices.ContainsFunc(result.causes, overQuota):
			if len(quotas[o.ID.Namespace]) == 0 {
				results[i].err = fmt.Errorf("the quota %s is full, and could not be read", result.causes[0].Rule)
			}
		case result.refused():
			before := d.tryPod(ctx, rollout{after: r.before}.pod())
			if !before.refused() || slices.ContainsFunc(before.causes, overQuota) {
				results[i] = result
			}
		default:
			results[i] = result
		}
	})
	rules := rulesEditedBy(d.job, d.found)
	for i, o := range workloads {
		if note, exists := results[i].note(o, rules); exists {
			d.found.pods[o] = note
		}
	}
}

// readDefaultAccounts looks up those that some workloads run as.
func (d liveTrials) readDefaultAccounts(ctx context.Context, workloads syncObjects) {
	names := namespacesOf(workloads.where(func(o *syncObject) bool {
		accounts := slices.Concat(dependencies(o.base), dependencies(o.head))
		return slices.Contains(accounts, defaultAccountIn(o.ID.Namespace))
	}))
	stored, errs := cluster.Map(names, func(name string) (*manifest.Object, error) {
		return cluster.Get(ctx, d.cluster.client.Resource(accountResource).Namespace(name), defaultAccount)
	})
	for i, name := range names {
		d.absentAccounts[defaultAccountIn(name)] = stored[i] == nil && errs[i] == nil
	}
}

func defaultAccountIn(namespace string) manifest.ID {
	return manifest.ID{GroupKind: serviceAccount, Namespace: namespace, Name: defaultAccount}
}

// tryPod sends no pod whose default ServiceAccount is absent. The server would wait a second or two for a
// controller to make that, and then refuse the pod before it has checked anything else.
func (d liveTrials) tryPod(ctx context.Context, pod *manifest.Object) trial {
	if slices.ContainsFunc(dependencies(pod), func(id manifest.ID) bool { return d.absentAccounts[id] }) {
		return trial{}
	}
	return tryPod(ctx, d.cluster.engine, pod)
}
