package summary

import (
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// verb says what happens to an object at risk. A recreate that needs force does not happen by itself.
func verb(c placed) string {
	switch {
	case c.Action == diff.Rejected:
		return "will be rejected"
	case c.Action == diff.Delete:
		return "will be deleted"
	case c.hasNote(finding.NeedsForce.Code):
		return "would have to be deleted and created again"
	}
	return "will be deleted and created again"
}

// explain ends a risk's sentence with the server's reasons, and adds the notes.
func explain(c placed, several bool) Text {
	text := say(".")
	if len(c.Reasons) > 0 {
		text = say(": %s.", prose(strings.TrimSuffix(strings.Join(c.Reasons, "; "), ".")))
	}
	if c.hasNote(finding.NeedsForce.Code) && !c.fromRelease {
		pronoun := "it"
		if several {
			pronoun = "them"
		}
		text = say("%s The deployer is not set to recreate "+pronoun+", so the sync will fail.", text)
	}
	for _, n := range c.Notes {
		switch {
		case n.Code == finding.SchemaUnchecked.Code, n.Code == finding.NeedsForce.Code && !c.fromRelease:
		case n.Code == finding.Unverified.Code && c.Action == diff.Delete:
			// The delete is certain. That it could not be tried is among the caveats.
		case isConsequence(c.Action, n), rowOf(n).Rank == finding.RankRoutine:
		default:
			text = append(text, say(" %s", sayOfEach(n, several))...)
		}
	}
	return text
}

func sayOfEach(n diff.Note, several bool) Text {
	if several && rowOf(n).AboutOne {
		return say("For each: %s", message(n))
	}
	return message(n)
}
