package predict

import (
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
)

const renamedBySync = "the chart gives it another name at each sync"

// passedOver says why the install or the upgrade of a release does not apply an edited object, or returns "".
func passedOver(o *syncObject) string {
	// The edit of a CRD that exists is a matter of Policy.CreateOnly.
	isNewOrHook := o.Base == nil || o.Policy.Apply.Hook
	switch {
	case o.Head == nil || !o.edited || !isNewOrHook:
		return ""
	case o.Upgraded:
		return o.Policy.Apply.NotOnUpgrade
	}
	return o.Policy.Apply.NotOnInstall
}

// passedOverVerdict has a note only where the cluster is left with something else than the manifests show.
func passedOverVerdict(o *syncObject) verdict.Verdict {
	switch {
	case !o.Upgraded || o.Policy.Apply.Transient:
		return o.untouched()
	case o.Base == nil:
		return o.untouched().With(staysLive("The upgrade does not create it", passedOver(o)))
	}
	return o.untouched().With(staysLive("The cluster keeps what it has", passedOver(o)))
}

// isRenamedBySync reports whether an object has the same name on both sides only because a constant
// stands in for a random part of it.
func isRenamedBySync(o *syncObject) bool {
	return o.Base != nil && o.Head.HasRandomName() && o.Base.GetName() == o.Head.GetName()
}

// losesDataByName reports whether any sync deletes an object that holds data, to create it under another name.
func losesDataByName(o *syncObject) bool {
	// A chart that uses lookup may find the old name again.
	mayStay := o.Policy.Apply.Hook || o.BasePolicy.Prune.Disabled != "" || o.Head.ShapedByLookup
	return !mayStay && isRenamedBySync(o) && manifest.HoldsData(o.base)
}
