package pipeline

import (
	"context"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/admission"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
)

// policyTexts finds the policies of Kyverno and Gatekeeper that a cluster's change is put to. In live mode its webhooks have them.
func policyTexts(search *discover.Search, cluster *plan.Cluster) []string {
	needsPolicies := func(target *plan.Target) bool {
		return !target.Unselected && target.Settings.Mode != diff.ModeLive && slices.ContainsFunc(target.Pairs, (*plan.Pair).Edited)
	}
	if !slices.ContainsFunc(cluster.Targets, needsPolicies) {
		return nil
	}
	return admission.Texts(search.Mentions)
}

// discoverExemptions builds what may exempt the objects that a policy refuses. That may take a chart, so it waits for a refusal.
func discoverExemptions(ctx context.Context, search *discover.Search, planned plan.Plan, outcomes []predict.Outcome) []discover.Target {
	var more []discover.Target
	for i, outcome := range outcomes {
		if search == nil || len(outcome.WantedNames) == 0 {
			continue
		}
		for _, cluster := range planned.ClustersOf(planned.Targets[i]) {
			more = append(more, search.Related(ctx, cluster, outcome.WantedNames)...)
		}
	}
	return more
}
