package discover

import (
	"context"
	"log/slog"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
)

// affected returns the pairs that the change affects and the configuration does not exclude, and, as a Found
// with no targets, what else there is to say about it. Without deep, it builds only what may lead to other roots.
func (s *Search) affected(ctx context.Context, deep bool) (selected []pair, found Found) {
	excluded := func(p pair) bool { return s.apps.Config.Excludes(p.paths()[0]) }
	roots := undeployedRoots(s.apps, s.pairs())
	isUndeployed := func(p pair) bool { return p.startsFrom(roots) && !p.isCommentedOut() }
	wanted := func(p pair) bool {
		isDeployed := !p.isCommentedOut() && !isUndeployed(p)
		return isDeployed && isAffected(p) && !excluded(p) && !s.isSwitchedOff(p)
	}
	hasReleases := len(s.apps.Head.Index().FilesOf(s.apps.Kinds.Releases)) > 0
	charts := graph.ChangedCharts(s.apps.Change)
	if hasReleases {
		followChanged(ctx, s.apps, wanted, charts)
	}
	s.apps.Add(graph.GuessedReleases(s.apps, charts))
	if deep {
		follow(ctx, s.apps, wanted)
	}
	pairs := s.pairs()
	if s.apps.LoneManifests && !slices.ContainsFunc(pairs, pair.isRoot) {
		s.apps.Add(loneManifests(ctx, s.apps, pairs))
		pairs = s.pairs()
	}
	var left, commented, remarks []string
	var chartsOff bool
	var undeployed []pair
	for _, p := range pairs {
		switch {
		case wanted(p):
			slog.DebugContext(ctx, "affected", "path", p.app().Path, "app", p.app().Name(), "because", p.cause())
			selected = append(selected, p)
		case isAffected(p) && excluded(p):
			left = append(left, p.app().Path)
		case isAffected(p) && p.isCommentedOut():
			commented = append(commented, p.app().LeftOut)
		case isUndeployed(p):
			undeployed = append(undeployed, p)
		case isAffected(p):
			chartsOff = true
		}
	}
	if len(left) > 0 {
		remarks = append(remarks, config.FileName+" excludes these affected roots: "+plain.List(sets.List(sets.New(left...)))+".")
	}
	if len(commented) > 0 {
		const text = "Nothing deploys these changed apps, as the kustomization above each has it commented out: "
		remarks = append(remarks, text+plain.List(sets.List(sets.New(commented...)))+".")
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return s.isSwitchedOff(p) || isUndeployed(p) })
	warnings, more := account(s.apps, s.repository.Unread, pairs, selected, undeployed)
	warnings = append(warnings, editedCalls(s.apps)...)
	if chartsOff {
		warnings = append(warnings, finding.ChartsOff.Warn("", ""))
	}
	return selected, Found{Warnings: warnings, Remarks: append(remarks, more...), Excluded: len(left)}
}

func (s *Search) isSwitchedOff(p pair) bool {
	return s.apps.ReleasesOff && (p.app().RendersChart() || p.app().IsRelease)
}

// isAffected leaves out a removed app whose folder was never there.
func isAffected(p pair) bool { return p.cause() != "" && (p.head != nil || !isMissing(p.base)) }
