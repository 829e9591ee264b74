package discover

import (
	"context"
	"slices"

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
	pairs := s.follow(ctx, func(p pair) bool {
		a := p.app()
		if a.deployer == nil || !atRisk[a.deployer.ID()] || s.reported[a] {
			return false
		}
		return slices.ContainsFunc(cluster.Locations, a.host.MayBe) && !s.head.Config.Excludes(a.path) && !s.isSwitchedOff(p)
	})
	return unselected(s.build(ctx, pairs))
}
