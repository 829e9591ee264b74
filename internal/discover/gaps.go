package discover

import (
	"context"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
)

// Gaps returns what cannot be seen of the head, and the targets that were built to find that out.
// It renders only those charts that may lead to other apps.
func (s *Search) Gaps(ctx context.Context) ([]finding.Gap, []Target) {
	x := s.apps
	isDeployed := func(p pair) bool { return p.isInHead(x.Config) && !p.isCommentedOut() }
	follow(ctx, x, func(p pair) bool { return isDeployed(p) && !p.head.RendersChart() })
	all := s.pairs()
	undeployed := undeployedRoots(x, all)
	pairs := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return !isDeployed(p) || p.startsFrom(undeployed) })

	var gaps []finding.Gap
	for _, t := range mergeAlike(x, pairs) {
		gaps = append(gaps, targetGaps(ctx, x, t)...)
	}
	read := files.NewInputs()
	for _, p := range all {
		if p.head != nil {
			read.Merge(p.head.Inputs)
		}
	}
	outside := outsideApps(x.Change.Head, read)
	gaps = slices.Concat(gaps, clusterGaps(x, pairs), outsideGaps(x, outside, read), chartGaps(x, outside), folderGaps(x, undeployed))
	return gaps, s.build(ctx, slices.DeleteFunc(all, func(p pair) bool { return p.head == nil || !isCheap(p.head) }))
}

// isCheap reports whether building an app takes no new render.
func isCheap(a *graph.Node) bool { return a.Objects != nil || a.Unknown != "" || a.Error != "" }

func isOnlyExample(name string) bool {
	return examplePath.MatchString(name+"/") || testFolder.MatchString(name+"/")
}

func targetGaps(ctx context.Context, x *graph.Explorer, t *target) []finding.Gap {
	a := t.head
	var gaps []finding.Gap
	add := func(code, cause string, fix finding.Fix) {
		if x.Config.At(t.path).SilencesWarning(code) {
			return
		}
		if code == finding.Plugin.Code && fix.Entries == "" {
			fix = config.Suggest(finding.AcceptUnseen, config.Rule{Warnings: []string{code}, Path: config.Literal(t.path)})
		}
		gaps = append(gaps, finding.Gap{Subject: t.name, Cause: cause, Fix: fix})
	}
	if a.Root == graph.GuessedInstallation {
		gaps = append(gaps, finding.Gap{Subject: a.Path, Cause: "nothing installs this chart of apps, so its values are guessed", Fix: a.Confirm})
	}
	for _, source := range a.Sources {
		if source.Chart != nil && source.Chart.NeedsPlugin {
			add(finding.Plugin.Code, "a Helm plugin fetches some of its values", finding.Fix{})
		}
	}
	if !isCheap(a) {
		return gaps
	}
	out := x.Build(ctx, a)
	switch {
	case out.Err != nil && isOnlyExample(a.Path):
	case out.Err != nil:
		gaps = append(gaps, finding.Gap{Subject: t.name, Cause: "it does not build, and diffbot render says why"})
	case out.Plugin:
		add(finding.Plugin.Code, out.Unknown, a.Fix)
	case out.Unavailable:
		add(finding.Unavailable.Code, "a chart or another source could not be downloaded, and diffbot render says which", finding.Fix{})
	case out.Unknown != "" && (len(a.WantedClusters) == 0 || a.Fix.Entries != ""):
		add(finding.NotRendered.Code, out.Unknown, a.Fix)
	}
	if slices.ContainsFunc(out.Warnings, func(w finding.Warning) bool { return w.Code == finding.KSOPS.Code }) {
		add(finding.KSOPS.Code, "KSOPS decrypts Secrets whose names cannot be read", finding.Fix{})
	}
	if names := unknownVariables(a, out); len(names) > 0 {
		add(finding.EmptyVariables.Code, "the repository has no values for some of Flux's variables", variablesFix(a.Path, names))
	}
	return gaps
}

// unknownVariables returns those that the configuration could give. It leaves out the ones that are known to be secret.
func unknownVariables(a *graph.Node, out graph.Output) []string {
	if len(a.Sources) != 1 || a.Sources[0].Substitution == nil || a.RendersChart() {
		return nil
	}
	names := sets.New(out.Undefined...)
	for _, m := range out.Manifests {
		names.Insert(m.Variables...)
	}
	return sets.List(names.Delete(a.Sources[0].Substitution.Unknown...))
}

// clusterGaps gives all sets one fix, so that they share the clusters.
func clusterGaps(x *graph.Explorer, pairs []pair) []finding.Gap {
	var apps []*graph.Node
	for _, p := range pairs {
		if len(p.head.WantedClusters) > 0 && !x.Config.At("").SilencesWarning(p.head.Hint.Code) {
			apps = append(apps, p.head)
		}
	}
	fix := clustersFix(x.Config, apps)
	var gaps []finding.Gap
	for _, a := range apps {
		gaps = append(gaps, finding.Gap{Subject: a.Deployer.ID().String(), Cause: "it deploys to clusters that are not known", Fix: fix})
	}
	return gaps
}

func outsideGaps(x *graph.Explorer, apps []outsideApp, read *files.Inputs) []finding.Gap {
	r := x.Change.Head
	unseen := slices.DeleteFunc(slices.Clone(r.Files()), func(name string) bool { return read.Files[name] || isExcluded(x, name) })
	var gaps []finding.Gap
	for _, app := range apps {
		missed := slices.DeleteFunc(slices.Clone(unseen), func(name string) bool { return !app.hides(r, read, name) })
		if w := app.warning(missed); len(missed) > 0 && !x.Config.At("").SilencesWarning(w.Code) {
			gaps = append(gaps, finding.Gap{Subject: app.name, Cause: "diffbot does not follow the tool that deploys it", Fix: w.Fix})
		}
	}
	return gaps
}

// chartGaps covers the charts that nothing is known to install.
func chartGaps(x *graph.Explorer, outside []outsideApp) []finding.Gap {
	r := x.Change.Head
	var gaps []finding.Gap
	releases := slices.DeleteFunc(graph.GuessedReleases(x, r.Charts()), func(a *graph.Node) bool { return !a.Revision.IsHead() })
	guessed := map[string][]string{}
	for _, a := range releases {
		if name := graph.GuessedValues(a); name != "" {
			guessed[a.Path] = append(guessed[a.Path], name)
		}
	}
	for _, a := range slices.CompactFunc(releases, func(a, b *graph.Node) bool { return a.Path == b.Path }) {
		installs := func(app outsideApp) bool { return app.release != nil && app.release.Chart == a.Path }
		if isOnlyExample(a.Path) || isExcluded(x, a.Path) || slices.ContainsFunc(outside, installs) {
			continue
		}
		values := slices.DeleteFunc(slices.Clone(files.Below(r.FS, a.Path)), func(name string) bool {
			return path.Dir(name) != a.Path || !isSpareValues(r, name)
		})
		cause := "nothing known installs this chart, so it is rendered with its default values"
		if len(guessed[a.Path]) > 0 {
			cause, values = "nothing known installs this chart, so its values files are a guess", guessed[a.Path]
		}
		gaps = append(gaps, finding.Gap{Subject: a.Path, Cause: cause, Fix: chartFix(a.Path, values...)})
	}
	return gaps
}

func folderGaps(x *graph.Explorer, undeployed map[string]bool) []finding.Gap {
	var gaps []finding.Gap
	for _, dir := range sets.List(sets.KeySet(undeployed)) {
		isSilenced := isExcluded(x, dir) || x.Config.At("").SilencesWarning(finding.FolderNotDeployed.Code)
		if undeployed[dir] && !isSilenced && !isOnlyExample(dir) {
			gaps = append(gaps, finding.Gap{Subject: dir, Cause: "no deployer names these folders, so they are not checked", Fix: foldersFix([]string{dir})})
		}
	}
	return gaps
}
