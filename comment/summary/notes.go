package summary

import (
	"cmp"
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
