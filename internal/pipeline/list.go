package pipeline

import (
	"context"
	"errors"

	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/report"
)

// List returns the paths of the roots that a change affects, or of all that its head has.
func List(ctx context.Context, options Options, everything bool) ([]string, error) {
	options.HeadOnly = everything
	ctx, use, err := start(ctx, options)
	if err != nil {
		return nil, err
	}
	defer use.close()
	change, err := input.Open(ctx, use.options.Options, use.download)
	if err != nil {
		return nil, err
	}
	defer change.Close()
	paths := discover.Start(ctx, *change.Repository, use.discovery(change), everything).List(ctx, everything)
	// A search that was cut short may have missed roots.
	return paths, context.Cause(ctx)
}

// Build plans the named paths, or else all that the head deploys, and asks no server about them. It hands
// the targets to a function while the repository is still open. The error includes those of the builds.
// neededCRDs, if set, says which definitions the function needs.
func Build(ctx context.Context, options Options, neededCRDs func(*plan.Target) []plan.CRDKey, use func(input.Change, []*plan.Target) error) error {
	options.HeadOnly = true
	ctx, services, err := start(ctx, options)
	if err != nil {
		return err
	}
	defer services.close()
	change, err := input.Open(ctx, services.options.Options, services.download)
	if err != nil {
		return err
	}
	defer change.Close()
	_, found := discoverTargets(ctx, services, change, all)
	planned, err := planTargets(ctx, services, change, found)
	if err != nil {
		return err
	}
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
	if err != nil {
		scrub := report.Scrubber(planned.Targets, report.Options{Config: change.Config, Decrypted: change.Decrypted()})
		err = errors.New(scrub(err.Error()))
	}
	return errors.Join(err, use(change, targets), context.Cause(ctx))
}
