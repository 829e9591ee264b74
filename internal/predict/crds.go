package predict

import (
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
	for _, o := range newJob(target, nil).objects.where(isEdited) {
		for _, side := range []plan.Side{plan.Base, plan.Head} {
			if o.at(side) != nil && !manifest.BuiltIn(o.ID.Group) {
				needed = append(needed, plan.CRDKey{GroupVersionKind: o.at(side).GroupVersionKind(), Side: side})
			}
		}
	}
	return needed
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
