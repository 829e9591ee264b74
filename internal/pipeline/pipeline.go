// Package pipeline is the order of the stages, from paths and revisions to a report.
//
//	input ─▶ discover ─▶ plan ─▶ find CRDs ─▶ predict ─▶ check ─▶ report
//
// [Run] is all of it. stages.go hands the values of one stage to the next, services.go holds the
// processes and connections that they use, and list.go has the commands that stop early.
package pipeline

import (
	"context"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/report"
)

// Run returns the report on a change. An error in one target is part of the report; the error that it
// returns is one that leaves no target to report on.
func Run(ctx context.Context, options Options) (diff.Report, error) {
	ctx, use, err := start(ctx, options)
	if err != nil {
		return emptyReport(diff.Report{}), err
	}
	defer use.close()

	change, err := input.Open(ctx, use.options.Options, use.download)
	result := emptyReport(change.Report)
	if err != nil {
		return result, err
	}
	defer change.Close()
	use.warm(ctx, change)

	done := use.stage(ctx, "Finding and building the targets")
	search, found := discoverTargets(ctx, use, change, affected)
	done()

	done = use.stage(ctx, "Pairing their objects")
	planned, err := planTargets(ctx, use, change, found)
	more := append(discoverRelated(ctx, search, planned), discoverHandedOver(ctx, search, planned)...)
	for err == nil && len(more) > 0 {
		found.Targets = append(found.Targets, more...)
		planned, err = planTargets(ctx, use, change, found)
		more = discoverHandedOver(ctx, search, planned)
	}
	done()
	if err != nil {
		return result, err
	}

	done = use.stage(ctx, "Finding their CRDs")
	findCRDs(ctx, found, planned, predict.NeededCRDs)
	done()

	use.workers.StopIdle()
	done = use.stage(ctx, "Asking the server")
	outcomes := predictTargets(ctx, use, found, planned)
	done()

	done = use.stage(ctx, "Checking what follows")
	findings, unfinished := checkClusters(ctx, use, planned, outcomes)
	done()

	shown := report.Options{Config: change.Config, FullRecreate: options.FullRecreate, Decrypted: change.Decrypted()}
	result.Targets = append(result.Targets, report.Targets(planned.Targets, outcomes, findings, shown)...)
	scrub := report.Scrubber(planned.Targets, shown)
	for _, warning := range slices.Concat(found.Warnings, unfinished) {
		result.Warn(warning.Code, scrub(warning.Text))
	}
	result.Remarks = slices.Concat(result.Remarks, found.Remarks, unusedRules(change, search, found, planned))
	return change.Finish(result), nil
}

func emptyReport(known diff.Report) diff.Report {
	known.SchemaVersion, known.Targets = diff.SchemaVersion, []diff.Target{}
	return known
}
