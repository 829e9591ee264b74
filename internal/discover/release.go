package discover

import (
	"cmp"
	"context"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/helm"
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

// isUpgraded also holds for a chart whose version follows the commit.
func isUpgraded(p pair) bool {
	followsCommit := graph.ReleaseOf(p.head).Build == deployer.BuildCommit && p.cause() != ""
	return followsCommit || graph.Upgrades(p.base, p.head)
}

// renamesChart reports whether a release gets a chart of another name, for which its deployer installs it anew.
func renamesChart(p pair, base, head graph.Output) bool {
	return p.head.ChartRenames && base.Chart != nil && head.Chart != nil && base.Chart.Name != head.Chart.Name
}

// describeRelease adds the chart's versions, and what is amiss with its values.
func describeRelease(ctx context.Context, x *graph.Explorer, in plan.Input, p pair, base, head graph.Output) plan.Input {
	if base.Chart == nil && head.Chart == nil {
		return in
	}
	in.Chart = &diff.VersionChange{}
	if base.Chart != nil {
		in.Chart.Name, in.Chart.From = base.Chart.Name, base.Chart.Version
	}
	if head.Chart != nil {
		in.Chart.Name, in.Chart.To = head.Chart.Name, head.Chart.Version
	}
	baseUnseen := base.Chart == nil && !base.Complete() && !base.Missing
	headUnseen := head.Chart == nil && !head.Complete()
	if baseUnseen || headUnseen {
		// One version alone would read as a chart that is added or removed.
		in.Chart = nil
	}
	if base.Chart != nil && head.Chart != nil {
		in = compareCharts(in, p, base, head)
	}
	if a := p.app(); a.Root == graph.GuessedRelease {
		values := "its default values"
		if graph.GuessedValues(a) != "" {
			values = "a values file that was guessed"
		}
		in.Remarks = append(in.Remarks, "Nothing in the repository installs this chart, so it was rendered with "+values+".")
	}
	if a := p.app(); graph.GuessedValues(a) != "" {
		in.Warnings = append(in.Warnings, guessedValuesWarnings(ctx, x, a, base, head)...)
	}
	if a := p.app(); hasOnlyDefaults(a) {
		if idle := idleTemplates(a, base, head); len(idle) > 0 {
			in.Warnings = append(in.Warnings, finding.IdleTemplates.Warn(plain.List(idle), "").With(chartFix(a.Path)))
		}
	}
	if head.Chart == nil || !head.Complete() || !base.Complete() {
		return in
	}
	if note, isTooLarge := helm.TooLarge(base.Chart, head.Chart); isTooLarge {
		in.Notes = append(in.Notes, note)
	}
	isDeployed := in.Deployer != nil || graph.ReleaseOf(p.head) != nil
	if !isDeployed || p.cause() == "" {
		return in
	}
	if keys := x.Renderer.UnusedValues(ctx, base.Request, head.Request); len(keys) > 0 {
		in.Notes = append(in.Notes, finding.UnusedValue.Note(plain.List(keys), ""))
	}
	return in
}

// compareCharts covers what a deployer makes of a change that only the rendered charts show.
func compareCharts(in plan.Input, p pair, base, head graph.Output) plan.Input {
	if renamesChart(p, base, head) {
		renamed := *in.Head
		renamed.App.Installation += " " + head.Chart.Name
		in.Head = &renamed
	}
	source := head.Request.Source
	source.Chart, source.AlsoReads, source.Artifact = &deployer.Chart{}, nil, nil
	if p.head.ChartVersionStrategy != "" && base.Chart.Version == head.Chart.Version && p.head.Revision.Change.Differs(source) {
		in.Remarks = append(in.Remarks, p.head.ChartVersionStrategy)
	}
	was, now := base.Request.Source.Chart, head.Request.Source.Chart
	if was != nil && now != nil && !sets.New(was.Computed...).HasAll(now.Computed...) {
		in.Warnings = append(in.Warnings, finding.ComputedValues.Warn("", ""))
	}
	hasNewValues := was != nil && now != nil && !reflect.DeepEqual(was.Values, now.Values)
	in.NewRelease = hasNewValues || base.Chart.Version != head.Chart.Version
	if was != nil && now != nil && !slices.Equal(was.Unreadable, now.Unreadable) {
		in.Warnings = append(in.Warnings, finding.EncryptedValues.Warn(cmp.Or(now.MoreValues, was.MoreValues), ""))
	}
	return in
}

// idleTemplates returns the edited templates of a local chart that give no object on either side.
func idleTemplates(a *graph.Node, base, head graph.Output) []string {
	if !base.Complete() || !head.Complete() || base.Chart == nil || head.Chart == nil {
		return nil
	}
	rendered := map[string]bool{}
	for _, m := range slices.Concat(base.Manifests, head.Manifests) {
		rendered[m.Origin.File] = true
	}
	templates := path.Join(a.Path, "templates")
	return slices.DeleteFunc(slices.Sorted(maps.Keys(a.Revision.Change.Paths)), func(name string) bool {
		givesObjects := files.IsYAML(name) && !strings.HasPrefix(path.Base(name), "_")
		return !tree.Within(name, templates) || !givesObjects || rendered[name]
	})
}
