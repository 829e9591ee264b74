// Package discover finds what a repository deploys, which of it a change affects, and what the change
// leaves unaccounted for.
//
//	revision.go, index.go             the files of one side, and what they hold as written
//	inputs.go, kustomizations.go      the files that building a source reads
//	start.go, charts.go               where deploying starts: bootstraps, plain roots, loose files, charts
//	graph.go, app.go                  the work list: build an app, read its deployer objects, queue their apps
//	find.go, own.go                   what a deployer object sees: other objects, and whether a URL is ours
//	match.go, removed.go, names.go    the same app at two revisions, and the target that it makes
//	affected.go, named.go             which apps a run is about; compare.go does without a repository
//	neighbours.go                     the unaffected apps that the checks need
//	build.go, outline.go, objects.go  an app to its manifests
//	upgrade.go                        a release as it is installed or upgraded
//	crds.go, capabilities.go          the CRDs and APIs of an app's cluster
//	target.go                         both sides to the input of package plan
//	branches.go, variables.go         what a switch of branch and an undefined variable mean for a target
//	unused.go                         the changed files that no target reads
package discover

import (
	"context"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/semaphore"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render"
	"github.com/org/diffbot/render/helm"
)

// Options say what discovery may use.
type Options struct {
	Tools    []deployer.Tool
	Renderer *render.Renderer
	Fetcher  *fetch.Fetcher
	Config   config.Config
	// NoRemote says why nothing may be fetched, and NoCharts why no chart may be rendered.
	NoRemote, NoCharts string
	// ReleasesOff shows a release only as the object that it is.
	ReleasesOff bool
	// Server returns what a chart sees of the server that judges the target at a path.
	Server func(ctx context.Context, path string) helm.Capabilities
	// UsesCluster reports whether a named path is compared with a cluster, which may differ from the base.
	UsesCluster func(path string) bool
	// HeadOnly means that there is no change, and the head is built for its own sake.
	HeadOnly bool
	// LoneManifests makes a target of each changed manifest in a repository that has no root.
	LoneManifests bool
}

// shared is what the graphs of both revisions have in common.
type shared struct {
	Options
	kinds   *kinds
	history input.History
	// inRepository means that paths are those of a repository, and noChildren that no deployer is followed.
	inRepository, noChildren  bool
	buildSlots, downloadSlots *semaphore.Weighted
	built                     once.Map[string, render.Output]
	commits                   once.Map[string, string]
}

func newShared(options Options) *shared {
	return &shared{
		Options: options, kinds: newKinds(options.Tools),
		buildSlots:    semaphore.NewWeighted(int64(min(8, max(2, runtime.GOMAXPROCS(0))))),
		downloadSlots: semaphore.NewWeighted(8),
	}
}

// A Search holds the apps of a repository at two revisions. It builds them only as far as it is asked.
type Search struct {
	repository input.Repository
	base, head *graph
	// reported holds the apps that have been given out as targets.
	reported map[*app]bool
}

// Found is what a run is about.
type Found struct {
	Targets []Target
	// Roots are the paths of all roots that are not excluded, affected or not.
	Roots    []string
	Warnings []finding.Warning
	Remarks  []string
}

// Start finds the apps that lead to others. With all, it does so even if only documentation changes.
func Start(ctx context.Context, repository input.Repository, options Options, all bool) *Search {
	changed := newChanges(repository.Base, repository.Head, repository.Changed)
	base, head := newRevisions(repository.Base, repository.Head, changed, true)
	common := newShared(options)
	common.history, common.inRepository = repository.History, true
	s := &Search{repository: repository, reported: map[*app]bool{}}
	s.base, s.head = newGraphs(base, head, common, repository.URLs)
	if all || len(repository.Named) > 0 || !onlyDocumentation(head) {
		explore(ctx, s.base, s.head)
	}
	return s
}

func (s *Search) pairs() []pair { return matchApps(current(s.base), current(s.head)) }

// List returns the paths of the roots that the change affects, or of all that its head has.
func (s *Search) List(ctx context.Context, all bool) []string {
	paths := []string{}
	if all {
		for _, p := range s.pairs() {
			if p.head != nil && p.isRoot() && !isMissing(p.head) && !s.head.Config.Excludes(p.head.path) {
				paths = append(paths, p.head.folders()...)
			}
		}
	} else {
		selected, _, _ := s.affected(ctx, false)
		for _, p := range selected {
			paths = append(paths, p.paths()...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Targets builds those at the named paths, or else those that the change affects, or with all every one.
func (s *Search) Targets(ctx context.Context, all bool) Found {
	var found Found
	switch {
	case len(s.repository.Named) > 0:
		found = s.named(ctx, all)
	case all:
		wanted := func(p pair) bool { return p.head != nil && !isMissing(p.head) && !s.head.Config.Excludes(p.head.path) }
		found.Targets = s.build(ctx, s.follow(ctx, wanted))
	default:
		selected, warnings, remarks := s.affected(ctx, true)
		found = Found{Targets: s.build(ctx, selected), Warnings: warnings, Remarks: remarks}
	}
	found.Targets = append(found.Targets, s.holders(ctx, found.Targets)...)
	for _, t := range mergeAlike(s.pairs()) {
		if t.isRoot() && !s.head.Config.Excludes(t.path) {
			found.Roots = append(found.Roots, t.path)
		}
	}
	if s.base.truncated || s.head.truncated {
		found.Warnings = append(found.Warnings, finding.TooManyApps.Warn("", "", strconv.Itoa(maxApps)))
	}
	if ctx.Err() != nil {
		found.Warnings = append(found.Warnings, finding.Interrupted.Warn("", context.Cause(ctx).Error()))
	}
	return found
}

// follow builds the pairs that a function wants, and then those among what they declare, and returns them all.
func (s *Search) follow(ctx context.Context, wanted func(pair) bool) []pair {
	for {
		pairs := slices.DeleteFunc(s.pairs(), func(p pair) bool { return !wanted(p) })
		var roots, charts []*app
		for _, p := range pairs {
			for _, a := range p.sides() {
				if a.objects == nil && a.rendersChart() {
					charts = append(charts, a)
				} else if a.objects == nil {
					roots = append(roots, a)
				}
			}
		}
		switch {
		case len(roots)+len(charts) == 0 || ctx.Err() != nil:
			return pairs
		case len(roots) > 0:
			// These may show that a release only moves, or has another source.
			expand(ctx, roots)
		default:
			expand(ctx, charts)
		}
	}
}

// build makes targets of the pairs that have not been given out yet.
func (s *Search) build(ctx context.Context, pairs []pair) []Target {
	wanted := map[*app]bool{}
	for _, p := range pairs {
		wanted[p.app()] = !s.reported[p.app()]
	}
	// A target's name depends on the others at its path, also on those that are not wanted.
	targets := mergeAlike(s.pairs())
	targets = slices.DeleteFunc(targets, func(t *target) bool { return !slices.ContainsFunc(t.apps, func(a *app) bool { return wanted[a] }) })
	for _, t := range targets {
		for _, a := range t.apps {
			s.reported[a] = true
		}
	}
	return parallel(targets, func(t *target) Target { return buildTarget(ctx, t) })
}

func unselected(targets []Target) []Target {
	for i := range targets {
		targets[i].Unselected = true
	}
	return targets
}
