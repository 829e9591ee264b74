package summary

import (
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// Counts are the numbers of changed objects. A rename counts among the updates.
type Counts struct {
	Creates, Updates, Recreates, Deletes, Rejected int
}

// Count totals the changes of some targets.
func Count(targets ...diff.Target) Counts {
	var counts Counts
	for _, target := range targets {
		for _, change := range target.Changes {
			switch change.Action {
			case diff.Create:
				counts.Creates++
			case diff.Update, diff.Rename:
				counts.Updates++
			case diff.Recreate:
				counts.Recreates++
			case diff.Delete:
				counts.Deletes++
			case diff.Rejected:
				counts.Rejected++
			}
		}
	}
	return counts
}

// Tally spells out counts, the gravest first: "1 to recreate, 11 to update".
func Tally(counts Counts) string { return strings.Join(counts.phrases(), ", ") }

func (c Counts) phrases() []string {
	var phrases []string
	add := func(n int, words string) {
		if n > 0 {
			phrases = append(phrases, Number(n)+" "+words)
		}
	}
	add(c.Rejected, "rejected")
	add(c.Recreates, "to recreate")
	add(c.Deletes, "to delete")
	add(c.Creates, "to create")
	add(c.Updates, "to update")
	return phrases
}

// Failed reports whether the run, or one of its targets, ended in an error.
func Failed(report diff.Report) bool {
	return report.Error != "" || slices.ContainsFunc(report.Targets, func(t diff.Target) bool { return t.Error != "" })
}

// Changed is false only when the report proves that nothing changes but what ignore rules leave out. So a failure
// or a warning counts as changed, and so does what only a note or a remark tells of, such as an object's new owner.
func Changed(report diff.Report) bool {
	report = report.WithOutcomes()
	hasFinding := func(c diff.Change) bool {
		return slices.ContainsFunc(c.Notes, func(n diff.Note) bool { return n.Outcome() != diff.OutcomeNone })
	}
	tells := func(t diff.Target) bool {
		changesOtherwise := t.Outcome == diff.OutcomeChanges && t.Silenced == 0
		return changesOtherwise || len(t.Warnings) > 0 || slices.ContainsFunc(t.Changes, hasFinding)
	}
	hasActions := Count(report.Targets...) != Counts{}
	return hasActions || Failed(report) || len(report.Warnings) > 0 || slices.ContainsFunc(report.Targets, tells)
}
