package summary

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// versionLabel matches the labels and annotations that a chart changes along with a version. A selector is none of them.
var versionLabel = regexp.MustCompile(`(^|\.)metadata\.(labels(\.chart|\["(helm\.sh/chart|app\.kubernetes\.io/version)"\])|` +
	`annotations(\.checksum[\w-]*|\["checksum/[^"]*"\]))$`)

func changesChartLabel(change diff.Change) bool {
	return slices.Contains(change.Fields, `metadata.labels["helm.sh/chart"]`)
}

// releases gives a line to each step that a chart's version takes.
func releases(targets []labeled) []Text {
	moved := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool { return t.Chart == nil || t.Chart.From == t.Chart.To })
	var lines []Text
	for _, same := range groupBy(moved, func(t labeled) diff.VersionChange { return *t.Chart }) {
		line := say("%s: %s.", someTargets(distinct(same, labelOf)), chartMove(*same[0].Chart))
		if !slices.ContainsFunc(same, mayChange) {
			line = say("%s What it deploys stays the same.", line)
		}
		lines = append(lines, line)
	}
	return lines
}

func mayChange(t labeled) bool {
	return t.Error != "" || len(t.Changes)+len(t.Warnings)+t.Ignored+t.Silenced > 0
}

func chartMove(chart diff.VersionChange) Text {
	v := newVersion(chart)
	name, from, to := identifier(v.Name), identifier(v.From), identifier(v.To)
	switch {
	case v.OldName != "":
		return say("chart %s %s becomes %s %s", identifier(v.OldName), from, name, to)
	case v.From == "":
		return say("chart %s %s is added", name, to)
	case v.To == "":
		return say("chart %s %s is removed", name, from)
	}
	return say("chart %s goes from %s to %s", name, from, to)
}

// rendered reports whether one of some releases shows what a new chart version in an object deploys.
func rendered(releases []labeled, change placed, chart diff.VersionChange) bool {
	deployer := diff.Deployer{Kind: change.Kind, Namespace: change.Namespace, Name: change.Name}
	same := func(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }
	return slices.ContainsFunc(releases, func(t labeled) bool {
		own := t.Deployer != nil && *t.Deployer == deployer
		return path.Base(t.Chart.Name) == path.Base(chart.Name) && (own || same(t.Chart.To, chart.To))
	})
}
