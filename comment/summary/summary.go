// Package summary decides what a reader of a report is told, and in which order. The comment and
// the terminal only differ in how they draw it.
//
// [New] builds a [Summary]: a headline, the [Risk] list, totals by target, version changes, notes,
// and the diffs as a [Section] list, where each [Entry] shows a change once for every [Place] it
// occurs in. Sentences are a [Text], which keeps our own words apart from untrusted ones.
//
// For scripts, [Count] totals a report's changes, [Failed] and [Changed] say how it ended, and
// [ExitStatus] applies the user's [FailOn].
package summary

import (
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// A Summary is a report arranged for reading. Its fields are in the order in which they are shown.
type Summary struct {
	Headline string
	// OnlyVersions says so, if the change is nothing but new versions of images or charts.
	OnlyVersions string
	Risks        []Risk
	// Notes are those that a reviewer should not miss, on changes that are no risk.
	Notes []Text
	// Effects sum up each Helm release, and then the restarts, hooks and version labels of the whole change.
	Effects []Text
	// Targets are those with a change, a risk, a warning or an error.
	Targets        []Target
	Images, Charts Versions
	Remarks        []Text
	Sections       []Section
	// Caveats say what could not be checked. They are frequent, so CaveatTitle sums them up.
	CaveatTitle Text
	Caveats     []Text
	// Unlisted counts what is not shown at all: ignored changes and unchanged targets.
	Unlisted string
	Footer   []Text
}

// A Target is a row in the table of targets.
type Target struct {
	Name     string
	Clusters Text
	// AtRisk means that it has a risk that its counts do not show.
	Failed, AtRisk, Warned bool
	Counts
}

// New arranges a report. The same report always gives the same summary.
func New(report diff.Report) Summary {
	targets := labelTargets(report)
	changes := placeChanges(targets...)
	parts := splitAll(changes)
	warned := warnings(report.Warnings, targets)
	s := Summary{
		Headline: headline(report, changes, len(warned)),
		Risks:    slices.Concat(failures(report.Error, targets), risks(changes), warned),
		Notes:    notes(changes),
		Effects:  slices.Concat(releases(targets), restarts(changes), hooks(changes), versionStamps(parts)),
		Targets:  targetRows(targets),
		Images:   versions(changes, func(c placed) []diff.VersionChange { return c.Images }),
		Charts:   unrenderedCharts(targets, changes),
		Remarks:  remarks(report.Remarks, targets),
		Sections: sections(changes, parts),
		Footer:   footer(report, targets),
	}
	s.CaveatTitle, s.Caveats = caveats(changes)
	if len(s.Charts.Rows) > 0 {
		notRendered := say("Only a chart's version is compared: the chart was not rendered, so what it deploys is not shown.")
		s.Remarks = append([]Text{notRendered}, s.Remarks...)
	}
	if len(s.Risks) == 0 && len(s.Charts.Rows) == 0 && len(withRank(changes, finding.RankUnseen)) == 0 {
		s.OnlyVersions = onlyVersionsLine(targets, parts)
	}
	ignored := 0
	for _, target := range targets {
		ignored += target.Ignored
	}
	s.Unlisted = unlisted(ignored, len(targets)-len(s.Targets))
	return s
}

func targetRows(targets []labeled) []Target {
	var rows []Target
	for _, target := range targets {
		row := Target{
			Name: target.label.name, Clusters: identifiers(clustersOf(target.label), namesInNote), Counts: Count(target.Target),
			Failed: target.Error != "", AtRisk: slices.ContainsFunc(target.Changes, hasConsequence), Warned: len(target.Warnings) > 0,
		}
		if row.Failed || row.AtRisk || row.Warned || row.Counts != (Counts{}) {
			rows = append(rows, row)
		}
	}
	return rows
}

func headline(report diff.Report, changes []placed, warnings int) string {
	var parts []string
	if report.Error != "" {
		parts = append(parts, "the run failed")
	}
	failed := 0
	for _, target := range report.Targets {
		if target.Error != "" {
			failed++
		}
	}
	if failed > 0 {
		parts = append(parts, Quantity(failed, "target")+" failed")
	}
	parts = append(parts, Count(report.Targets...).phrases()...)
	parts = append(parts, consequenceCounts(changes)...)
	if warnings > 0 {
		parts = append(parts, Quantity(warnings, "warning"))
	}
	if len(parts) == 0 {
		return "no changes"
	}
	return strings.Join(parts, ", ")
}

func unlisted(ignored, unchangedTargets int) string {
	var sentences []string
	if ignored > 0 {
		sentences = append(sentences, Quantity(ignored, "change")+" ignored by rule.")
	}
	if unchangedTargets > 0 {
		sentences = append(sentences, Quantity(unchangedTargets, "target")+" unchanged.")
	}
	return strings.Join(sentences, " ")
}
