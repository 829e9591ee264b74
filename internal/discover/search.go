// Package discover finds what a repository deploys, which of it a change affects, and what the change
// leaves unaccounted for.
//
//	revision.go, index.go            the files of one side, and what they hold as written
//	inputs.go, kustomizations.go     the files that building a source reads
//	start.go, charts.go              where deploying starts: bootstraps, plain roots, loose files, charts
//	graph.go, app.go                 the work list: build an app, read its deployer objects, queue their apps
//	find.go, own.go                  what a deployer object sees: other objects, and whether a URL is ours
//	match.go                         the same app at two revisions
//	search.go, named.go, compare.go  which apps a run is about
//	build.go, target.go, crds.go     an app to its manifests, and to a target for package plan
//	unused.go                        the changed files that no target reads
package discover

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"runtime"
	"slices"

	"golang.org/x/sync/semaphore"

	"github.com/org/diffbot/internal/build"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/fetch"
	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/input"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

// Options say what discovery may use.
type Options struct {
	Tools   []gitops.Tool
	Builder *build.Builder
	Fetcher *fetch.Fetcher
	Config  config.Config
	// NoRemote says why nothing may be fetched, and NoCharts why no chart may be rendered.
	NoRemote, NoCharts string
	// ReleasesOff shows a release only as the object that it is.
	ReleasesOff bool
	// Server returns what a chart sees of the server that judges the target at a path.
	Server func(ctx context.Context, path string) (kubeVersion string, apiVersions []string)
	// UsesCluster reports whether a named path is compared with a cluster, which may differ from the base.
	UsesCluster func(path string) bool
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
	built                     once.Map[string, build.Result]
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
	Roots             []string
	Warnings, Remarks []string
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
	for _, t := range mergeAlike(s.pairs()) {
		if t.isRoot() && !s.head.Config.Excludes(t.path) {
			found.Roots = append(found.Roots, t.path)
		}
	}
	if s.base.truncated || s.head.truncated {
		found.Warnings = append(found.Warnings, fmt.Sprintf("The repository has more than the limit of %d apps. The rest were not checked.", maxApps))
	}
	if ctx.Err() != nil {
		found.Warnings = append(found.Warnings, "Some targets may be missing: "+context.Cause(ctx).Error()+".")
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

// affected returns the pairs that the change affects and the configuration does not exclude, and what else
// there is to say about it. Without deep, it builds only what may lead to other roots.
func (s *Search) affected(ctx context.Context, deep bool) (selected []pair, warnings, remarks []string) {
	excluded := func(p pair) bool { return s.head.Config.Excludes(p.paths()[0]) }
	wanted := func(p pair) bool { return isAffected(p) && !excluded(p) && !s.isSwitchedOff(p) }
	hasReleases := len(s.head.index().filesOf(s.head.kinds.releases)) > 0
	charts := changedCharts(s.head.revision)
	if hasReleases {
		s.followChanged(ctx, wanted, charts)
	}
	addAll(guessedReleases([]*graph{s.base, s.head}, charts))
	if deep {
		s.follow(ctx, wanted)
	}
	pairs := s.pairs()
	if s.head.LoneManifests && !slices.ContainsFunc(pairs, pair.isRoot) {
		addAll(loneManifests(ctx, s.base, s.head, pairs))
		pairs = s.pairs()
	}
	var left []string
	for _, p := range pairs {
		switch {
		case wanted(p):
			slog.DebugContext(ctx, "affected", "path", p.app().path, "app", p.app().name(), "because", p.cause())
			selected = append(selected, p)
		case isAffected(p) && excluded(p):
			left = append(left, p.app().path)
		case isAffected(p) && len(remarks) == 0:
			remarks = append(remarks, "Helm releases are shown as the objects that they are. Their charts were not rendered.")
		}
	}
	if len(left) > 0 {
		slices.Sort(left)
		remarks = append(remarks, config.FileName+" excludes these affected roots: "+plain.List(slices.Compact(left))+".")
	}
	warnings, more := account(s.head, s.repository.Unread, slices.DeleteFunc(pairs, s.isSwitchedOff), selected)
	return selected, warnings, append(remarks, more...)
}

func (s *Search) isSwitchedOff(p pair) bool {
	return s.head.ReleasesOff && (p.app().rendersChart() || p.app().isRelease())
}

// isAffected leaves out a removed app whose folder was never there.
func isAffected(p pair) bool { return p.cause() != "" && (p.head != nil || !isMissing(p.base)) }

// followChanged builds the affected roots, and then those that may hold a release which uses a changed
// source, ConfigMap, Secret, chart or values file.
func (s *Search) followChanged(ctx context.Context, wanted func(pair) bool, charts []string) {
	pairs := s.follow(ctx, func(p pair) bool { return wanted(p) && !p.app().rendersChart() })
	var words []string
	for _, p := range pairs {
		words = append(words, changedSettings(p)...)
	}
	for _, dir := range charts {
		words = append(words, path.Base(dir))
	}
	for _, name := range unread(s.head, pairs) {
		if isYAML(name) {
			words = append(words, path.Base(name))
		}
	}
	slices.Sort(words)
	s.followReleases(ctx, slices.Compact(words))
}

// followReleases builds the roots that hold a release and mention one of some names.
func (s *Search) followReleases(ctx context.Context, words []string) {
	s.follow(ctx, func(p pair) bool {
		return p.head != nil && p.head.leftOut == "" && holdsReleases(p.head) && mentions(p.head, words)
	})
}

// changedSettings returns the names of the objects that a release may use and that the change edits in a root.
func changedSettings(p pair) []string {
	var words []string
	for i, sides := range [][2]*app{{p.base, p.head}, {p.head, p.base}} {
		if sides[0] == nil || sides[0].objects == nil {
			continue
		}
		for _, m := range sides[0].objects.all {
			id := m.ID()
			if id.GroupKind != manifest.ConfigMap && id.GroupKind != manifest.Secret && !slices.Contains(sides[0].graph.kinds.settings, id.GroupKind) {
				continue
			}
			var other *manifest.Manifest
			if sides[1] != nil {
				other = sides[1].objects.find(id)
			}
			if other == nil || i == 0 && !manifest.Same(m.Object, other.Object) {
				words = append(words, manifest.Stem(id.Name))
			}
		}
	}
	return words
}

// mentions reports whether one of some names stands in an app's files or settings.
func mentions(a *app, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		if word == a.Namespace || a.rendersChart() && hasName([]byte(a.settings), word) {
			return true
		}
		files := a.graph.mentioning(word)
		for name := range a.inputs.files {
			if files[name] {
				return true
			}
		}
		return false
	})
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

// Neighbours builds the apps of a cluster that are no targets yet and that mention one of some names.
func (s *Search) Neighbours(ctx context.Context, cluster *plan.Cluster, names []string) []Target {
	if len(names) == 0 {
		return nil
	}
	pairs := s.follow(ctx, func(p pair) bool {
		a := p.app()
		return !s.reported[a] && isDeployedTo(a, cluster) && !s.head.Config.Excludes(a.path) && !s.isSwitchedOff(p) && mentions(a, names)
	})
	for _, p := range pairs {
		slog.DebugContext(ctx, "built beside the change", "path", p.app().path, "app", p.app().name())
	}
	return unselected(s.build(ctx, pairs))
}

// isDeployedTo is strict, as an app that nothing deploys would raise false alarms. A cluster with a bootstrap
// gets only what descends from that.
func isDeployedTo(a *app, cluster *plan.Cluster) bool {
	return a.start != guessedRelease && a.leftOut == "" && !slices.ContainsFunc(cluster.Locations, func(at plan.Location) bool {
		return !at.MayBe(a.cluster()) || at.Bootstrapped && !at.Is(a.cluster())
	})
}

func unselected(targets []Target) []Target {
	for i := range targets {
		targets[i].Unselected = true
	}
	return targets
}

// Mentions reports whether a name stands anywhere in the head's manifests, kustomizations or values.
func (s *Search) Mentions(name string) bool { return len(s.head.mentioning(name)) > 0 }
