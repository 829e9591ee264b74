package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
)

// onFailure returns what a target's deployer does about the objects that it cannot apply, or "" if that is not known.
func onFailure(target *plan.Target, verdicts []predict.Verdict) string {
	if target.Deployer == nil {
		return ""
	}
	var sentence string
	for _, v := range verdicts {
		if v.Action != verdict.Rejected && !v.Has(finding.NeedsForce.Code) {
			continue
		}
		// Unless all objects are tried first, these end a sync at another point than a refused apply does.
		policy := v.Pair.Policy.Apply
		isUnserved := slices.ContainsFunc(v.Causes, func(cause verdict.Cause) bool { return cause.Field == "apiVersion" })
		if endsElsewhere := policy.Reject != "" || policy.Hook || isUnserved; endsElsewhere && !policy.DryRunsFirst {
			return ""
		}
		isInstall := !slices.ContainsFunc(target.Pairs, func(pair *plan.Pair) bool { return pair.Base != nil })
		if policy.Membership.Listed && isInstall {
			return ""
		}
		sentence = policy.OnFailure
	}
	return sentence
}

// apiVersionRemarks tells of the objects that move to another API version, which may leave them as they are.
// In live mode the cluster has shown that it serves it.
func apiVersionRemarks(target *plan.Target) []string {
	if target.Settings.Mode == diff.ModeLive {
		return nil
	}
	moved := map[string][]string{}
	for _, pair := range target.Pairs {
		if pair.Base != nil && pair.Head != nil && pair.Base.GetAPIVersion() != pair.Head.GetAPIVersion() {
			version := pair.Head.GetAPIVersion()
			moved[version] = append(moved[version], pair.ID.String())
		}
	}
	var remarks []string
	for _, version := range slices.Sorted(maps.Keys(moved)) {
		remarks = append(remarks, fmt.Sprintf("The cluster must serve %s, which is the new API version of %s.", version, plain.List(moved[version])))
	}
	return remarks
}
