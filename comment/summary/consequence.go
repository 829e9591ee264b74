package summary

import (
	"regexp"
	"slices"

	"github.com/org/diffbot/diff"
)

// A consequence is a note that is a risk by itself, even on an object that is unchanged.
type consequence struct {
	code     string
	severity Severity
	// lead opens the risk's sentence, with %s for the objects.
	lead string
	// headline follows their number.
	headline string
}

var consequences = []consequence{
	{diff.NoteDataLoss, DataLoss, "Data loss: %s", "losing data"},
	{diff.NotePodsRefused, RefusedPods, "%s will fail to create pods", "with refused pods"},
	{diff.NoteBrokenReference, BrokenReference, "%s will have a broken reference", "with a broken reference"},
	{diff.NoteOwnedTwice, TwoOwners, "%s will be deployed twice", "deployed twice"},
	{diff.NoteReinstalls, Recreation, "%s will be reinstalled", "to reinstall"},
}

// isConsequence reports whether a note gets a risk of its own. The risk of a delete or a recreate
// already tells what goes with the object.
func isConsequence(action diff.Action, n diff.Note) bool {
	if (action == diff.Delete || action == diff.Recreate) && (n.Code == diff.NoteDataLoss || n.Code == diff.NoteReinstalls) {
		return false
	}
	return slices.ContainsFunc(consequences, func(c consequence) bool { return c.code == n.Code })
}

func hasConsequence(change diff.Change) bool {
	return slices.ContainsFunc(change.Notes, func(n diff.Note) bool { return isConsequence(change.Action, n) })
}

func (c consequence) find(changes []placed) []noted {
	return findNotes(changes, func(change placed, n diff.Note) bool { return n.Code == c.code && isConsequence(change.Action, n) })
}

var aside = regexp.MustCompile(` \([^()]*(?:\)|$)`)

// brief leaves the details out of a long refusal. Pod Security names each container for each rule, which
// hides the rules, and keeps apart workloads that break the same ones.
func brief(n diff.Note) diff.Note {
	const longest = 250
	if n.Code == diff.NotePodsRefused && len(n.Message) > longest {
		n.Message = aside.ReplaceAllString(n.Message, "")
	}
	return n
}

// consequenceRisks gives one risk for each cause, however many objects it holds for.
func consequenceRisks(changes []placed) []Risk {
	var risks []Risk
	for _, c := range consequences {
		for _, same := range groupBy(c.find(changes), func(n noted) diff.Note { return brief(n.note) }) {
			affected := changesOf(same)
			places := placesOf(affected)
			cause := sayOfEach(brief(same[0].note), len(places.objects()) > 1)
			risks = append(risks, Risk{
				Severity: c.severity, Lead: say(c.lead, places.total()), Rest: say(" in %s: %s", someTargets(places.targets()), cause),
				Sources: sources(affected), places: places,
			})
		}
	}
	return risks
}

// consequenceCounts are for the headline.
func consequenceCounts(changes []placed) []string {
	var phrases []string
	for _, c := range consequences {
		if n := len(placesOf(changesOf(c.find(changes)))); n > 0 {
			phrases = append(phrases, Number(n)+" "+c.headline)
		}
	}
	return phrases
}
