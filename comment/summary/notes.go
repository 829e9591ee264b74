package summary

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// namesInNote is how many objects a note names before it only counts them.
const namesInNote = 8

// noted is a note with the change that it is on.
type noted struct {
	note   diff.Note
	change placed
}

func message(n diff.Note) Text { return prose(cmp.Or(n.Message, n.Code)) }

func findNotes(changes []placed, wanted func(placed, diff.Note) bool) []noted {
	var all []noted
	for _, change := range changes {
		for _, n := range change.Notes {
			if wanted(change, n) {
				all = append(all, noted{n, change})
			}
		}
	}
	return all
}

func withCode(changes []placed, code string) []noted {
	return findNotes(changes, func(_ placed, n diff.Note) bool { return n.Code == code })
}

func withRank(changes []placed, rank finding.Rank) []noted {
	return findNotes(changes, func(_ placed, n diff.Note) bool { return rowOf(n).Rank == rank })
}

func changesOf(notes []noted) []placed {
	changes := make([]placed, len(notes))
	for i, n := range notes {
		changes[i] = n.change
	}
	return changes
}

// notes leaves out the notes of risks, which tell their own.
func notes(changes []placed) []Text {
	safe := slices.DeleteFunc(slices.Clone(changes), placed.risky)
	return noteLines(append(withRank(safe, finding.RankUnseen), withRank(safe, finding.RankNote)...))
}

func caveats(changes []placed) (title Text, lines []Text) {
	var parts []Text
	for _, row := range finding.Notes {
		if row.Rank != finding.RankCaveat {
			continue
		}
		if found := withCode(changes, row.Code); len(found) > 0 {
			parts = append(parts, say(Quantity(len(placesOf(changesOf(found))), "object")+" "+row.Count))
			lines = append(lines, noteLines(found)...)
		}
	}
	return join(parts, ", "), lines
}

// noteLines says each distinct note once.
func noteLines(notes []noted) []Text {
	var lines []Text
	for _, same := range groupBy(notes, func(n noted) diff.Note { return n.note }) {
		places := placesOf(changesOf(same))
		objects := names(places.objects(), namesInNote)
		lines = append(lines, say("%s in %s: %s", objects, someTargets(places.targets()), sayOfEach(same[0].note, len(places.objects()) > 1)))
	}
	return lines
}

// restarts is one line, or none: "Restarts 3 Deployments and 1 StatefulSet", and their names.
func restarts(changes []placed) []Text {
	// A recreate that the deployer will not perform leaves the pods as they are.
	applied := findNotes(changes, func(c placed, n diff.Note) bool {
		return n.Code == finding.Restarts.Code && !c.hasNote(finding.NeedsForce.Code)
	})
	places := placesOf(changesOf(applied))
	if len(places) == 0 {
		return nil
	}
	var counts []Text
	var all []string
	for _, same := range groupBy(places, func(p Place) string { return p.kind }) {
		counts = append(counts, countKind(len(same), same[0].kind))
		all = append(all, distinct(same, func(p Place) string { return p.name })...)
	}
	return []Text{say("Restarts %s: %s.", enumerate(counts), identifiers(all, namesInNote))}
}

// hooks is one line, or none.
func hooks(changes []placed) []Text {
	objects := placesOf(changesOf(withCode(changes, finding.Hook.Code))).objects()
	switch len(objects) {
	case 0:
		return nil
	case 1:
		return []Text{say("%s is a hook, which is created anew each time that it runs.", names(objects, 1))}
	}
	return []Text{say("These are hooks, which are created anew each time that they run: %s.", names(objects, namesInNote))}
}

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
