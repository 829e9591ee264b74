package pipeline

import (
	"context"

	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/plan"
)

// discoverHandedOver builds the targets that a change of owners may harm, down to the next level of deployers.
// The search gives out each target once, so repeated calls come to an end.
func discoverHandedOver(ctx context.Context, search *discover.Search, planned plan.Plan) []discover.Target {
	if search == nil {
		return nil
	}
	var more []discover.Target
	for _, cluster := range planned.Clusters {
		more = append(more, search.AtRisk(ctx, cluster)...)
		more = append(more, search.Related(ctx, cluster, check.HandOverMentions(cluster))...)
	}
	return more
}
