package summary

import (
	"regexp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

func rowOf(n diff.Note) finding.Row { return finding.Find(finding.Notes, n.Code, n.Variant) }

// isConsequence reports whether a note is a risk by itself, even on an unchanged object. The risk of a delete or a recreate
// already tells what goes with the object.
func isConsequence(action diff.Action, n diff.Note) bool {
	if (action == diff.Delete || action == diff.Recreate) && (n.Code == finding.DataLoss.Code || n.Code == finding.Reinstalls.Code) {
		return false
	}
	return rowOf(n).Rank < finding.RankWarning
}

func hasConsequence(change diff.Change) bool {
	return slices.ContainsFunc(change.Notes, func(n diff.Note) bool { return isConsequence(change.Action, n) })
}

func consequences(changes []placed, row finding.Row) []noted {
	return findNotes(changes, func(change placed, n diff.Note) bool {
		return n.Code == row.Code && n.Variant == row.Variant && isConsequence(change.Action, n)
	})
}

var aside = regexp.MustCompile(` \([^()]*(?:\)|$)`)

// brief leaves the details out of a long refusal. Pod Security names each container for each rule, which
// hides the rules, and keeps apart workloads that break the same ones.
func brief(n diff.Note) diff.Note {
	const longest = 250
	if n.Code == finding.PodsRefused.Code && len(n.Message) > longest {
		n.Message = aside.ReplaceAllString(n.Message, "")
	}
	return n
}

// consequenceRisks gives one risk for each cause, however many objects it holds for.
func consequenceRisks(changes []placed) []Risk {
	var risks []Risk
	for _, row := range finding.Notes {
		for _, same := range groupBy(consequences(changes, row), func(n noted) diff.Note { return brief(n.note) }) {
			affected := changesOf(same)
			places := placesOf(affected)
			cause := sayOfEach(brief(same[0].note), len(places.objects()) > 1)
			risks = append(risks, Risk{
				Severity: row.Rank, Lead: say(row.Lead, places.total()), Rest: say(" in %s: %s", someTargets(places.targets()), cause),
				Sources: sources(affected), places: places,
			})
		}
	}
	return risks
}

// consequenceCounts are for the headline.
func consequenceCounts(changes []placed) []string {
	var phrases []string
	for _, row := range finding.Notes {
		if n := len(placesOf(changesOf(consequences(changes, row)))); n > 0 {
			phrases = append(phrases, Number(n)+" "+row.Count)
		}
	}
	return phrases
}
