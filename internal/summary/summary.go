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
)

// A Summary is a report arranged for reading. Its fields are in the order in which they are shown.
type Summary struct {
	Headline string
	Risks    []Risk
	// Notes are those that a reviewer should not miss, on changes that are no risk.
	Notes []Text
	// Targets are those with a change, a warning or an error.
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
	Name           string
	Failed, Warned bool
	Counts
}

// New arranges a report. The same report always gives the same summary.
func New(report diff.Report) Summary {
	changes, warned := placeChanges(report), warnings(report)
	d := Summary{
		Headline: headline(report, len(warned)),
		Risks:    slices.Concat(failures(report), risks(changes), warned),
		Notes:    notes(changes),
		Images:   versions(changes, func(c placed) []diff.VersionChange { return c.Images }),
		Charts:   versions(changes, func(c placed) []diff.VersionChange { return c.Charts }),
		Remarks:  remarks(report),
		Sections: sections(changes),
		Footer:   footer(report),
	}
	d.CaveatTitle, d.Caveats = caveats(changes)
	if len(d.Charts.Rows) > 0 {
		d.Remarks = append([]Text{say("Only a chart's version is compared: the chart was not rendered, so what it deploys is not shown.")}, d.Remarks...)
	}
	ignored := 0
	for _, target := range report.Targets {
		ignored += target.Ignored
		if row := (Target{targetName(target), target.Error != "", len(target.Warnings) > 0, Count(target)}); row != (Target{Name: row.Name}) {
			d.Targets = append(d.Targets, row)
		}
	}
	d.Unlisted = unlisted(ignored, len(report.Targets)-len(d.Targets))
	return d
}

func headline(report diff.Report, warnings int) string {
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
	if counts := Tally(Count(report.Targets...)); counts != "" {
		parts = append(parts, counts)
	}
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
