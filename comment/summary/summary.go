// Package summary decides what a reader of a report is told, and in which order. The comment and
// the terminal only differ in how they draw it.
//
// [New] builds a [Summary]: a headline with the answer, the [Risk] list, advice, totals by target, version changes, notes,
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
	Outcome diff.Outcome
	// Headline is the answer, in our own words only.
	Headline string
	// OnlyVersions says what "Routine" means.
	OnlyVersions string
	Risks        []Risk
	// Advice says what a failure blocks, and what to do.
	Advice []Text
	// Notes are those that a reviewer should not miss, on changes that are no risk.
	Notes []Text
	// Effects are the new chart versions, the restarts and the hooks.
	Effects []Text
	// Totals counts the changes that matter, and Targets splits that up if they are in several.
	Totals         Text
	Targets        []Target
	Images, Charts Versions
	Remarks        []Text
	Sections       []Section
	// Caveats say what could not be checked. They are frequent, so CaveatTitle sums them up.
	CaveatTitle Text
	Caveats     []Text
	// Unlisted counts what Totals does not: routine and ignored changes, and unchanged targets.
	Unlisted string
	Footer   []Text
}

// A Target is a row in the table of targets.
type Target struct {
	Name Text
	Counts
}

// New arranges a report. The same report always gives the same summary.
func New(report diff.Report) Summary {
	report = report.WithOutcomes()
	targets := labelTargets(report)
	changes := placeChanges(targets...)
	s := Summary{
		Outcome:  report.Outcome,
		Risks:    allRisks(report, targets, changes),
		Notes:    notes(changes),
		Effects:  slices.Concat(releases(targets), restarts(changes), reruns(changes)),
		Images:   versions(changes, func(c placed) []diff.VersionChange { return c.Images }),
		Charts:   unrenderedCharts(targets, changes),
		Remarks:  remarks(report.Remarks, targets),
		Sections: sections(changes, splitAll(changes)),
		Unlisted: unlisted(report, changes),
		Footer:   footer(report, targets),
	}
	rows, counts := targetRows(withoutNoise(targets))
	s.Headline = headline(report, s.Risks, counts)
	s.Advice = advice(s.Risks, targets)
	s.CaveatTitle, s.Caveats = caveats(changes)
	// The headline of other changes holds the counts already.
	inHeadline := report.Outcome == diff.OutcomeChanges
	hasBumps := slices.ContainsFunc(changes, func(c placed) bool { return c.Outcome == diff.OutcomeRoutine })
	if inHeadline && hasBumps && len(rows) > 0 {
		s.Headline += ", besides new versions"
	}
	switch {
	case len(rows) == 1 && inHeadline && !hasBumps:
		s.Totals = say("All in %s.", rows[0].Name)
	case len(rows) == 1:
		s.Totals = say("In %s: "+Tally(counts)+".", rows[0].Name)
	case len(rows) > 1 && !inHeadline:
		s.Totals = say("In all: " + Tally(counts) + ".")
	}
	if len(rows) > 1 {
		s.Targets = rows
	}
	if report.Outcome == diff.OutcomeRoutine {
		s.OnlyVersions = "Only versions change."
	}
	// Where a risk tells what was not checked, it has said why.
	if len(s.Charts.Rows) > 0 && len(OfSeverity(s.Risks, Unchecked))+len(OfSeverity(s.Risks, Fails)) == 0 {
		notRendered := say("Only a chart's version is compared: the chart was not rendered, so what it deploys is not shown.")
		s.Remarks = append([]Text{notRendered}, s.Remarks...)
	}
	return s
}

func targetRows(targets []labeled) (rows []Target, total Counts) {
	var all []diff.Target
	for _, target := range targets {
		all = append(all, target.Target)
		if counts := Count(target.Target); counts != (Counts{}) {
			rows = append(rows, Target{someTargets([]label{target.label}), counts})
		}
	}
	return rows, Count(all...)
}

func unlisted(report diff.Report, changes []placed) string {
	var routine, ignored, unchanged int
	silenced := report.Silenced
	for _, target := range report.Targets {
		ignored += target.Ignored
		if target.Ignored == 0 {
			silenced += target.Silenced
		}
		if target.Outcome == diff.OutcomeNone && Count(target) == (Counts{}) {
			unchanged++
		}
	}
	for _, change := range changes {
		if change.Outcome == diff.OutcomeRoutine && report.Outcome != diff.OutcomeRoutine {
			routine++
		}
	}
	var sentences []string
	add := func(n int, noun, words string) {
		if n > 0 {
			sentences = append(sentences, Quantity(n, noun)+words)
		}
	}
	add(routine, "object", " with only new versions, or what follows from them.")
	add(ignored, "change", " ignored by rule.")
	add(silenced, "finding", " ignored by rule.")
	add(unchanged, "target", " unchanged.")
	return strings.Join(sentences, " ")
}
