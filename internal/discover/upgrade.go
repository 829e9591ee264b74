package discover

import (
	"context"
	"slices"

	"github.com/org/diffbot/internal/deployer"
)

// buildSides builds an app before and after the change. A release that the base has is upgraded, and not installed.
func buildSides(ctx context.Context, p pair) (base, head output) {
	was, now := releaseOf(p.base), releaseOf(p.head)
	switch {
	case was == nil || p.base.graph.HeadOnly:
		return inParallel(ctx, p, buildApp, buildApp)
	case now == nil || p.base.Installation != p.head.Installation || p.base.Cluster != p.head.Cluster:
		return inParallel(ctx, p, buildDeployed, buildApp)
	case !isUpgraded(p):
		return inParallel(ctx, p, buildDeployed, buildDeployed)
	}
	upgraded := now.Upgraded(deployer.DeployedRevision + 1)
	if now.Upgrade.ReuseValues {
		// The base's render then tells its defaults.
		last := *was
		last.Upgrade.ReuseValues = true
		base = buildDeployed(ctx, withRelease(p.base, &last))
		if base.chart != nil {
			upgraded = upgraded.Reusing(was, base.chart.Defaults)
		}
		head = buildApp(ctx, withRelease(p.head, upgraded))
	} else {
		base, head = inParallel(ctx, pair{p.base, withRelease(p.head, upgraded)}, buildDeployed, buildApp)
	}
	if renamesChart(p, base, head) {
		head = buildApp(ctx, p.head)
	}
	return base, head
}

type buildFunc func(context.Context, *app) output

func inParallel(ctx context.Context, p pair, buildBase, buildHead buildFunc) (base, head output) {
	built := parallel([]*app{p.base, p.head}, func(side *app) output {
		switch side {
		case nil:
			return output{}
		case p.base:
			return buildBase(ctx, side)
		}
		return buildHead(ctx, side)
	})
	return built[0], built[1]
}

// buildDeployed builds a release as its last upgrade left it. One that cannot be upgraded was only ever installed.
func buildDeployed(ctx context.Context, a *app) output {
	upgraded := buildApp(ctx, asDeployed(a))
	if upgraded.err == nil {
		return upgraded
	}
	return buildApp(ctx, a)
}

// isUpgraded reports whether the change gives a release another chart or other values.
func isUpgraded(p pair) bool {
	was, now := p.base.Sources[0], p.head.Sources[0]
	followsCommit := now.Chart.Build == deployer.BuildCommit && p.cause() != ""
	return followsCommit || encode(was) != encode(now) || p.head.graph.differs(now)
}

// renamesChart reports whether a release gets a chart of another name, for which its deployer installs it anew.
func renamesChart(p pair, base, head output) bool {
	return p.head.ChartRenames && base.chart != nil && head.chart != nil && base.chart.Name != head.chart.Name
}

// releaseOf returns the chart of an app that Helm is known to install, or nil. The app may be nil.
func releaseOf(a *app) *deployer.Chart {
	if a == nil || len(a.Sources) != 1 || a.Sources[0].Chart == nil || !a.Sources[0].Chart.Installed {
		return nil
	}
	return a.Sources[0].Chart
}

// asDeployed returns an app whose release, if it is one, has been upgraded before.
func asDeployed(a *app) *app {
	if releaseOf(a) == nil {
		return a
	}
	return withRelease(a, releaseOf(a).Upgraded(deployer.DeployedRevision))
}

func withRelease(a *app, chart *deployer.Chart) *app {
	other := *a
	other.Sources = slices.Clone(a.Sources)
	other.Sources[0].Chart = chart
	return &other
}
