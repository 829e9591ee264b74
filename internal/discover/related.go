package discover

import (
	"context"
	"log/slog"
	"regexp"
	"slices"

	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
)

// AtRisk builds the unaffected apps whose deployer objects a move in a cluster may delete.
func (s *Search) AtRisk(ctx context.Context, cluster *plan.Cluster) []Target {
	atRisk := map[manifest.ID]bool{}
	for _, target := range cluster.Targets {
		for _, p := range target.Pairs {
			if p.AtRisk != "" {
				atRisk[p.ID] = true
			}
		}
	}
	if len(atRisk) == 0 {
		return nil
	}
	pairs := follow(ctx, s.apps, func(p pair) bool {
		a := p.app()
		isAtRisk := a.Deployer != nil && atRisk[a.Deployer.ID()]
		return isAtRisk && slices.ContainsFunc(cluster.Locations, a.Host.MayBe) && s.mayAdd(p)
	})
	return unselected(s.build(ctx, pairs))
}

// Related builds the apps of a cluster that are no targets yet and that may hold one of some names.
func (s *Search) Related(ctx context.Context, cluster *plan.Cluster, names []string) []Target {
	if len(names) == 0 {
		return nil
	}
	pairs := follow(ctx, s.apps, func(p pair) bool {
		a := p.app()
		return isDeployedTo(a, cluster) && s.mayAdd(p) && a.MayName(names)
	})
	for _, p := range pairs {
		slog.DebugContext(ctx, "built beside the change", "path", p.app().Path, "app", p.app().Name())
	}
	return unselected(s.build(ctx, pairs))
}

// mayAdd reports whether a pair is no target yet, and no setting keeps it from being one.
func (s *Search) mayAdd(p pair) bool {
	return !s.reported[p.app()] && !s.apps.Config.Excludes(p.app().Path) && !s.isSwitchedOff(p)
}

// parents builds the apps that deploy the deployer objects of the targets with notes, since the notes go on those objects.
func (s *Search) parents(ctx context.Context, targets []Target) []Target {
	noted := slices.DeleteFunc(slices.Clone(targets), func(t Target) bool { return len(t.Notes) == 0 || t.Deployer == nil || t.Unselected })
	if len(noted) == 0 {
		return nil
	}
	return unselected(s.build(ctx, slices.DeleteFunc(s.pairs(), func(p pair) bool {
		holds := func(t Target) bool { return p.head.Objects.Find(*t.Deployer) != nil }
		return p.head == nil || p.head.Objects == nil || !slices.ContainsFunc(noted, holds)
	})))
}

// retiredFolder matches the folders in which, by custom, apps are kept that are no longer deployed.
var retiredFolder = regexp.MustCompile(`(?i)(^|/)[._]?(archived?|attic|deprecated|disabled|graveyard|retired|unused)(/|$)`)

// isDeployedTo is strict, as an app that nothing deploys would raise false alarms. A cluster with a bootstrap
// gets only what descends from that.
func isDeployedTo(a *graph.Node, cluster *plan.Cluster) bool {
	if retiredFolder.MatchString(a.Location().Entry) && !slices.ContainsFunc(cluster.Locations, a.Location().Is) {
		return false
	}
	return a.Root != graph.GuessedRelease && a.LeftOut == "" && !slices.ContainsFunc(cluster.Locations, func(at plan.Location) bool {
		return !at.MayBe(a.Location()) || at.Bootstrapped && !at.Is(a.Location())
	})
}

// Mentions reports whether a name stands anywhere in the head's manifests, kustomizations or values.
func (s *Search) Mentions(name string) bool { return len(s.apps.Head.Mentioning(name)) > 0 }
