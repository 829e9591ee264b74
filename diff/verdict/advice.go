package verdict

import (
	"slices"
	"strings"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// needsForce advises an edit first, and no step that may lose data without saying so.
func needsForce(v Verdict, forceAdvice string) Note {
	storedVersion := func(cause Cause) bool { return withoutIndexes(cause.Field) == "status.storedVersions" }
	var advice string
	switch {
	case slices.ContainsFunc(v.Causes, storedVersion):
		advice = "Keep the version in the CRD, with served: false, until its objects are migrated."
	case v.Has(finding.DataLoss.Code):
		advice = "To keep its data, undo that edit, or add an object under a new name and move the data."
	case manifest.HasClaimTemplates(v.Before):
		advice = "Undo that edit, or run kubectl delete --cascade=orphan on it when you merge, which keeps its pods and claims as they are. " +
			"If you rename it or a claim template, it starts on empty volumes."
	case !manifest.BuiltIn(manifest.KindOf(v.Before).Group):
		advice = "Undo that edit if you can. If you delete, force or rename it, its operator may delete what it manages, data included. " +
			forceAdvice
	case forceAdvice != "":
		advice = "Undo that edit, or give the object a new name. " + forceAdvice
	default:
		advice = "Undo that edit, give the object a new name, or delete it when you merge."
	}
	return finding.NeedsForce.Note("", "", strings.TrimSpace(advice))
}

// dropsVolume returns the cause of a refusal to replace a bound claim, for which a recreate would be the wrong advice.
func (a attempt) dropsVolume() (Cause, bool) {
	volume := func(claim *manifest.Object) string { return manifest.String(claim.Object, "spec", "volumeName") }
	replacesClaim := a.applier.Method == apply.Replace && manifest.KindOf(a.stored) == manifest.Claim
	const message = "the deployer replaces the claim, which drops the name of its volume, and that cannot change. " +
		"Have it applied instead, without Argo CD's Replace=true or Helm's force. Deleting the claim would lose its data"
	return Cause{Field: "spec.volumeName", Message: message}, replacesClaim && volume(a.stored) != "" && volume(a.desired) == ""
}
