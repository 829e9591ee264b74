package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// A Severity is the class of a risk. Each has room of its own in a comment.
type Severity int

// The severities, in the order in which they are shown.
const (
	Fails Severity = iota
	LosesData
	Risky
	Unchecked
	Warning
)

// Label names a severity in a heading.
func (s Severity) Label() string {
	return [...]string{"Will fail", "Data at risk", "Needs a look", "Not checked", "Warnings"}[s]
}

// Grave is true of the risks that are hardly ever meant.
func (s Severity) Grave() bool { return s <= LosesData }

func severityOf(outcome diff.Outcome) Severity {
	switch outcome {
	case diff.OutcomeFails:
		return Fails
	case diff.OutcomeUnchecked:
		return Unchecked
	}
	return Risky
}

// A Risk is something that a reviewer must know before merging, for all the objects it holds for.
type Risk struct {
	Severity Severity
	Outcome  diff.Outcome
	// Lead is what happens, and Rest goes on to say where and why.
	Lead, Rest Text
	// Sources are where the head defines the objects, or has the error, as far as that is known.
	Sources []diff.Source

	// rank orders the risks of one severity.
	rank finding.Rank
	// mayPass means that it fails only in some clusters, and destroys that the objects with the data are sure to go.
	mayPass, destroys bool
	// advises means that its sentence says what to do.
	advises bool
	// places are the objects. A failure or a warning has targets instead.
	places  Places
	targets []label
}

// OfSeverity returns the risks that have a severity.
func OfSeverity(risks []Risk, severity Severity) []Risk {
	return slices.DeleteFunc(slices.Clone(risks), func(r Risk) bool { return r.Severity != severity })
}

// Size is the number of objects or targets that the risk stands for.
func (r Risk) Size() int { return max(1, len(r.places), len(r.targets)) }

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
	const mostRows = 6
	objects := r.places.objects()
	switch {
	case len(r.targets) > 2:
		return []Text{r.Names(limit)}
	case r.places.named():
		return nil
	case len(objects) == len(r.places) && len(r.places.rows()) > mostRows:
		// Each is in one target only, so its name is enough to find it.
		return []Text{names(objects, limit)}
	}
	return r.places.List(limit)
}

// Merge reduces risks to one for the objects and one for the targets of each severity, without the reasons.
func Merge(risks []Risk) []Risk {
	var merged []Risk
	for _, same := range groupBy(risks, func(r Risk) string { return fmt.Sprint(r.Severity, len(r.places) > 0) }) {
		all := Risk{Severity: same[0].Severity, Lead: say(same[0].Severity.Label())}
		for _, risk := range same {
			all.places = append(all.places, risk.places...)
			all.targets = append(all.targets, risk.targets...)
		}
		all.targets = distinct(all.targets, func(l label) label { return l })
		switch {
		case len(all.places) > 0:
			all.Rest = say(": %s in %s", all.places.total(), someTargets(all.places.targets()))
		case len(all.targets) > 0:
			all.Rest = say(": %s", someTargets(all.targets))
		default:
			all.Rest = say(": " + Number(len(same)))
		}
		merged = append(merged, all)
	}
	return merged
}

// allRisks puts what fails first, then data that is or may be lost, other risks, and what was not checked.
func allRisks(report diff.Report, targets []labeled, changes []placed) []Risk {
	guessed := distinct(slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool { return !guessesCluster(t) }), labelOf)
	risks := slices.Concat(failures(report.Error, targets), actionRisks(changes), noteRisks(changes), privilegeRisks(changes), warnings(report, targets))
	for i, risk := range risks {
		isSure := func(p Place) bool { return !slices.Contains(guessed, p.target) }
		risks[i].destroys = risk.destroys && slices.ContainsFunc(risk.places, isSure)
	}
	slices.SortStableFunc(risks, func(a, b Risk) int { return cmp.Or(cmp.Compare(a.Severity, b.Severity), cmp.Compare(a.rank, b.rank)) })
	return risks
}

// risky reports whether the action can be a risk.
func (c placed) risky() bool {
	return c.Action == diff.Rejected || c.Action == diff.Recreate || c.Action == diff.Delete
}

// atRisk leaves out a recreate or a delete that harms nothing, such as that of a hook.
func (c placed) atRisk() bool {
	return c.risky() && (c.Outcome == diff.OutcomeFails || c.Outcome == diff.OutcomeRisky)
}

// actionRisks gives one risk to the rejected, recreated or deleted objects that have the same reasons and notes.
func actionRisks(changes []placed) []Risk {
	var risks []Risk
	atRisk := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { return !c.atRisk() })
	for _, same := range groupBy(atRisk, func(c placed) string { return fmt.Sprint(c.Action, explain(c, false), actionRisk(c)) }) {
		first, places := same[0], placesOf(same)
		risk := actionRisk(first)
		risk.Lead = say("%s "+verb(first), places.total())
		if risk.destroys {
			risk.Lead = say("Data loss: %s", risk.Lead)
		}
		risk.Rest = say(" in %s%s", someTargets(places.targets()), explain(first, len(places.objects()) > 1))
		risk.Sources = sources(same)
		risk.places = places
		risks = append(risks, risk)
	}
	return risks
}

// actionRisk returns the class of an action's risk, with no words yet.
func actionRisk(c placed) Risk {
	if c.Action == diff.Rejected {
		return Risk{Severity: Fails, Outcome: diff.OutcomeFails, rank: finding.RankRejection, advises: c.hasNote(finding.FixableInPlace.Code)}
	}
	risk := Risk{Outcome: diff.OutcomeRisky, rank: finding.RankDeletion, advises: c.hasNote(finding.NeedsForce.Code)}
	if c.Action == diff.Recreate {
		risk.rank = finding.RankRecreation
	}
	for _, n := range c.Notes {
		if !isOwnRisk(c, n) && n.Outcome() == diff.OutcomeFails {
			risk.Outcome = diff.OutcomeFails
			risk.mayPass = rowOf(n).MayPass
		}
	}
	risk.Severity = severityOf(risk.Outcome)
	if c.hasNote(finding.DataLoss.Code) {
		risk.Severity = LosesData
		risk.destroys = !c.hasNote(finding.NeedsForce.Code) && !c.hasNote(finding.DeleteDenied.Code)
	}
	return risk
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
	case c.hasNote(finding.DeleteDenied.Code):
		return "cannot be deleted"
	case c.Action == diff.Delete:
		return "will be deleted"
	case actionRisk(c).mayPass:
		return "may have to be deleted and created again"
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
	// A delete is certain, and a failure that may pass says so itself.
	needsNoCaveat := c.Action == diff.Delete || actionRisk(c).mayPass
	var sentences []diff.Note
	for _, n := range c.Notes {
		isCaveat := n.Code == finding.SchemaUnchecked.Code || n.Code == finding.Unverified.Code && needsNoCaveat
		if !isCaveat && !isOwnRisk(c, n) && rowOf(n).Rank != finding.RankRoutine {
			sentences = append(sentences, n)
		}
	}
	for _, n := range sentences {
		text = say("%s %s", text, sayOfEach(n, several))
		// "For each" holds for the sentences after it too.
		several = several && !rowOf(n).AboutOne
	}
	return text
}

func sayOfEach(n diff.Note, several bool) Text {
	if several && rowOf(n).AboutOne {
		return say("For each: %s", message(n))
	}
	return message(n)
}
