// Package pipeline is the order of the stages, from paths and revisions to a report.
//
//	input ─▶ discover ─▶ plan ─▶ find CRDs ─▶ predict ─▶ check ─▶ report
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/images"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/report"
)

// Run returns the report on a change. An error in one target is part of the report; the error that it
// returns is one that leaves no target to report on.
func Run(ctx context.Context, options Options) (diff.Report, error) {
	result, err := run(ctx, options)
	if err != nil {
		result.Outcome = diff.OutcomeUnchecked
	}
	return result.WithOutcomes(), err
}

func run(ctx context.Context, options Options) (diff.Report, error) {
	ctx, use, change, err := start(ctx, options)
	result := change.Report
	result.SchemaVersion, result.Targets = diff.SchemaVersion, []diff.Target{}
	if err != nil {
		return result, err
	}
	defer use.close()
	defer change.Close()
	use.warm(ctx, change)

	done := use.stage(ctx, "Finding and building the targets")
	search, found := discoverTargets(ctx, use, change)
	done()

	var (
		inputs   []plan.Input
		planned  plan.Plan
		shown    report.Options
		lookup   *images.Lookup
		outcomes []predict.Outcome
	)
	// A plan or a refusal may call for more targets. The search gives out each once, so this comes to an end.
	for isFirst := true; ; isFirst = false {
		done = use.stage(ctx, "Pairing their objects")
		inputs, err = planInputs(ctx, use, change, found, inputs)
		if err != nil {
			return result, err
		}
		planned = plan.Make(inputs)
		var more []discover.Target
		if isFirst {
			more = discoverRelated(ctx, search, planned)
		}
		more = append(more, discoverHandedOver(ctx, search, planned)...)
		done()
		if len(more) > 0 {
			found.Targets = append(found.Targets, more...)
			continue
		}

		// The secrets and a lookup's findings are those of one plan.
		shown = report.Learn(planned.Targets, report.Options{Config: change.Config, FullRecreate: options.FullRecreate, Decrypted: change.Decrypted()})
		lookup = lookUpImages(ctx, use, change, planned, shown)

		done = use.stage(ctx, "Finding their CRDs")
		findCRDs(ctx, found, planned, predict.NeededCRDs)
		done()

		use.workers.StopIdle()
		done = use.stage(ctx, "Asking the server")
		outcomes = predictTargets(ctx, use, found, planned)
		more = discoverExemptions(ctx, search, planned, outcomes)
		done()
		if len(more) == 0 {
			break
		}
		lookup.Stop()
		found.Targets = append(found.Targets, more...)
	}

	done = use.stage(ctx, "Checking what follows")
	findings, unfinished := checkClusters(ctx, planned, outcomes, lookup)
	done()

	result.Targets = append(result.Targets, report.Targets(planned.Targets, outcomes, findings, shown)...)
	scrub := report.Scrubber(planned.Targets, shown)
	result.Silenced = found.Excluded
	for _, warning := range slices.Concat(found.Warnings, unfinished) {
		if change.Config.At("").SilencesWarning(warning.Code) {
			result.Silenced++
		} else {
			result.Warn(warning.Code, scrub(warning.Text))
		}
	}
	// What was cut short may have been no target's own build, but one that leads to a target or a note.
	if cause := use.interruption(ctx); cause != nil && !tellsOfGap(result) {
		result.Warn(finding.Interrupted.Code, finding.Interrupted.Warn("", cause.Error()).Text)
	}
	for _, remark := range found.Remarks {
		result.Remarks = append(result.Remarks, scrub(remark))
	}
	result.Remarks = append(result.Remarks, unusedRules(change, search, found, planned)...)
	return change.Finish(result), nil
}

// tellsOfGap reports whether an error or a warning already says that something was not seen.
func tellsOfGap(result diff.Report) bool {
	outcomes := diff.WarningOutcomes(result.Warnings, result.WarningCodes)
	for _, target := range result.Targets {
		outcomes = append(outcomes, target.ErrorOutcome)
		outcomes = append(outcomes, diff.WarningOutcomes(target.Warnings, target.WarningCodes)...)
	}
	return slices.Contains(outcomes, diff.OutcomeUnchecked)
}

// List returns the paths of the roots that a change affects, or of all that its head has.
func List(ctx context.Context, options Options, everything bool) ([]string, error) {
	options.HeadOnly = everything
	ctx, use, change, err := start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer use.close()
	defer change.Close()
	search := discover.Start(ctx, *change.Repository, use.discovery(change), everything)
	paths := search.List(ctx, everything)
	// A search that was cut short may have missed roots.
	return paths, cmp.Or(use.interruption(ctx), search.Err())
}

// Build plans the named paths, or else all that the head deploys, and asks no server about them. It hands
// the targets to a function while the repository is still open. The error includes those of the builds.
// neededCRDs, if set, says which definitions the function needs.
func Build(ctx context.Context, options Options, neededCRDs func(*plan.Target) []plan.CRDKey, use func(input.Change, []*plan.Target) error) error {
	options.HeadOnly = true
	ctx, services, change, err := start(ctx, options)
	if err != nil {
		return err
	}
	defer services.close()
	defer change.Close()
	search, found := discoverTargets(ctx, services, change)
	inputs, err := planInputs(ctx, services, change, found, nil)
	if err != nil {
		return err
	}
	planned := plan.Make(inputs)
	if neededCRDs != nil {
		findCRDs(ctx, found, planned, neededCRDs)
	}
	var targets []*plan.Target
	for _, target := range planned.Targets {
		if !target.Unselected {
			targets = append(targets, target)
			err = errors.Join(err, target.Err)
		}
	}
	if err == nil && ctx.Err() == nil {
		// What was cut short may have been no target's own build, but one that leads to a target.
		err = services.workers.Interruption()
	}
	if search != nil {
		err = errors.Join(err, search.Err())
	}
	if err != nil {
		scrub := report.Scrubber(planned.Targets, report.Options{Config: change.Config, Decrypted: change.Decrypted()})
		err = errors.New(scrub(err.Error()))
	}
	return errors.Join(err, use(change, targets), context.Cause(ctx))
}
