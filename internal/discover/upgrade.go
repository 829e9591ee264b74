package discover

import (
	"context"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
)

// buildSides builds an app before and after the change. A release that the base has is upgraded, and not installed.
func buildSides(ctx context.Context, x *graph.Explorer, p pair) (base, head graph.Output) {
	deployed := func(ctx context.Context, a *graph.Node) graph.Output { return buildDeployed(ctx, x, a) }
	was, now := graph.ReleaseOf(p.base), graph.ReleaseOf(p.head)
	switch {
	case was == nil || x.HeadOnly:
		return inParallel(ctx, p, x.Build, x.Build)
	case now == nil || p.base.Installation != p.head.Installation || p.base.Cluster != p.head.Cluster:
		return inParallel(ctx, p, deployed, x.Build)
	case !isUpgraded(p):
		return inParallel(ctx, p, deployed, deployed)
	}
	upgraded := now.Upgraded(deployer.DeployedRevision + 1)
	if now.Upgrade.ReuseValues {
		// The base's render then tells its defaults.
		last := *was
		last.Upgrade.ReuseValues = true
		base = buildDeployed(ctx, x, graph.WithRelease(p.base, &last))
		if base.Chart != nil {
			upgraded = upgraded.Reusing(was, base.Chart.Defaults)
		}
		head = x.Build(ctx, graph.WithRelease(p.head, upgraded))
	} else {
		base, head = inParallel(ctx, pair{p.base, graph.WithRelease(p.head, upgraded)}, deployed, x.Build)
	}
	if renamesChart(p, base, head) {
		head = x.Build(ctx, p.head)
	}
	return base, head
}

type buildFunc func(context.Context, *graph.Node) graph.Output

func inParallel(ctx context.Context, p pair, buildBase, buildHead buildFunc) (base, head graph.Output) {
	built := graph.Parallel([]*graph.Node{p.base, p.head}, func(side *graph.Node) graph.Output {
		switch side {
		case nil:
			return graph.Output{}
		case p.base:
			return buildBase(ctx, side)
		}
		return buildHead(ctx, side)
	})
	return built[0], built[1]
}

// buildDeployed builds a release as its last upgrade left it. One that cannot be upgraded was only ever installed.
func buildDeployed(ctx context.Context, x *graph.Explorer, a *graph.Node) graph.Output {
	upgraded := x.Build(ctx, graph.AsDeployed(a))
	if upgraded.Err == nil {
		return upgraded
	}
	return x.Build(ctx, a)
}

// isUpgraded reports whether the change gives a release another chart or other values.
func isUpgraded(p pair) bool {
	was, now := p.base.Sources[0], p.head.Sources[0]
	followsCommit := now.Chart.Build == deployer.BuildCommit && p.cause() != ""
	return followsCommit || files.Encode(was) != files.Encode(now) || p.head.Revision.Change.Differs(now)
}

// renamesChart reports whether a release gets a chart of another name, for which its deployer installs it anew.
func renamesChart(p pair, base, head graph.Output) bool {
	return p.head.ChartRenames && base.Chart != nil && head.Chart != nil && base.Chart.Name != head.Chart.Name
}
