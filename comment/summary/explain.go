package summary

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// verb says what happens to an object at risk. A recreate that needs force does not happen by itself.
func verb(c placed) string {
	switch {
	case c.Action == diff.Rejected:
		return "will be rejected"
	case c.Action == diff.Delete:
		return "will be deleted"
	case c.hasNote(diff.NoteNeedsForce):
		return "would have to be deleted and created again"
	}
	return "will be deleted and created again"
}

// Every claim and volume has such a finalizer, so it tells a reviewer nothing.
var routineFinalizer = regexp.MustCompile(`: kubernetes\.io/pvc?-protection\.$`)

// aboutOne matches a note that would not agree with a subject in the plural.
var aboutOne = regexp.MustCompile(`^Its? |delete it\.$`)

// explain ends a risk's sentence with the server's reasons, and adds the notes.
func explain(c placed, several bool) Text {
	text := say(".")
	if len(c.Reasons) > 0 {
		text = say(": %s.", prose(strings.TrimSuffix(strings.Join(c.Reasons, "; "), ".")))
	}
	if c.hasNote(diff.NoteNeedsForce) && !c.fromRelease {
		pronoun := "it"
		if several {
			pronoun = "them"
		}
		text = say("%s The deployer is not set to recreate "+pronoun+", so the sync will fail.", text)
	}
	for _, n := range c.Notes {
		switch {
		case n.Code == diff.NoteSchemaUnchecked, n.Code == diff.NoteNeedsForce && !c.fromRelease:
		case n.Code == diff.NoteUnverified && c.Action == diff.Delete:
			// The delete is certain. That it could not be tried is among the caveats.
		case isConsequence(c.Action, n), slices.Contains(routineCodes, n.Code):
		case n.Code == diff.NoteFinalizers && routineFinalizer.MatchString(n.Message):
		default:
			text = append(text, say(" %s", sayOfEach(n, several))...)
		}
	}
	return text
}

func sayOfEach(n diff.Note, several bool) Text {
	if several && aboutOne.MatchString(n.Message) {
		return say("For each: %s", message(n))
	}
	return message(n)
}
