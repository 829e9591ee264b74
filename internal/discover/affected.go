package discover

import (
	"context"
	"log/slog"
	"path"
	"slices"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// affected returns the pairs that the change affects and the configuration does not exclude, and what else
// there is to say about it. Without deep, it builds only what may lead to other roots.
func (s *Search) affected(ctx context.Context, deep bool) (selected []pair, warnings []finding.Warning, remarks []string) {
	excluded := func(p pair) bool { return s.head.Config.Excludes(p.paths()[0]) }
	roots := undeployedRoots(s.head, s.pairs())
	isUndeployed := func(p pair) bool { return p.startsFrom(roots) && !p.isCommentedOut() }
	wanted := func(p pair) bool {
		isDeployed := !p.isCommentedOut() && !isUndeployed(p)
		return isDeployed && isAffected(p) && !excluded(p) && !s.isSwitchedOff(p)
	}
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
	var left, commented []string
	var undeployed []pair
	for _, p := range pairs {
		switch {
		case wanted(p):
			slog.DebugContext(ctx, "affected", "path", p.app().path, "app", p.app().name(), "because", p.cause())
			selected = append(selected, p)
		case isAffected(p) && excluded(p):
			left = append(left, p.app().path)
		case isAffected(p) && p.isCommentedOut():
			commented = append(commented, p.app().leftOut)
		case isUndeployed(p):
			undeployed = append(undeployed, p)
		case isAffected(p) && len(remarks) == 0:
			remarks = append(remarks, "The charts of Helm releases were not rendered, so what they deploy is not shown.")
		}
	}
	if len(left) > 0 {
		slices.Sort(left)
		remarks = append(remarks, config.FileName+" excludes these affected roots: "+plain.List(slices.Compact(left))+".")
	}
	if len(commented) > 0 {
		slices.Sort(commented)
		const text = "Nothing deploys these changed apps, as the kustomization above each has it commented out: "
		remarks = append(remarks, text+plain.List(slices.Compact(commented))+".")
	}
	pairs = slices.DeleteFunc(pairs, func(p pair) bool { return s.isSwitchedOff(p) || isUndeployed(p) })
	warnings, more := account(s.head, s.repository.Unread, pairs, selected, undeployed)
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
