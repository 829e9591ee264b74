package summary

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff"
)

// namesInNote is how many objects a note names before it only counts them.
const namesInNote = 8

func message(n diff.Note) Text { return prose(cmp.Or(n.Message, n.Code)) }

func isCaveat(n diff.Note) bool {
	return n.Code == diff.NoteUnverified || n.Code == diff.NoteSchemaUnchecked
}

// isUnseen is true of a note about an edit that no diff shows.
func isUnseen(n diff.Note) bool { return n.Code == diff.NoteStaysLive || n.Code == diff.NoteEncrypted }

// HasUnseenEdit reports whether a manifest was edited in a way that only a note tells of.
func HasUnseenEdit(report diff.Report) bool {
	return slices.ContainsFunc(placeChanges(report), func(c placed) bool { return slices.ContainsFunc(c.Notes, isUnseen) })
}

// notes leaves out the notes of risks, which tell their own.
func notes(changes []placed) []Text {
	safe := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { _, risky := c.severity(); return risky })
	unseen, _ := noteLines(safe, isUnseen)
	others, _ := noteLines(safe, func(n diff.Note) bool { return !isUnseen(n) && !isCaveat(n) && n.Code != diff.NoteDrift })
	return append(unseen, others...)
}

func caveats(changes []placed) (title Text, lines []Text) {
	unverified, partly := noteLines(changes, func(n diff.Note) bool { return n.Code == diff.NoteUnverified })
	unchecked, schemaless := noteLines(changes, func(n diff.Note) bool { return n.Code == diff.NoteSchemaUnchecked })
	var parts []Text
	if partly > 0 {
		parts = append(parts, say(Quantity(partly, "object")+" partly unverified"))
	}
	if schemaless > 0 {
		parts = append(parts, say(Quantity(schemaless, "object")+" not checked against a schema"))
	}
	return join(parts, ", "), append(unverified, unchecked...)
}

// noteLines returns a line for each distinct note that is wanted, and how many objects have one.
func noteLines(changes []placed, wanted func(diff.Note) bool) (lines []Text, objects int) {
	type noted struct {
		note  diff.Note
		place Place
	}
	var all []noted
	for _, change := range changes {
		for _, n := range change.Notes {
			if wanted(n) {
				all = append(all, noted{n, change.place})
			}
		}
	}
	placeOf := func(n noted) Place { return n.place }
	for _, same := range groupBy(all, func(n noted) diff.Note { return n.note }) {
		places := Places(distinct(same, placeOf))
		lines = append(lines, say("%s in %s: %s", names(places.objects(), namesInNote), someTargets(places.targets()), message(same[0].note)))
	}
	return lines, len(distinct(all, placeOf))
}
