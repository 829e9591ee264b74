package predict

import (
	"slices"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// This file covers what a sync does to an object whatever its manifests say: it deletes it on the way, or replaces it.

// addSideEffects has a server check the objects that a sync touches though they may be unedited.
// syncs means that one of the target's objects changes.
func (j *job) addSideEffects(syncs bool) {
	if j.Unselected {
		return
	}
	newChart := j.Chart != nil && j.Chart.From != j.Chart.To
	for _, o := range j.objects {
		policy := o.Policy.Apply
		if !o.stays() || policy.Skipped() || policy.Reject != "" {
			continue
		}
		// Helm upgrades to a new chart even if it renders the same objects.
		runs := syncs || newChart && policy.Membership.Owner != nil
		replacesNow := runs || o.BasePolicy.Apply.Strategy.Method != apply.Replace
		switch {
		case o.Deleted != "":
			o.recreateBecause(o.Deleted)
		case runs && isHookWithData(o):
			o.recreateBecause("it is a hook, which is deleted and created at every sync")
		case runs && losesDataByName(o):
			o.recreateBecause(renamedBySync)
		case replacesClaim(o) && !policy.OutOfSyncOnly && replacesNow:
			o.edited = true
		}
	}
}

// recreateBecause is for a job that is still being made.
func (o *syncObject) recreateBecause(reason string) {
	o.recreates = reason
	o.edited = true
	o.pending = true
	o.decided = nil
	o.Policy.Apply.Hook = false
	o.Policy.Apply.CreateOnly = ""
}

// isHookWithData reports whether running a hook deletes a stored object that holds data.
func isHookWithData(o *syncObject) bool {
	isDeleted := o.Policy.Apply.Hook && o.Policy.Apply.CreateOnly == "" && !o.Policy.Apply.Membership.SparedHook
	wasStored := !o.BasePolicy.Apply.Transient && !o.BasePolicy.Apply.Test && o.base.GetName() != ""
	return isDeleted && wasStored && manifest.HoldsData(o.base)
}

// replacesClaim reports whether a sync puts a claim's manifest in the place of the stored one, which names its volume.
func replacesClaim(o *syncObject) bool {
	isMadeAnew := o.Policy.Apply.Hook || o.recreates != ""
	if o.ID.GroupKind != manifest.Claim || o.head == nil || isMadeAnew {
		return false
	}
	replaces := o.Policy.Apply.Strategy.Method == apply.Replace && o.Policy.Apply.Force == deployer.ForceNever
	return replaces && manifest.String(o.head.Object, "spec", "volumeName") == ""
}

// leadsToUninstall reports whether a verdict fails an upgrade which the deployer then remedies with an uninstall.
// What Helm refuses before it stores the release, such as a kind that is not served, starts no remediation.
func leadsToUninstall(v Verdict) bool {
	policy := v.Pair.Policy.Apply
	isUnserved := slices.ContainsFunc(v.Causes, func(cause verdict.Cause) bool { return cause.Field == "apiVersion" })
	isUnowned := slices.Contains(v.Causes, verdict.Cause{Message: plan.NotOwned})
	isNeverStored := policy.Reject != "" || isUnserved || isUnowned
	fails := v.Has(finding.NeedsForce.Code) || v.Action == verdict.Rejected && !isNeverStored
	isInRelease := policy.Membership.Listed || policy.Hook
	return fails && isInRelease && policy.Membership.UninstallsOnFailure
}

// stopsBeforeStoring reports whether an upgrade ends where Helm reads each object that is new to the release.
// Nothing is stored by then, so no remediation starts, whatever else would fail.
func stopsBeforeStoring(v Verdict) bool {
	return v.mayNotGet && v.Pair.Base == nil && v.Pair.Policy.Apply.Membership.Listed
}

// uninstalled returns a new job as it is once its release has been uninstalled, or nil if that deletes nothing.
func (j *job) uninstalled() *job {
	deleted := j.objects.without(isForeign).where(func(o *syncObject) bool {
		member := o.Policy.Apply.Membership
		isUninstalled := o.BasePolicy.Apply.Membership.Listed && member.Listed && !member.Kept
		isUpdated := o.pending && o.stays() && o.recreates == ""
		return isUpdated && isUninstalled
	})
	if len(deleted) == 0 {
		return nil
	}
	for _, o := range deleted {
		o.recreateBecause("the upgrade fails, and its remediation strategy uninstalls the release and installs it again")
	}
	return j
}

// withRelease returns a verdict with what the object's place in a release adds to it.
func (o *syncObject) withRelease(v verdict.Verdict, fromBase bool) verdict.Verdict {
	isAdopted := !fromBase && o.Base == nil && v.Before != nil
	switch {
	case v.Action == verdict.Delete && o.Deleted != "":
		v.Causes = []verdict.Cause{{Message: o.Deleted}}
	case o.NeedsOwner && isAdopted && !o.Policy.Apply.Membership.Owns(v.Before.GetAnnotations()):
		return o.rejected(verdict.Cause{Message: plan.NotOwned})
	}
	return v
}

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
