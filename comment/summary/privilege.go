package summary

import (
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// privilegeRisks gives one risk to all objects that gain privilege, and one to those that are new, such as an operator's.
func privilegeRisks(changes []placed) []Risk {
	var risks []Risk
	isNew := func(n noted) bool { return n.change.Action == diff.Create }
	for _, same := range groupBy(findNotes(changes, isPrivilege), isNew) {
		affected := changesOf(same)
		row, places := rowOf(same[0].note), placesOf(affected)
		gains := distinct(same, func(n noted) string { return rowOf(n.note).Count })
		var phrases []Text
		for _, gain := range gains {
			phrases = append(phrases, say(gain))
		}
		who := "It gains"
		switch several := len(places.objects()) > 1; {
		case several && len(gains) > 1:
			who = "Between them, they gain"
		case several:
			who = "Each gains"
		}
		risks = append(risks, Risk{
			Severity: Risky, Outcome: row.Outcome, Lead: say(row.Lead, places.total()),
			Rest:    say(" in %s: "+who+" %s. Check that this is needed.", someTargets(places.targets()), enumerate(phrases)),
			Sources: sources(affected), rank: row.Rank, places: places,
		})
	}
	return risks
}

// isPrivilege leaves out a variant of another version of diffbot, which only its own message explains.
func isPrivilege(_ placed, n diff.Note) bool {
	return n.Code == finding.Privileged.Code && rowOf(n).Count != ""
}
