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

// notes are those that no risk tells.
func notes(changes []placed) []Text {
	told := func(n noted) bool {
		return isAlert(n.change, n.note) || n.change.atRisk() && !isOwnRisk(n.change, n.note)
	}
	return noteLines(slices.DeleteFunc(append(withRank(changes, finding.RankUnseen), withRank(changes, finding.RankNote)...), told))
}

func caveats(changes []placed) (title Text, lines []Text) {
	var parts []Text
	for _, row := range finding.Notes {
		if row.Rank != finding.RankCaveat {
			continue
		}
		if found := findNotes(changes, func(_ placed, n diff.Note) bool { return rowOf(n) == row }); len(found) > 0 {
			parts = append(parts, say(Quantity(len(placesOf(changesOf(found))), "object")+" "+row.Count))
			lines = append(lines, noteLines(found)...)
		}
	}
	return join(parts, ", "), lines
}

// noteLines says each distinct note once. Many names come after the note, which they would bury.
func noteLines(notes []noted) []Text {
	const mostBefore = 3
	var lines []Text
	for _, same := range groupBy(notes, func(n noted) diff.Note { return n.note }) {
		places := placesOf(changesOf(same))
		objects := names(places.objects(), namesInNote)
		where := say("in %s: %s", someTargets(places.targets()), sayOfEach(same[0].note, len(places.objects()) > 1))
		line := say("%s %s", objects, where)
		if len(places.objects()) > mostBefore {
			line = say("%s %s They are %s.", places.subject(), where, objects)
		}
		lines = append(lines, line)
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

// reruns counts the hooks that start pods, and names the other objects whose recreate is no risk.
func reruns(changes []placed) []Text {
	var hooks, others []placed
	for _, c := range changes {
		isHook := c.hasNote(finding.Hook.Code)
		switch runs := c.Kind == "Job" || c.Kind == "Pod" || c.Kind == "Workflow"; {
		case isHook && runs && (c.Action == diff.Create || c.Action == diff.Update || c.Action == diff.Recreate):
			hooks = append(hooks, c)
		case !isHook && c.Action == diff.Recreate && !c.atRisk():
			others = append(others, c)
		}
	}
	var lines []Text
	if places := placesOf(hooks); len(places.objects()) == 1 {
		lines = append(lines, say("Runs %s as a hook.", places.subject()))
	} else if len(places) > 0 {
		lines = append(lines, say("Runs %s as hooks.", places.subject()))
	}
	if len(others) > 0 {
		lines = append(lines, say("Deletes and creates again: %s.", names(placesOf(others).objects(), namesInNote)))
	}
	return lines
}

func rowOf(n diff.Note) finding.Row { return finding.Find(finding.Notes, n.Code, n.Variant) }

// isOwnRisk reports whether a note is a risk by itself, even on an unchanged object. The risk of a delete or a recreate
// already tells what goes with the object, and whether it can be done.
func isOwnRisk(c placed, n diff.Note) bool {
	switch n.Code {
	case finding.DataLoss.Code, finding.Reinstalls.Code, finding.NeedsForce.Code, finding.DeleteDenied.Code:
		if c.Action == diff.Delete || c.Action == diff.Recreate {
			return false
		}
	}
	return slices.Contains([]diff.Outcome{diff.OutcomeFails, diff.OutcomeRisky, diff.OutcomeUnchecked}, n.Outcome())
}

// isAlert leaves a major upgrade that meets no stored data to a line among the notes.
func isAlert(c placed, n diff.Note) bool { return isOwnRisk(c, n) && rowOf(n) != finding.MajorUpgrade }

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

// noteRisks gives one risk for each cause, however many objects it holds for.
func noteRisks(changes []placed) []Risk {
	var risks []Risk
	alerts := findNotes(changes, func(c placed, n diff.Note) bool { return isAlert(c, n) && !isPrivilege(c, n) })
	for _, same := range groupBy(alerts, func(n noted) diff.Note { return brief(n.note) }) {
		note, affected := brief(same[0].note), changesOf(same)
		row, places := rowOf(note), placesOf(affected)
		risk := Risk{
			Severity: severityOf(note.Outcome()), Outcome: note.Outcome(), Lead: say(cmp.Or(row.Lead, "%s"), places.total()),
			Rest:    say(" in %s: %s", someTargets(places.targets()), sayOfEach(note, len(places.objects()) > 1)),
			Sources: sources(affected), rank: row.Rank, places: places,
		}
		if note.Code == finding.DataLoss.Code {
			risk.Severity = LosesData
			// The deployer has deleted a rejected object by the time that it is refused.
			risk.destroys = slices.ContainsFunc(affected, func(c placed) bool { return c.Action == diff.Rejected })
			if risk.destroys {
				risk.Lead = say("Data loss: %s", places.total())
			}
			// A namespace may hold no data, so a database or a claim comes before it.
			if places[0].kind == "Namespace" {
				risk.rank = finding.RankWarning
			}
		}
		risks = append(risks, risk)
	}
	return risks
}
