package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// A Risk is something that a reviewer must know before merging, for all the objects it holds for.
type Risk struct {
	Severity finding.Rank
	// Lead is what happens, and Rest goes on to say where and why.
	Lead, Rest Text
	// Sources are where the head defines the objects, or has the error, as far as that is known.
	Sources []diff.Source

	// places are the objects. A failure or a warning has targets instead.
	places  Places
	targets []label
}

// Size is the number of objects, failures or warnings that the risk stands for, as the headline counts them.
func (r Risk) Size() int {
	if r.Severity == finding.RankWarning {
		return 1
	}
	return max(1, len(r.places), len(r.targets))
}

// Names lists up to limit of the objects or targets that the sentence only counts.
func (r Risk) Names(limit int) Text {
	if len(r.targets) > 2 {
		return listTargets(r.targets, limit)
	}
	objects, targets := r.places.objects(), r.places.targets()
	switch {
	case len(objects) > 1 && len(targets) > 1 && len(r.places) == len(objects)*len(targets):
		return say("In each: %s", names(objects, limit))
	case len(objects) > 1:
		return names(objects, limit)
	case len(targets) > 2:
		return listTargets(targets, limit)
	}
	return nil
}

// Complete reports whether the risk, with Names(limit), names every object, or every target if it has no objects.
func (r Risk) Complete(limit int) bool {
	return len(r.targets) <= limit && len(r.places.objects()) <= limit
}

// List says where the risk is, if its sentence does not.
func (r Risk) List(limit int) []Text {
	switch {
	case len(r.targets) > 2:
		return []Text{r.Names(limit)}
	case r.places.named():
		return nil
	}
	return r.places.List(limit)
}

// Merge reduces risks to one for each severity, without the reasons.
func Merge(risks []Risk) []Risk {
	var merged []Risk
	for _, same := range groupBy(risks, func(r Risk) finding.Rank { return r.Severity }) {
		all := Risk{Severity: same[0].Severity, Lead: say(same[0].Severity.Label())}
		for _, risk := range same {
			all.places = append(all.places, risk.places...)
			all.targets = append(all.targets, risk.targets...)
		}
		all.targets = distinct(all.targets, func(l label) label { return l })
		switch {
		case all.Severity == finding.RankWarning:
			all.Rest = say(": " + Number(len(same)))
		case len(all.targets) > 0:
			all.Rest = say(": %s", someTargets(all.targets))
		case len(all.places) > 0:
			all.Rest = say(": %s in %s", all.places.total(), someTargets(all.places.targets()))
		}
		merged = append(merged, all)
	}
	return merged
}

func failures(ofRun string, targets []labeled) []Risk {
	var risks []Risk
	if ofRun != "" {
		risks = append(risks, Risk{Lead: say("The run failed, so the effect of this change is unknown"), Rest: say(": %s", prose(ofRun))})
	}
	failed := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool { return t.Error == "" })
	for _, same := range groupBy(failed, func(t labeled) string { return fmt.Sprint(t.ErrorSource != nil, t.Error) }) {
		risk := Risk{Rest: say(": %s", prose(same[0].Error)), targets: distinct(same, labelOf)}
		lead := "%s could not be fully checked"
		if same[0].ErrorSource != nil {
			lead = "%s does not build"
			if len(distinct(risk.targets, func(l label) string { return l.name })) > 1 {
				lead = "%s do not build"
			}
			risk.Sources = withFile(distinct(same, func(t labeled) diff.Source { return *t.ErrorSource }))
		}
		risk.Lead = say(lead, someTargets(risk.targets))
		risks = append(risks, risk)
	}
	return risks
}

// risky reports whether the action is a risk, whatever the notes say.
func (c placed) risky() bool {
	return c.Action == diff.Rejected || c.Action == diff.Recreate || c.Action == diff.Delete
}

// severity is that of a risky action.
func (c placed) severity() finding.Rank {
	switch {
	case c.Action == diff.Rejected:
		return finding.RankRejection
	case c.hasNote(finding.DataLoss.Code):
		return finding.RankDataLoss
	case c.Action == diff.Recreate:
		return finding.RankRecreation
	}
	return finding.RankDeletion
}

func risks(changes []placed) []Risk {
	risky := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { return !c.risky() })
	risks := consequenceRisks(changes)
	for _, same := range groupBy(risky, func(c placed) string { return fmt.Sprint(c.Action, c.severity(), explain(c, false)) }) {
		first, places := same[0], placesOf(same)
		lead := say("%s "+verb(first), places.total())
		if first.severity() == finding.RankDataLoss {
			lead = say("Data loss: %s", lead)
		}
		rest := say(" in %s%s", someTargets(places.targets()), explain(first, len(places.objects()) > 1))
		risks = append(risks, Risk{Severity: first.severity(), Lead: lead, Rest: rest, Sources: sources(same), places: places})
	}
	slices.SortStableFunc(risks, func(a, b Risk) int { return cmp.Compare(a.Severity, b.Severity) })
	return risks
}

// sources leaves out deleted objects, which have no place in the head.
func sources(changes []placed) []diff.Source {
	known := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { return c.Source == nil || c.Action == diff.Delete })
	return withFile(distinct(known, func(c placed) diff.Source { return *c.Source }))
}

func withFile(sources []diff.Source) []diff.Source {
	return slices.DeleteFunc(sources, func(s diff.Source) bool { return s.File == "" })
}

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
