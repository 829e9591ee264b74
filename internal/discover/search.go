// Package discover chooses the targets of a run: the apps that a change affects, or that the user names.
// Package files reads the revisions, and package graph finds and builds their apps.
package discover

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/input"
)

// Options say what discovery may use.
type Options = graph.Options

// A Search holds the apps of a repository at two revisions. It builds them only as far as it is asked.
type Search struct {
	repository input.Repository
	apps       *graph.Explorer
	// reported holds the apps that have been given out as targets.
	reported map[*graph.Node]bool
}

// Found is what a run is about.
type Found struct {
	Targets []Target
	// Roots are the paths of all roots that are not excluded, affected or not.
	Roots    []string
	Warnings []finding.Warning
	Remarks  []string
	// Excluded counts the affected apps that the configuration leaves out.
	Excluded int
}

// Start finds the apps that lead to others. With all, it does so even if only documentation changes.
func Start(ctx context.Context, repository input.Repository, options Options, all bool) *Search {
	x := graph.NewExplorer(files.NewChange(repository.Base, repository.Head, repository.Changed), &repository, options)
	x.OnlyAffected = !all && len(repository.Named) == 0
	s := &Search{repository: repository, apps: x, reported: map[*graph.Node]bool{}}
	if all || len(repository.Named) > 0 || !onlyDocumentation(x.Change.Head) {
		x.Explore(ctx)
		followChartsOfApps(ctx, x)
	}
	return s
}

// IsPartial reports whether some apps that the change cannot reach were never found.
func (s *Search) IsPartial() bool { return s.apps.Partial }

// Err says that the repository has more apps than a search follows, or returns nil.
func (s *Search) Err() error {
	if s.apps.Base.Truncated || s.apps.Head.Truncated {
		return fmt.Errorf("the repository has more than the limit of %d apps", graph.MaxApps)
	}
	return nil
}

func (s *Search) pairs() []pair { return currentPairs(s.apps) }

// List returns the paths of the roots that the change affects, or of all that its head has.
func (s *Search) List(ctx context.Context, all bool) []string {
	var paths []string
	if all {
		for _, p := range s.pairs() {
			if p.isRoot() && p.isInHead(s.apps.Config) {
				paths = append(paths, p.head.Folders()...)
			}
		}
		for _, a := range loneCharts(s.apps) {
			paths = append(paths, a.Path)
		}
	} else {
		selected, _ := s.affected(ctx, false)
		for _, p := range selected {
			paths = append(paths, p.paths()...)
		}
	}
	return sets.List(sets.New(paths...))
}

// Targets builds those at the named paths, or else those that the change affects, or with all every one.
func (s *Search) Targets(ctx context.Context, all bool) Found {
	var found Found
	switch {
	case len(s.repository.Named) > 0:
		found = s.named(ctx, all)
	case all:
		wanted := func(p pair) bool { return p.isInHead(s.apps.Config) }
		// A loose file's releases show only once it is built.
		follow(ctx, s.apps, wanted)
		s.apps.Add(loneCharts(s.apps))
		found.Targets = s.build(ctx, follow(ctx, s.apps, wanted))
	default:
		var selected []pair
		selected, found = s.affected(ctx, true)
		found.Targets = s.build(ctx, selected)
	}
	found.Targets = append(found.Targets, s.parents(ctx, found.Targets)...)
	for _, t := range mergeAlike(s.apps, s.pairs()) {
		if t.isRoot() && !s.apps.Config.Excludes(t.path) {
			found.Roots = append(found.Roots, t.path)
		}
	}
	if s.Err() != nil {
		found.Warnings = append(found.Warnings, finding.TooManyApps.Warn("", "", strconv.Itoa(graph.MaxApps)))
	}
	if ctx.Err() != nil {
		found.Warnings = append(found.Warnings, finding.Interrupted.Warn("", context.Cause(ctx).Error()))
	}
	return found
}

// loneCharts returns a release for each chart of a repository that has no root. Those are then all that it deploys.
func loneCharts(x *graph.Explorer) []*graph.Node {
	if slices.ContainsFunc(currentPairs(x), pair.isRoot) {
		return nil
	}
	dirs := slices.DeleteFunc(slices.Clone(x.Head.Charts()), x.Config.Excludes)
	return graph.GuessedReleases(x, dirs)
}

// build makes targets of the pairs that have not been given out yet.
func (s *Search) build(ctx context.Context, pairs []pair) []Target {
	wanted := map[*graph.Node]bool{}
	for _, p := range pairs {
		wanted[p.app()] = !s.reported[p.app()]
	}
	// A target's name depends on the others at its path, also on those that are not wanted.
	targets := mergeAlike(s.apps, s.pairs())
	targets = slices.DeleteFunc(targets, func(t *target) bool {
		return !slices.ContainsFunc(t.apps, func(a *graph.Node) bool { return wanted[a] })
	})
	for _, t := range targets {
		for _, a := range t.apps {
			s.reported[a] = true
		}
	}
	return graph.Parallel(targets, func(t *target) Target { return buildTarget(ctx, s.apps, t) })
}

func unselected(targets []Target) []Target {
	for i := range targets {
		targets[i].Unselected = true
	}
	return targets
}
