package pipeline

import (
	"context"

	"github.com/org/diffbot/internal/images"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/report"
)

// lookUpImages starts to ask the registries, so that they answer during the dry runs. It returns nil where that is off.
func lookUpImages(ctx context.Context, use *services, change input.Change, planned plan.Plan, shown report.Options) *images.Lookup {
	if !use.options.CheckImages || use.discovery(change).NoRemote != "" {
		return nil
	}
	return images.Start(ctx, planned.Clusters, report.Masker(planned.Targets, shown), use.fetcher.Registries())
}
