package discover

import (
	"context"
	"log/slog"
	"slices"

	"github.com/org/diffbot/internal/plan"
)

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

// holders builds the apps that deploy the deployer objects of the targets with notes, since the notes go on those objects.
func (s *Search) holders(ctx context.Context, targets []Target) []Target {
	noted := slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return len(t.Notes) == 0 || t.Deployer == nil || t.Unselected })
	if len(noted) == 0 {
		return nil
	}
	return unselected(s.build(ctx, slices.DeleteFunc(s.pairs(), func(p pair) bool {
		holds := func(t Target) bool { return p.head.objects.find(*t.Deployer) != nil }
		return p.head == nil || p.head.objects == nil || !slices.ContainsFunc(noted, holds)
	})))
}

// isDeployedTo is strict, as an app that nothing deploys would raise false alarms. A cluster with a bootstrap
// gets only what descends from that.
func isDeployedTo(a *app, cluster *plan.Cluster) bool {
	return a.start != guessedRelease && a.leftOut == "" && !slices.ContainsFunc(cluster.Locations, func(at plan.Location) bool {
		return !at.MayBe(a.cluster()) || at.Bootstrapped && !at.Is(a.cluster())
	})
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
		for dir := range a.inputs.trees {
			if a.graph.mentioningFolders(word)[dir] {
				return true
			}
		}
		return false
	})
}

// Mentions reports whether a name stands anywhere in the head's manifests, kustomizations or values.
func (s *Search) Mentions(name string) bool { return len(s.head.mentioning(name)) > 0 }
