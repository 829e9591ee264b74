package predict

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// A job is a target among the others of its clusters. Nothing changes one once it is made.
type job struct {
	*plan.Target
	// objects are the target's own, followed by the foreign ones that they are judged by.
	objects objects
	byID    map[manifest.ID]*object
	// crds holds the definition of each kind that has one among the objects.
	crds map[schema.GroupKind]*object
	// neighbours are the pairs of the other targets.
	neighbours []*plan.Pair
	// others are those targets, and heldBack the ones among them that wait for this one's sync.
	others, heldBack []*plan.Target
	remarks          []string
}

func newJob(target *plan.Target, clusters []*plan.Cluster) *job {
	j := &job{Target: target, byID: map[manifest.ID]*object{}, crds: map[schema.GroupKind]*object{}}
	for _, pair := range target.Pairs {
		o := newObject(pair)
		if o.edited && o.Policy.Apply.Skip != "" && !o.Policy.Apply.Test && !target.Unselected {
			j.remarks = append(j.remarks, fmt.Sprintf("%s is edited to no effect: %s.", o.ID, o.Policy.Apply.Skip))
		}
		j.add(triage(o, target.Unselected))
	}
	syncs := slices.ContainsFunc(j.objects, isEdited)
	for _, o := range j.objects {
		o.recreates = recreateReason(o, syncs)
		o.edited = o.edited || o.recreates != ""
	}
	j.addSideEffects(syncs)

	for _, cluster := range clusters {
		for _, other := range cluster.Targets {
			if other != target {
				j.neighbours = append(j.neighbours, other.Pairs...)
				j.others = append(j.others, other)
			}
		}
	}
	j.heldBack = heldBack(target, j.others)
	isUsed := usedBy(j.objects)
	for _, pair := range slices.Concat(j.neighbours, j.newNamespace()) {
		if j.byID[pair.ID] == nil && isUsed(pair) {
			o := triage(newObject(pair), true)
			o.foreign = true
			j.add(o)
		}
	}
	return j
}

func (j *job) add(o *object) {
	j.objects = append(j.objects, o)
	j.byID[o.ID] = o
	if o.ID.GroupKind != manifest.CRD {
		return
	}
	// Of a removed and an added one, the added one counts.
	kind := manifest.Defined(o.Manifest().Object)
	if known := j.crds[kind]; known == nil || known.Head == nil {
		j.crds[kind] = o
	}
}

// triage returns an object with what its deployer decides without asking a server.
func triage(o *object, unselected bool) *object {
	var settled verdict.Verdict
	switch policy := o.Policy; {
	case policy.Apply.Skip != "" || policy.Apply.Test:
		settled = o.untouched()
	case o.Head == nil && o.Keep != "" && isTransientHook(o):
		settled = o.untouched().With(staysLive("It no longer runs, and the sync has nothing to delete", "it is a hook that goes once it has run"))
	case o.Head == nil && o.Keep != "":
		settled = o.untouched().With(staysLive("It is removed from the manifests, but stays in the cluster", o.Keep))
	case passedOver(o) != "":
		settled = passedOverVerdict(o)
	case o.Head != nil && policy.Apply.Reject != "" && (o.edited || o.BasePolicy.Apply.Reject == ""):
		settled = o.rejected(verdict.Cause{Message: policy.Apply.Reject})
	case !o.edited && (policy.Apply.Hook || policy.Apply.Reject != ""):
		// A hook comes and goes with each sync, so what the cluster has of it says nothing.
		settled = o.untouched()
	default:
		o.open = !unselected
		return o
	}
	o.edited = false
	if !unselected {
		o.settled = &settled
	}
	return o
}

func isTransientHook(o *object) bool {
	return o.Policy.Apply.Transient || o.Policy.Apply.Hook && manifest.Field(o.base.Object, "spec", "ttlSecondsAfterFinished") != nil
}

// recreateReason says why an object is deleted and created even if it could be updated. syncs means that its target changes.
func recreateReason(o *object, syncs bool) string {
	switch {
	case !o.open || o.Head == nil || o.Policy.Apply.Hook:
	case o.Reinstalled:
		return "its release is uninstalled and installed again"
	case o.edited && isRenamedBySync(o):
		return renamedBySync
	case o.Policy.Apply.Force == deployer.ForceAlways && (o.edited || syncs && !o.Policy.Apply.OutOfSyncOnly):
		return "the deployer is set to delete and create it at every sync"
	}
	return ""
}

// newNamespace returns a pair for the namespace that the deployer makes, if it makes one.
func (j *job) newNamespace() []*plan.Pair {
	if j.NewNamespace == nil {
		return nil
	}
	made := &manifest.Manifest{Object: j.NewNamespace}
	// Under a manager of its own, it adds to what a stored namespace has.
	policy := deployer.Policy{Apply: deployer.ApplyPolicy{Strategy: apply.Strategy{Method: apply.ServerSide, Manager: "diffbot"}}}
	pair := &plan.Pair{ID: made.ID(), Head: made, Policy: policy, BasePolicy: policy}
	if j.Settings.Mode == diff.ModeSandbox {
		pair.Base = made
	}
	return []*plan.Pair{pair}
}

// redefines reports whether the change adds or edits the CRD of a kind.
func (j *job) redefines(kind schema.GroupKind) bool {
	crd := j.crds[kind]
	return crd != nil && crd.edited && crd.head != nil && (crd.base == nil || !manifest.SameSpec(crd.base, crd.head))
}

// outside reports whether an object lies beyond the namespaces that may be read from the cluster.
func (j *job) outside(id manifest.ID) bool {
	namespace := id.Namespace
	if id.GroupKind == manifest.Namespace {
		namespace = id.Name
	}
	return len(j.Settings.Namespaces) > 0 && !slices.Contains(j.Settings.Namespaces, namespace)
}

// unreadable says why an object must not be compared with the cluster, or returns "".
func (j *job) unreadable(o *object) string {
	switch {
	case j.outside(o.ID):
		return "it is outside the target's namespaces"
	case o.Head == nil && o.ID.GroupKind == manifest.Secret:
		return ""
	case slices.ContainsFunc(o.manifests(), func(m *manifest.Manifest) bool { return m.ShapedByLookup }):
		return "its chart may fill it from the cluster with lookup"
	case o.hidesVariables():
		return ""
	}
	// The cluster has the values in the clear, and a diff against it would print them.
	return o.opaque()
}
