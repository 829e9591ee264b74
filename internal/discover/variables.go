package discover

import (
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/render"
)

// explainUndefined says what becomes of the variables that have no value and no default.
func explainUndefined(in plan.Input, p pair, base, head graph.Output) plan.Input {
	if len(head.Undefined) == 0 {
		return in
	}
	strict := p.head.StrictSubstitution
	known := base.Undefined
	if strict == deployer.FeatureOn && p.base != nil && p.base.StrictSubstitution != deployer.FeatureOn {
		known = nil
	}
	added := without(head.Undefined, known)
	switch {
	case len(added) == 0 && strict == deployer.FeatureOn:
		in.Warnings = append(in.Warnings, finding.StillUndefined.Warn(plain.List(without(head.Undefined, nil)), ""))
	case len(added) == 0:
	case strict == deployer.FeatureOff:
		in.Warnings = append(in.Warnings, finding.EmptyVariables.Warn(plain.List(added), ""))
	case strict == deployer.FeatureUnknown:
		in.Warnings = append(in.Warnings, finding.EmptyOrFailVariables.Warn(plain.List(added), ""))
	case in.Err == nil:
		in.Head = &plan.Build{App: in.Head.App, Incomplete: true}
		in.Err = &render.Error{File: in.Path, Message: "Flux's strict substitution fails on these variables, which have no value and no default: " +
			plain.List(added) + "; to keep one as it is written, double its dollar sign"}
	}
	return in
}
