package discover

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/render"
)

// A Target is what a run reports on, with both sides built.
type Target struct {
	plan.Input
	// Named means that the user gave its path.
	Named bool
}

// buildTarget builds both sides, and says what cannot be known of them.
func buildTarget(ctx context.Context, t *target) Target {
	a := t.app()
	base, head := buildSides(ctx, t.pair)
	if head.err == nil && base.err != nil && ctx.Err() != nil {
		head = output{err: context.Cause(ctx)}
	}
	in := plan.Input{Locations: t.locations}
	if warning, switches := branchSwitch(t.pair); switches {
		in.Warnings = append(in.Warnings, warning)
		if head.missing {
			head = output{unknown: "its folder may be on that branch only"}
		}
	}
	in.Name, in.Path = t.name, a.graph.shown(t.path)
	in.Namespaced = func(kind schema.GroupKind) (bool, bool) { return namespacedKind(a, kind) }
	in.CRD = func(gvk schema.GroupVersionKind, side plan.Side) *plan.Definition {
		at := *a
		if a.graph.isHead != (side == plan.Head) {
			at.graph = a.graph.other
		}
		return findCRD(ctx, &at, gvk)
	}
	if a.deployer != nil {
		in.Deployer = new(a.deployer.ID())
	}
	if t.base != nil {
		in.Base = &plan.Build{App: t.base.App, Manifests: base.manifests, Incomplete: !base.complete()}
	}
	if t.head != nil {
		in.Head = &plan.Build{App: t.head.App, Manifests: head.manifests, Incomplete: !head.complete()}
	} else {
		in.Keep = deployerStays(t.base)
		in.Included = t.base.start == plainRoot && t.base.graph.other.allNamed().folders[t.path]
	}
	if a.leftOut != "" {
		in.Remarks = append(in.Remarks, "The kustomization above "+a.leftOut+" does not list it, so it may not be deployed at all.")
	}
	if a.graph.HeadOnly {
		in = explainGaps(in, t.pair, output{}, requireRendered(a, head))
	} else {
		in = explainGaps(in, t.pair, base, head)
	}
	in = explainMove(in, t.pair)
	return Target{Input: describeRelease(ctx, in, t.pair, base, head)}
}

// explainGaps turns what did not build into an error or a warning. What is unknown is never read as empty.
func explainGaps(in plan.Input, p pair, base, head output) plan.Input {
	subject := "Its objects"
	if in.Deployer != nil {
		subject = "The objects of " + in.Deployer.String()
	}
	notChecked := func(row finding.Row, cause string) {
		in.Warnings = append(in.Warnings, row.Warn(subject, strings.TrimSuffix(cause, ".")))
	}
	switch {
	case head.err != nil && p.head.rendersChart() && sameMessage(base.err, head.err):
		notChecked(finding.BrokenChart, head.err.Error())
	case head.err != nil:
		in.Err = head.err
	case head.unavailable && head.downloads.NewlyMissing(base.downloads):
		in.Err = missingDownload(p.head, head)
	case head.plugin:
		notChecked(finding.Plugin, head.unknown)
	case head.unavailable:
		notChecked(finding.Unavailable, head.unknown)
	case head.unknown != "":
		notChecked(finding.NotRendered, head.unknown)
	case base.complete() || base.missing:
	case p.head == nil:
		notChecked(finding.UnknownDeletes, base.cause())
	case base.unavailable && p.head.start != guessedRelease:
		notChecked(finding.BaseUnavailable, base.unknown)
		in.Head = &plan.Build{App: in.Head.App, Incomplete: true}
	default:
		in.BaseUnknown = "the base does not build"
		notChecked(finding.BrokenBase, base.cause())
	}
	in.Warnings = append(in.Warnings, finding.Distinct(head.warnings, base.warnings...)...)
	in.Warnings = append(in.Warnings, finding.Distinct(base.downloads.Join(head.downloads).Warnings)...)
	in.Remarks = append(in.Remarks, without(head.downloads.Remarks, nil)...)
	return explainUndefined(in, p, base, head)
}

// requireRendered makes an error of a chart or a download that is missing from an output, which its reader
// would otherwise take to be whole.
func requireRendered(a *app, out output) output {
	isChart := a.isRelease() || a.rendersChart()
	switchedOff := isChart && (a.graph.ReleasesOff || a.graph.NoCharts != "")
	if out.err == nil && out.unknown != "" && (out.unavailable || isChart) && !switchedOff {
		out.err = missingDownload(a, out)
	}
	return out
}

// missingDownload is the error for a chart or a tag that does not exist.
func missingDownload(a *app, out output) error {
	if a.deployer == nil {
		return &render.Error{Message: out.unknown}
	}
	return &render.Error{File: a.deployer.Origin.File, Line: a.deployer.Origin.Line, Message: out.unknown}
}

func (o output) cause() string {
	if o.err != nil {
		return o.err.Error()
	}
	return strings.TrimSuffix(o.unknown, ".")
}

func sameMessage(a, b error) bool {
	x, isX := errors.AsType[*render.Error](a)
	y, isY := errors.AsType[*render.Error](b)
	return isX && isY && x.Message == y.Message
}

func without(list, known []string) []string {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(list)), func(item string) bool { return slices.Contains(known, item) }))
}

// explainMove covers an app that points to another folder or cluster.
func explainMove(in plan.Input, p pair) plan.Input {
	switch {
	case p.base == nil || p.head == nil:
	case p.base.Cluster != p.head.Cluster && p.base.Unknown == "" && p.head.Unknown == "" && p.head.Error == "":
		in.Base = nil
		in.Warnings = append(in.Warnings, finding.OtherCluster.Warn(p.head.Cluster, ""))
	case p.base.path != p.head.path && p.isRoot() && len(p.base.folders()) == 1 && p.head.graph.inRepository && in.Err == nil:
		in.Moves = append(in.Moves, "It moved here from "+p.base.path+".")
	}
	return in
}

// describeRelease adds the chart's versions, and what is amiss with its values.
func describeRelease(ctx context.Context, in plan.Input, p pair, base, head output) plan.Input {
	if base.chart == nil && head.chart == nil {
		return in
	}
	in.Chart = &diff.VersionChange{}
	if base.chart != nil {
		in.Chart.Name, in.Chart.From = base.chart.Name, base.chart.Version
	}
	if head.chart != nil {
		in.Chart.Name, in.Chart.To = head.chart.Name, head.chart.Version
	}
	baseUnseen := base.chart == nil && !base.complete() && !base.missing
	headUnseen := head.chart == nil && !head.complete()
	if baseUnseen || headUnseen {
		// One version alone would read as a chart that is added or removed.
		in.Chart = nil
	}
	if base.chart != nil && head.chart != nil {
		in = compareCharts(in, p, base, head)
	}
	if a := p.app(); a.start == guessedRelease {
		in.Remarks = append(in.Remarks, "Nothing in the repository installs this chart, so it was rendered with its default values.")
		if templatesDeclare(a.graph, a.path) {
			in.Warnings = append(in.Warnings, finding.ChartOfApps.Warn(in.Path, ""))
		}
		if idle := idleTemplates(a, base, head); len(idle) > 0 {
			in.Warnings = append(in.Warnings, finding.IdleTemplates.Warn(plain.List(idle), ""))
		}
	}
	if in.Deployer == nil || head.chart == nil || !head.complete() || !base.complete() || p.cause() == "" {
		return in
	}
	if keys := p.head.graph.Renderer.UnusedValues(ctx, base.request, head.request); len(keys) > 0 {
		in.Notes = append(in.Notes, finding.UnusedValue.Note(plain.List(keys), ""))
	}
	return in
}

// compareCharts covers what a deployer makes of a change that only the rendered charts show.
func compareCharts(in plan.Input, p pair, base, head output) plan.Input {
	if renamesChart(p, base, head) {
		renamed := *in.Head
		renamed.App.Installation += " " + head.chart.Name
		in.Head = &renamed
	}
	source := head.request.Source
	source.Chart, source.AlsoReads, source.Artifact = &deployer.Chart{}, nil, nil
	if p.head.ChartVersionStrategy != "" && base.chart.Version == head.chart.Version && p.head.graph.differs(source) {
		in.Remarks = append(in.Remarks, p.head.ChartVersionStrategy)
	}
	was, now := base.request.Source.Chart, head.request.Source.Chart
	if was != nil && now != nil && len(now.Unreadable) > 0 && !slices.Equal(was.Unreadable, now.Unreadable) {
		in.Warnings = append(in.Warnings, finding.EncryptedValues.Warn(now.MoreValues, ""))
	}
	return in
}

// failed is a target that has only an error to give.
func failed(name, message string) Target {
	return Target{Input: plan.Input{Target: plan.Target{Name: name, Path: name, Err: &render.Error{File: name, Message: message}}}, Named: true}
}
