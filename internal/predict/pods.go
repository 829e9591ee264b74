package predict

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

// The server accepts a workload whose pods it will refuse. So the pod that its controller would make is dry-run too.

// hasPods reports whether an object has a controller that makes pods.
func hasPods(o *syncObject) bool {
	return workload.Is(o.ID.GroupKind) && o.ID.GroupKind != manifest.Pod
}

// workloads returns those whose pods the change may get refused.
func (j *job) workloads() syncObjects {
	inputs := j.objects.where(isInput).where(isEdited)
	editsRules := slices.ContainsFunc(j.objects.where(isPolicy).union(j.parameters()), isEdited) || j.editsEnginePolicies()
	newRules := j.Settings.Mode == diff.ModeSandbox && editsRules
	return j.objects.where(func(o *syncObject) bool {
		policy := o.Policy.Apply
		isCreated := policy.CreateOnly != "" && o.Base != nil
		leftAlone := policy.Skipped() || policy.Reject != "" || isCreated
		if !hasPods(o) || o.Head == nil || leftAlone {
			return false
		}
		if isSent := o.pending && o.edited; isSent && (o.recreates != "" || changesPods(o.base, o.head)) {
			return true
		}
		// A Job that stays has made its pods.
		makesMore := o.ID.GroupKind != manifest.Job || policy.Hook
		return makesMore && (newRules || affected(o, inputs))
	})
}

func affected(o *syncObject, inputs syncObjects) bool {
	return slices.ContainsFunc(inputs, func(input *syncObject) bool { return editsAdmission(input, o) })
}

func changesPods(before, after *manifest.Object) bool {
	return before == nil || !reflect.DeepEqual(workload.Template(before), workload.Template(after)) ||
		workload.Replicas(after) != workload.Replicas(before)
}

// lastingPods returns how many of a workload's pods count against a quota at all times. It may be nil.
func lastingPods(o *manifest.Object) int64 {
	if o == nil || manifest.KindOf(o).Group == manifest.Job.Group {
		return 0
	}
	return workload.Replicas(o)
}

// A rollout is a workload before and after the change. before may be nil.
type rollout struct {
	before, after *manifest.Object
	// replaces means that its old pods are deleted with it.
	replaces bool
}

// newRollout returns the rollout that a verdict leads to. The verdict is the zero value for a workload that was not checked.
func newRollout(o *syncObject, previous *manifest.Object, v verdict.Verdict) rollout {
	r := rollout{before: cmp.Or(v.Before, previous), after: cmp.Or(v.After, o.unknowns.typed(o.head)), replaces: v.Action == verdict.Recreate}
	if v.Action == verdict.Create {
		r.before = nil
	}
	return r
}

// pod returns the one to try, or nil if there will be none.
func (r rollout) pod() *manifest.Object {
	if r.after == nil || workload.Replicas(r.after) == 0 {
		return nil
	}
	return workload.TrialPod(r.after)
}

// change returns what the namespace uses more once the rollout has made so many new pods, and so many old ones are left.
func (r rollout) change(made, left int64) []usage {
	usages := []usage{{r.pod(), max(made, 0)}}
	if r.before != nil {
		usages = slices.Insert(usages, 0, usage{workload.TrialPod(r.before), min(left-lastingPods(r.before), 0)})
	}
	return usages
}

func (r rollout) completed() []usage { return r.change(lastingPods(r.after), 0) }

// peaks returns what the namespace uses more at each moment at which a new pod has the least room.
func (r rollout) peaks() [][]usage {
	others := lastingPods(r.after) - 1
	rolls := r.before != nil && !r.replaces && workload.Rolls(r.before, r.after)
	if !rolls || !workload.NeedsSurge(r.after) {
		return [][]usage{r.change(others, 0)}
	}
	return [][]usage{r.change(0, others+1), r.change(others, 1)}
}

// A trial is a server's answer to a pod.
type trial struct {
	causes []verdict.Cause
	err    error
}

func tryPod(ctx context.Context, engine *diff.Engine, pod *manifest.Object) trial {
	if pod == nil {
		return trial{}
	}
	// Like a hook, it is only ever created, and its name may be taken.
	applier := apply.Applier{Strategy: apply.Strategy{Method: apply.Replace}, Lenient: true}
	v := engine.DryRun(ctx, diff.Pair{Head: pod, Resource: podResource, Applier: applier, Hook: true})[0]
	// A controller gives each namespace its default ServiceAccount, sooner or later.
	if hasCause(v, verdict.NoAccount) && dependencies(pod)[0].Name == defaultAccount {
		return trial{}
	}
	return trial{v.Causes, v.Err}
}

func (t trial) refused() bool { return len(t.causes) > 0 }

var podName = regexp.MustCompile(`^pods "[^"]*" is forbidden: `)

// note says what came of the trial of a workload's pod, or returns false if all is well.
func (t trial) note(o *syncObject, rules editedRules) (verdict.Note, bool) {
	var reasons []string
	for _, cause := range t.causes {
		reasons = append(reasons, podName.ReplaceAllString(cause.String(), ""))
	}
	unequipped := func(cause verdict.Cause) bool { return cause.Type == verdict.Unequipped }
	note := verdict.Note{Code: finding.Unverified.Code, Detail: strings.Join(reasons, "; ")}
	hasVariables := len(o.unknowns.variables()) > 0 && manifest.Holds(workload.Template(o.head), manifest.HasVariable)
	switch {
	case t.err != nil:
		note.Text = "Its pods could not be checked: "
		note.Detail = cluster.Explain(t.err)
	case !t.refused():
		return verdict.Note{}, false
	case slices.ContainsFunc(t.causes, unequipped):
		note.Text = "Its pods could not be checked: "
	case slices.ContainsFunc(t.causes, rules.refuse):
		note.Text = "Its pods are refused by a rule that this change edits: "
	case o.unknowns.assumed() != "" || hasVariables && !t.ignoresValues():
		note.Text = "Its pods may be refused, but " + o.unknowns.reason() + ": "
	default:
		note = finding.PodsRefused.Note("", "").Quoting(note.Detail)
	}
	return note, true
}

// ignoresValues reports whether a refusal holds whatever the unknown variables in the pod are.
func (t trial) ignoresValues() bool {
	return slices.ContainsFunc(t.causes, func(cause verdict.Cause) bool {
		return (cause.Type == verdict.NoAccount || cause.Type == verdict.Insecure) && !manifest.HasVariable(cause.Message)
	})
}

// trials tries the pods of a session's workloads.
type trials struct {
	*session
	// refusedBefore holds the answers to the base's pods, as far as they were asked for.
	refusedBefore map[*syncObject]bool
}

// tryBase asks about the base's pods now, if what checks them is about to change. Otherwise that can wait
// for a pod of the head that is refused, which is rare.
func (t trials) tryBase(ctx context.Context) error {
	changes := func(o *syncObject) bool { return o.edited && (isInput(o) || t.isRule(o)) }
	if len(t.quotas.quotas) == 0 && !slices.ContainsFunc(t.job.objects, changes) {
		return nil
	}
	return t.tryPrevious(ctx, t.workloads)
}

func (t trials) tryPrevious(ctx context.Context, workloads syncObjects) error {
	rollouts := make([]rollout, len(workloads))
	for i, o := range workloads {
		rollouts[i] = rollout{before: t.loader.previous(o), after: t.loader.previous(o)}
	}
	results, err := t.try(ctx, rollouts)
	for i, result := range results {
		t.refusedBefore[workloads[i]] = result.refused()
	}
	return err
}

// tryHead returns what is to be said about the pods after the change. It is quiet about those that were refused before too.
func (t trials) tryHead(ctx context.Context) (map[*syncObject]verdict.Note, error) {
	workloads := t.workloads.where(func(o *syncObject) bool { return t.verdicts[o].Action != verdict.Rejected })
	rollouts := make([]rollout, len(workloads))
	for i, o := range workloads {
		rollouts[i] = newRollout(o, t.loader.previous(o), t.verdicts[o])
	}
	results, err := t.try(ctx, rollouts)
	if err != nil {
		return nil, err
	}
	var unasked syncObjects
	for i, o := range workloads {
		if _, asked := t.refusedBefore[o]; !asked && results[i].refused() {
			unasked = append(unasked, o)
		}
	}
	if err := t.tryPrevious(ctx, unasked); err != nil {
		return nil, err
	}
	var rules editedRules
	if !t.fromBase {
		rules = rulesEditedBy(t.job, newResults())
	}
	notes := map[*syncObject]verdict.Note{}
	for i, o := range workloads {
		if note, exists := results[i].note(o, rules); exists && !t.refusedBefore[o] {
			notes[o] = note
		}
	}
	return notes, nil
}

// try dry-runs a pod of each rollout. Those under a quota go one by one, each with the room that the others leave.
func (t trials) try(ctx context.Context, rollouts []rollout) ([]trial, error) {
	if len(rollouts) == 0 {
		return nil, nil
	}
	if err := t.store.Settle(ctx); err != nil {
		return nil, err
	}
	results := make([]trial, len(rollouts))
	cluster.Each(len(rollouts), func(i int) {
		if pod := rollouts[i].pod(); pod != nil && len(t.quotas.in(pod.GetNamespace())) == 0 {
			results[i] = tryPod(ctx, t.store.engine, pod)
		}
	})
	// What does not grow goes first, as it may make room for the others, whose controllers try until there is some.
	var first, last []int
	for i, r := range rollouts {
		switch {
		case r.after == nil || len(t.quotas.in(r.after.GetNamespace())) == 0:
		case t.quotas.grows(r.after.GetNamespace(), r.completed()):
			last = append(last, i)
		default:
			first = append(first, i)
		}
	}
	for _, i := range slices.Concat(first, last) {
		var err error
		results[i], err = t.tryWithinQuota(ctx, rollouts[i])
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// tryWithinQuota tries a rollout's pod at each of its peaks. If it passes, its pods count from then on.
func (t trials) tryWithinQuota(ctx context.Context, r rollout) (trial, error) {
	namespace := r.after.GetNamespace()
	for _, peak := range r.peaks() {
		if err := cmp.Or(t.quotas.suppose(ctx, namespace, peak...), t.store.Settle(ctx)); err != nil {
			return trial{}, err
		}
		if result := tryPod(ctx, t.store.engine, r.pod()); result.refused() || result.err != nil {
			return result, t.quotas.suppose(ctx, namespace)
		}
	}
	return trial{}, t.quotas.charge(ctx, namespace, r.completed()...)
}
