package predict

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// NeededCRDs returns those that a target's dry runs are sure to ask for. A cluster has its own. Any that
// turns out to be needed too is among the [Outcome.WantedCRDs].
func NeededCRDs(target *plan.Target) []plan.CRDKey {
	if target.Settings.Mode != diff.ModeSandbox || target.Settings.Forbidden != nil || target.Unselected {
		return nil
	}
	var needed []plan.CRDKey
	j := newJob(target, nil)
	relabeled := relabeledKinds(j)
	for _, o := range j.objects.where(isEdited) {
		for _, side := range []plan.Side{plan.Base, plan.Head} {
			if o.at(side) != nil && !manifest.BuiltIn(o.ID.Group) && !relabeled[o.ID.GroupKind] {
				needed = append(needed, plan.CRDKey{GroupVersionKind: o.at(side).GroupVersionKind(), Side: side})
			}
		}
	}
	return needed
}

// relabeledKinds returns the custom kinds in which only labels and annotations change. A CRD has no say on those,
// so the sandbox needs none. A policy does need it, for the resource's name and its defaults.
func relabeledKinds(j *job) map[schema.GroupKind]bool {
	if slices.ContainsFunc(j.objects, isPolicy) {
		return nil
	}
	needsSchema := func(o *syncObject) bool {
		isUpdated := o.Edited() && o.recreates == "" && !o.Policy.Apply.Hook
		return !isUpdated || !manifest.SameButLabels(o.base, o.head)
	}
	relabeled := map[schema.GroupKind]bool{}
	for kind, edited := range customKinds(j.objects.where(isEdited)) {
		losesCRD := j.crds[kind] != nil && j.crds[kind].head == nil
		relabeled[kind] = !losesCRD && !j.crds.redefines(kind) && !slices.ContainsFunc(edited, needsSchema)
	}
	return relabeled
}

// outsideCRD returns the definition of a kind from outside the target, or nil.
func outsideCRD(j *job, gvk schema.GroupVersionKind, side plan.Side) *plan.Definition {
	key := plan.CRDKey{GroupVersionKind: gvk, Side: side}
	found, searched := j.CRD(key)
	if !searched {
		j.wantedCRDs = append(j.wantedCRDs, key)
	}
	return found
}

// Mentions returns the names by which to find the other targets of a cluster that may disprove a rejection: those
// that bind an impersonated ServiceAccount, and those that already use a kind whose CRD seems to come too late.
func Mentions(cluster *plan.Cluster) []string {
	var names []string
	for _, target := range cluster.Targets {
		if target.Unselected {
			continue
		}
		if at := slices.IndexFunc(target.Pairs, needsRights); at >= 0 {
			names = append(names, target.Pairs[at].Policy.Apply.ServiceAccount.Name, allServiceAccounts)
		}
		if !slices.ContainsFunc(target.Pairs, isNewCustomResource) {
			continue
		}
		j := newJob(target, []*plan.Cluster{cluster})
		for _, o := range j.objects {
			if isNewCustomResource(o.Pair) && j.whyCRDIsLate(o) != "" {
				names = append(names, o.ID.Kind)
			}
		}
	}
	return distinct(names)
}

func isNewCustomResource(pair *plan.Pair) bool {
	isNew := pair.Head != nil && (pair.Base == nil || pair.Base.GetAPIVersion() != pair.Head.GetAPIVersion())
	return isNew && !manifest.BuiltIn(pair.ID.Group)
}
