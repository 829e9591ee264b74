package summary

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff"
)

// namesInNote is how many objects a note names before it only counts them.
const namesInNote = 8

// Notes by where they are shown. One that is in no list is told with its object's risk, or else among the notes.
var (
	// unseenCodes are about an edit that no diff shows.
	unseenCodes = []string{diff.NoteStaysLive, diff.NoteEncrypted, diff.NoteUnusedValue, diff.NoteStaleConfig, diff.NoteStrandsResources}
	caveatCodes = []string{diff.NoteUnverified, diff.NoteSchemaUnchecked}
	// routineCodes take one line for the whole change.
	routineCodes = []string{diff.NoteRestarts, diff.NoteHook}
)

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

func withCode(changes []placed, codes ...string) []noted {
	return findNotes(changes, func(_ placed, n diff.Note) bool { return slices.Contains(codes, n.Code) })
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
	elsewhere := slices.Concat(unseenCodes, caveatCodes, routineCodes, []string{diff.NoteDrift})
	others := findNotes(safe, func(c placed, n diff.Note) bool {
		return !slices.Contains(elsewhere, n.Code) && !isConsequence(c.Action, n)
	})
	return noteLines(append(withCode(safe, unseenCodes...), others...))
}

func caveats(changes []placed) (title Text, lines []Text) {
	unverified := withCode(changes, diff.NoteUnverified)
	unchecked := withCode(changes, diff.NoteSchemaUnchecked)
	var parts []Text
	if n := len(placesOf(changesOf(unverified))); n > 0 {
		parts = append(parts, say(Quantity(n, "object")+" partly unverified"))
	}
	if n := len(placesOf(changesOf(unchecked))); n > 0 {
		parts = append(parts, say(Quantity(n, "object")+" not checked against a schema"))
	}
	return join(parts, ", "), noteLines(append(unverified, unchecked...))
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
		return n.Code == diff.NoteRestarts && !c.hasNote(diff.NoteNeedsForce)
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
	objects := placesOf(changesOf(withCode(changes, diff.NoteHook))).objects()
	switch len(objects) {
	case 0:
		return nil
	case 1:
		return []Text{say("%s is a hook, which is created anew each time that it runs.", names(objects, 1))}
	}
	return []Text{say("These are hooks, which are created anew each time that they run: %s.", names(objects, namesInNote))}
}
