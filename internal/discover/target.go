package discover

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/discover/graph"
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

	apps *graph.Explorer
	app  *graph.Node
}

// FindCRD returns the definition of a kind that the target's cluster has on one side of the change, or nil.
// It may download and render the cluster's charts.
func (t Target) FindCRD(ctx context.Context, key plan.CRDKey) *plan.Definition {
	if t.app == nil {
		return nil
	}
	return t.apps.FindCRD(ctx, t.app, key)
}

// IsNamespaced says whether a kind has a namespace, as far as that is known without building anything.
func (t Target) IsNamespaced(kind schema.GroupKind) (namespaced, known bool) {
	if t.app == nil {
		return false, false
	}
	return graph.IsNamespaced(t.app, kind)
}

// buildTarget builds both sides, and says what cannot be known of them.
func buildTarget(ctx context.Context, x *graph.Explorer, t *target) Target {
	a := t.app()
	base, head := buildSides(ctx, x, t.pair)
	isBaseCutShort := base.Err != nil && ctx.Err() != nil
	if t.head != nil && head.Err == nil && isBaseCutShort {
		head = graph.Output{Err: context.Cause(ctx)}
	}
	in := plan.Input{Locations: t.locations}
	if warning, switches := branchSwitch(t.pair); switches {
		in.Warnings = append(in.Warnings, warning)
		if head.Missing {
			head = graph.Output{Unknown: "its folder may be on that branch only"}
		}
	}
	in.Name, in.Path = t.name, a.Revision.Shown(t.path)
	if a.Deployer != nil {
		in.Deployer = new(a.Deployer.ID())
	}
	if t.base != nil {
		in.Base = &plan.Build{App: t.base.App.App, Manifests: base.Manifests, Incomplete: !base.Complete()}
	}
	if t.head != nil {
		in.Head = &plan.Build{App: t.head.App.App, Manifests: head.Manifests, Incomplete: !head.Complete()}
	} else {
		in.Keep = x.DeployerStays(t.base)
		in.Included = t.base.Root == graph.PlainRoot && t.base.Revision.Other().AllNamed().Folders[t.path]
	}
	if a.Guess != "" {
		in.Remarks = append(in.Remarks, a.Guess)
	}
	if a.LeftOut != "" {
		in.Remarks = append(in.Remarks, "The kustomization above "+a.LeftOut+" does not list it, so it may not be deployed at all.")
	}
	if x.HeadOnly {
		in = explainGaps(in, t.pair, graph.Output{}, requireRendered(x, a, head))
	} else {
		in = explainGaps(in, t.pair, base, head)
	}
	in = explainMove(x, in, t.pair)
	in.Warnings = append(in.Warnings, unmatchedPaths(t.pair)...)
	return Target{Input: describeRelease(ctx, x, in, t.pair, base, head), apps: x, app: a}
}

// explainGaps turns what did not build into an error or a warning. What is unknown is never read as empty.
func explainGaps(in plan.Input, p pair, base, head graph.Output) plan.Input {
	subject := "Its objects"
	if in.Deployer != nil {
		subject = "The objects of " + in.Deployer.String()
	}
	notChecked := func(row finding.Row, cause string) {
		warning := row.Warn(subject, strings.TrimSuffix(cause, "."))
		if p.head != nil && cause == p.head.Unknown {
			warning = warning.With(p.head.Fix)
		}
		in.Warnings = append(in.Warnings, warning)
	}
	switch {
	case head.Err != nil && p.head.RendersChart() && sameMessage(base.Err, head.Err):
		notChecked(finding.BrokenChart, head.Err.Error())
	case head.Err != nil:
		in.Err = head.Err
	case head.Unavailable && head.Downloads.NewlyMissing(base.Downloads):
		in.Err = missingDownload(p.head, head)
	case head.Plugin:
		notChecked(finding.Plugin, head.Unknown)
	case head.Unavailable:
		notChecked(finding.Unavailable, head.Unknown)
	case head.Unknown != "":
		notChecked(finding.NotRendered, head.Unknown)
	case base.Complete() || base.Missing:
	case p.head == nil:
		notChecked(finding.UnknownDeletes, base.Cause())
	case base.LacksDownload() && !isGuessedChart(p.head):
		notChecked(finding.BaseUnavailable, base.Cause())
		in.Head = &plan.Build{App: in.Head.App, Manifests: withKnownBase(base, head), Incomplete: true}
	default:
		in.BaseUnknown = "the base does not build"
		notChecked(finding.BrokenBase, base.Cause())
	}
	in.Warnings = append(in.Warnings, withVersionFixes(in.Path, finding.Distinct(head.Warnings, base.Warnings...))...)
	in.Warnings = append(in.Warnings, finding.Distinct(base.Downloads.Join(head.Downloads).Warnings)...)
	in.Remarks = append(in.Remarks, sets.List(sets.New(head.Downloads.Remarks...))...)
	return explainUndefined(explainParts(in, p, base, head), p, base, head)
}

// requireRendered makes an error of a chart or a download that is missing from an output, which its reader
// would otherwise take to be whole.
func requireRendered(x *graph.Explorer, a *graph.Node, out graph.Output) graph.Output {
	isChart := a.IsRelease || a.RendersChart()
	switchedOff := isChart && (x.ReleasesOff || x.NoCharts != "")
	if out.Err == nil && out.Unknown != "" && (out.Unavailable || isChart) && !switchedOff {
		out.Err = missingDownload(a, out)
	}
	return out
}

// missingDownload is the error for a chart or a tag that does not exist.
func missingDownload(a *graph.Node, out graph.Output) error {
	if a.Deployer == nil {
		return &render.Error{Message: out.Unknown}
	}
	return &render.Error{File: a.Deployer.Origin.File, Line: a.Deployer.Origin.Line, Message: out.Unknown}
}

func sameMessage(a, b error) bool {
	x, isX := errors.AsType[*render.Error](a)
	y, isY := errors.AsType[*render.Error](b)
	return isX && isY && x.Message == y.Message
}

// explainMove covers an app that points to another folder or cluster.
func explainMove(x *graph.Explorer, in plan.Input, p pair) plan.Input {
	if p.base == nil || p.head == nil {
		return in
	}
	areKnown := p.base.Unknown == "" && p.head.Unknown == "" && p.head.Error == ""
	hadOneFolder := x.InRepository && p.isRoot() && len(p.base.Folders()) == 1
	switch {
	case p.base.Cluster != p.head.Cluster && areKnown:
		in.Base = nil
		in.Warnings = append(in.Warnings, finding.OtherCluster.Warn(p.head.Cluster, ""))
	case p.base.Path != p.head.Path && hadOneFolder && in.Err == nil:
		in.Moves = append(in.Moves, "It moved here from "+p.base.Path+".")
	}
	return in
}

// failed is a target that has only an error to give.
func failed(name, message string) Target {
	return Target{Input: plan.Input{Target: plan.Target{Name: name, Path: name, Err: &render.Error{File: name, Message: message}}}, Named: true}
}

// explainUndefined says what becomes of the variables that have no value and no default.
func explainUndefined(in plan.Input, p pair, base, head graph.Output) plan.Input {
	if len(head.Undefined) == 0 {
		return in
	}
	strict := p.head.StrictSubstitution
	known := base.Undefined
	if strict == deployer.FeatureOn && p.base != nil && p.base.StrictSubstitution != deployer.FeatureOn {
		known = nil
	}
	added := sets.List(sets.New(head.Undefined...).Delete(known...))
	warn := func(row finding.Row, names []string) {
		in.Warnings = append(in.Warnings, row.Warn(plain.List(names), "").With(variablesFix(p.head.Path, names)))
	}
	switch {
	case len(added) == 0 && strict == deployer.FeatureOn:
		warn(finding.StillUndefined, sets.List(sets.New(head.Undefined...)))
	case len(added) == 0:
	case strict == deployer.FeatureOff:
		warn(finding.EmptyVariables, added)
	case strict == deployer.FeatureUnknown:
		warn(finding.EmptyOrFailVariables, added)
	case in.Err == nil:
		in.Head = &plan.Build{App: in.Head.App, Incomplete: true}
		in.Err = &render.Error{File: in.Path, Message: "Flux's strict substitution fails on these variables, which have no value and no default: " +
			plain.List(added) + "; to keep one as it is written, double its dollar sign. " + variablesFix(p.head.Path, added).Sentence()}
	}
	return in
}

// branchSwitch returns a warning if the change points an app to another branch of this repository.
// Both sides are built from the change's own files, so they show nothing of what the switch does.
func branchSwitch(p pair) (finding.Warning, bool) {
	if p.base == nil || p.head == nil || len(p.base.Sources) == 0 || len(p.head.Sources) == 0 {
		return finding.Warning{}, false
	}
	left := sets.List(sets.New(p.base.Branches...).Delete(p.head.Branches...))
	joined := sets.List(sets.New(p.head.Branches...).Delete(p.base.Branches...))
	isOther := func(branch string) bool { return !deployer.IsDefaultBranch(branch) }
	switch {
	case slices.ContainsFunc(joined, isOther):
		return finding.ToBranch.Warn(strings.Join(joined, " and "), ""), true
	case slices.ContainsFunc(left, isOther):
		return finding.FromBranch.Warn(strings.Join(left, " and "), ""), true
	case len(left) > 0 && len(joined) > 0:
		return finding.BetweenBranches.Warn(joined[0], "", left[0]), true
	}
	return finding.Warning{}, false
}

// unmatchedPaths warns of the paths of a generator that give nothing since the change.
func unmatchedPaths(p pair) []finding.Warning {
	if p.head == nil || p.head.Deployer == nil {
		return nil
	}
	paths := sets.New(p.head.UnmatchedPaths...)
	if p.base != nil {
		paths.Delete(p.base.UnmatchedPaths...)
	}
	if len(paths) == 0 {
		return nil
	}
	return []finding.Warning{finding.UnmatchedPath.Warn(plain.List(sets.List(paths)), p.head.Deployer.ID().String())}
}
