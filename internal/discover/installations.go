package discover

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/discover/files"
	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
)

func (p pair) isGuessed() bool { return p.app().Guess != "" }

// hasOnlyDefaults reports whether an app is a chart that nothing installs, and for which no values were found.
func hasOnlyDefaults(a *graph.Node) bool {
	return isGuessedChart(a) && len(a.Sources[0].Chart.Values) == 0
}

func isGuessedChart(a *graph.Node) bool {
	return a.Root == graph.GuessedRelease || a.Root == graph.GuessedInstallation
}

// chartsWithUnknownApps returns the charts with a guessed installation that does not render, or that gives no app.
func chartsWithUnknownApps(x *graph.Explorer, pairs []pair) []string {
	dirs := sets.New[string]()
	for _, p := range pairs {
		a := p.head
		if a == nil || a.Root != graph.GuessedInstallation {
			continue
		}
		// An app that the chart's own Application deploys too has that one as its parent.
		hasApps := slices.ContainsFunc(x.Head.Nodes, func(child *graph.Node) bool {
			isTakenOver := child.Deployer != nil && child.Host == a.Location() && a.Objects.Find(child.Deployer.ID()) != nil
			return (child.Parent == a || isTakenOver) && child.Error == ""
		})
		if !hasApps || a.Objects.Borrowed {
			dirs.Insert(a.Path)
		}
	}
	return sets.List(dirs)
}

// unknownReaders warns of each such chart that names a folder which holds one of some changed files.
func unknownReaders(x *graph.Explorer, pairs []pair, changed []string) []finding.Warning {
	head := x.Change.Head
	var warnings []finding.Warning
	for _, dir := range chartsWithUnknownApps(x, pairs) {
		var text []byte
		for _, name := range files.Below(head.FS, dir) {
			text = append(text, head.Summary(name).Text...)
		}
		read := slices.DeleteFunc(slices.Clone(changed), func(name string) bool {
			return !files.HasWord(text, topFolder(name))
		})
		if len(read) > 0 {
			warnings = append(warnings, finding.ReadByChartOfApps.Warn(dir, plain.List(read)).With(chartFix(dir)))
		}
	}
	return warnings
}
