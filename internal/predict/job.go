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

// A job is a target among the others of its clusters. Only wantedCRDs changes once it is made.
type job struct {
	*plan.Target
	// objects are the target's own, followed by the foreign ones that they are checked against.
	objects syncObjects
	byID    map[manifest.ID]*syncObject
	crds    crdIndex
	// relatedPairs are the pairs of the other targets of its clusters.
	relatedPairs []*plan.Pair
	// related are those targets, and heldBack the ones among them that wait for this one's sync.
	related, heldBack []*plan.Target
	remarks           []string
	// wantedCRDs are those that it asked for and that nobody has looked for.
	wantedCRDs []plan.CRDKey
}

func newJob(target *plan.Target, clusters []*plan.Cluster) *job {
	j := &job{Target: target, byID: map[manifest.ID]*syncObject{}, crds: crdIndex{}}
	for _, pair := range target.Pairs {
		o := newObject(pair)
		isReported := !o.Policy.Apply.Test && !target.Unselected
		if o.edited && o.Policy.Apply.Skip != "" && isReported {
			j.remarks = append(j.remarks, fmt.Sprintf("%s is edited to no effect: %s.", o.ID, o.Policy.Apply.Skip))
		}
		j.add(o, !target.Unselected)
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
				j.relatedPairs = append(j.relatedPairs, other.Pairs...)
				j.related = append(j.related, other)
			}
		}
	}
	j.heldBack = heldBack(target, j.related)
	isUsed := usedBy(j.objects)
	for _, pair := range slices.Concat(j.relatedPairs, j.newNamespace()) {
		if j.byID[pair.ID] == nil && isUsed(pair) {
			o := newObject(pair)
			o.foreign = true
			j.add(o, false)
		}
	}
	return j
}

// add takes in an object. One that is not selected gets no verdict.
func (j *job) add(o *syncObject, selected bool) {
	v, skipped := skippedByDeployer(o)
	o.edited = o.edited && !skipped
	o.pending = selected && !skipped
	if selected && skipped {
		o.decided = &v
	}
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

// skippedByDeployer returns the verdict on an object that its deployer does not send to a server, or false if it does.
func skippedByDeployer(o *syncObject) (verdict.Verdict, bool) {
	isRejectedAnew := o.Policy.Apply.Reject != "" && (o.edited || o.BasePolicy.Apply.Reject == "")
	switch policy := o.Policy.Apply; {
	case policy.Skipped():
		return o.untouched(), true
	case o.Head == nil && o.Keep != "" && isTransientHook(o):
		return o.untouched().With(staysLive("It no longer runs, and the sync has nothing to delete", "it is a hook that goes once it has run")), true
	case o.Head == nil && o.Keep != "":
		return o.untouched().With(staysLive("It is removed from the manifests, but stays in the cluster", o.Keep)), true
	case passedOver(o) != "":
		return passedOverVerdict(o), true
	case o.Head != nil && isRejectedAnew:
		return o.rejected(verdict.Cause{Message: policy.Reject}), true
	case !o.edited && (policy.Hook || policy.Reject != ""):
		// A hook comes and goes with each sync, so what the cluster has of it says nothing.
		return o.untouched(), true
	}
	return verdict.Verdict{}, false
}

func isTransientHook(o *syncObject) bool {
	return o.Policy.Apply.Transient || o.Policy.Apply.Hook && manifest.Field(o.base.Object, "spec", "ttlSecondsAfterFinished") != nil
}

// recreateReason says why an object is deleted and created even if it could be updated. syncs means that its target changes.
func recreateReason(o *syncObject, syncs bool) string {
	isApplied := o.edited || syncs && !o.Policy.Apply.OutOfSyncOnly
	switch {
	case !o.pending || o.Head == nil || o.Policy.Apply.Hook:
	case o.Reinstalled:
		return "its release is uninstalled and installed again"
	case o.edited && isRenamedBySync(o):
		return renamedBySync
	case o.Policy.Apply.Force == deployer.ForceAlways && isApplied:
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

// A crdIndex holds the definition of each kind that has one among a job's objects.
type crdIndex map[schema.GroupKind]*syncObject

// redefines reports whether the change adds or edits the CRD of a kind.
func (c crdIndex) redefines(kind schema.GroupKind) bool {
	crd := c[kind]
	isApplied := crd != nil && crd.edited && crd.head != nil
	return isApplied && (crd.base == nil || !manifest.SameSpec(crd.base, crd.head))
}

// owns reports whether the target itself deploys the CRD of a kind.
func (c crdIndex) owns(kind schema.GroupKind) bool { return c[kind] != nil && !c[kind].foreign }

// outside reports whether an object lies beyond the namespaces that may be read from the cluster.
func (j *job) outside(id manifest.ID) bool {
	return len(j.Settings.Namespaces) > 0 && !slices.Contains(j.Settings.Namespaces, requestNamespace(id))
}

// unreadable says why an object must not be compared with the cluster, or returns "".
func (j *job) unreadable(o *syncObject) string {
	switch {
	case j.outside(o.ID):
		return "it is outside the target's namespaces"
	case o.Head == nil && o.ID.GroupKind == manifest.Secret:
		return ""
	case slices.ContainsFunc(o.Manifests(), func(m *manifest.Manifest) bool { return m.ShapedByLookup }):
		return "its chart may fill it from the cluster with lookup"
	case o.hidesVariables():
		return ""
	}
	// The cluster has the values in the clear, and a diff against it would print them.
	return o.unknowns.reason()
}
