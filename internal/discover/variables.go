package discover

import (
	"github.com/org/diffbot/internal/build"
	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

// explainUndefined says what becomes of the variables that have no value and no default.
func explainUndefined(in plan.Input, p pair, base, head output) plan.Input {
	if len(head.undefined) == 0 {
		return in
	}
	const subject = "These variables have no value and no default, so "
	strict := p.head.StrictSubstitution
	known := base.undefined
	if strict == gitops.FeatureOn && p.base != nil && p.base.StrictSubstitution != gitops.FeatureOn {
		known = nil
	}
	added := without(head.undefined, known)
	switch {
	case len(added) == 0 && strict == gitops.FeatureOn:
		in.Warnings = append(in.Warnings, subject+"Flux fails to build it, as in the base: "+plain.List(without(head.undefined, nil))+".")
	case len(added) == 0:
	case strict == gitops.FeatureOff:
		in.Warnings = append(in.Warnings, subject+"they become empty: "+plain.List(added)+".")
	case strict == gitops.FeatureUnknown:
		in.Warnings = append(in.Warnings, subject+"they become empty, or fail the build from Flux 2.9 on, where substitution is strict: "+plain.List(added)+".")
	case in.Err == nil:
		in.Head = &plan.Build{App: in.Head.App, Incomplete: true}
		in.Err = &build.Error{File: in.Path, Message: "Flux's strict substitution fails on these variables, which have no value and no default: " +
			plain.List(added) + "; to keep one as it is written, double its dollar sign"}
	}
	return in
}
