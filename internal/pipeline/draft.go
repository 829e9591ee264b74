package pipeline

import (
	"cmp"
	"context"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/report"
	"github.com/org/diffbot/render/helm"
)

// Draft returns a configuration for the head, with a comment on each of its gaps. It starts and asks no server.
func Draft(ctx context.Context, options Options) ([]byte, error) {
	options.HeadOnly = true
	ctx, use, change, err := start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer use.close()
	defer change.Close()
	_, existing, err := config.Read(change.Repository.Head)
	if err != nil {
		return nil, err
	}
	discovery := use.discovery(change)
	discovery.Server = func(_ context.Context, path string) helm.Capabilities {
		given := change.Config.For(path).KubeVersion
		versions := options.Sandboxes.Versions
		return helm.Capabilities{KubeVersion: cmp.Or(given, versions[len(versions)-1]), Assumed: given == ""}
	}
	search := discover.Start(ctx, *change.Repository, discovery, true)
	gaps, built := search.Gaps(ctx)
	// A search that was cut short may have missed gaps.
	if err := cmp.Or(use.interruption(ctx), search.Err()); err != nil {
		return nil, err
	}
	inputs := make([]plan.Input, len(built))
	for i, target := range built {
		inputs[i] = target.Input
	}
	scrub := report.Scrubber(plan.Make(inputs).Targets, report.Options{Config: change.Config, Decrypted: change.Decrypted()})
	return config.Draft(existing, gaps, scrub)
}
