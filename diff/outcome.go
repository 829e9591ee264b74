package diff

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/internal/finding"
)

// An Outcome is what a change means for a merge. docs/outcomes.md explains each.
type Outcome = finding.Outcome

// The outcomes, gravest first.
const (
	OutcomeFails     = finding.Fails
	OutcomeRisky     = finding.Risky
	OutcomeUnchecked = finding.Unchecked
	OutcomeChanges   = finding.Changes
	OutcomeRoutine   = finding.Routine
	OutcomeNone      = finding.None
)

// Outcomes lists the outcomes, gravest first.
var Outcomes = []Outcome{OutcomeFails, OutcomeRisky, OutcomeUnchecked, OutcomeChanges, OutcomeRoutine, OutcomeNone}

// Gravest returns the gravest of some outcomes, or [OutcomeNone] if there are none.
func Gravest(outcomes ...Outcome) Outcome {
	for _, outcome := range Outcomes {
		if slices.Contains(outcomes, outcome) {
			return outcome
		}
	}
	return OutcomeNone
}

// WithOutcomes returns the report with the outcome of each change, each target and the whole. It only ever raises one
// that is set, so call it again after adding an error or a warning. Only an object's values prove that its change
// is routine, so a change that has no outcome yet is never taken for that.
func (r Report) WithOutcomes() Report {
	outcomes := append(WarningOutcomes(r.Warnings, r.WarningCodes), known(r.Outcome))
	// That the run failed says nothing about the sync.
	if r.Error != "" {
		outcomes = append(outcomes, OutcomeUnchecked)
	}
	if r.Silenced > 0 {
		outcomes = append(outcomes, OutcomeChanges)
	}
	r.Targets = slices.Clone(r.Targets)
	for i, target := range r.Targets {
		r.Targets[i] = target.withOutcomes()
		outcomes = append(outcomes, r.Targets[i].Outcome)
	}
	r.Outcome = Gravest(outcomes...)
	return r
}

func (t Target) withOutcomes() Target {
	switch {
	case t.Error == "":
	case t.ErrorSource != nil:
		t.ErrorOutcome = cmp.Or(known(t.ErrorOutcome), OutcomeFails)
	default:
		// In an older report, an error that names no file may be an outage.
		t.ErrorOutcome = cmp.Or(known(t.ErrorOutcome), OutcomeUnchecked)
	}
	outcomes := append(WarningOutcomes(t.Warnings, t.WarningCodes), known(t.Outcome), t.ErrorOutcome)
	if t.Outcome == "" {
		t.Silenced = max(t.Silenced, t.Ignored)
	}
	if t.Silenced > 0 {
		outcomes = append(outcomes, OutcomeChanges)
	}
	t.Changes = slices.Clone(t.Changes)
	for i, change := range t.Changes {
		if change.Outcome == "" && t.Deployer == nil && t.Chart == nil {
			change = change.withUnknownDeployer()
		}
		change.Outcome = Gravest(append(change.Findings(), known(change.Outcome))...)
		t.Changes[i] = change
		outcomes = append(outcomes, change.Outcome)
	}
	t.Outcome = Gravest(outcomes...)
	return t
}

// withUnknownDeployer takes back the claim of an older report that the sync fails.
func (c Change) withUnknownDeployer() Change {
	c.Notes = slices.Clone(c.Notes)
	for i, note := range c.Notes {
		if note.Code == finding.NeedsForce.Code && note.Variant == finding.NeedsForce.Variant {
			said := finding.MayNeedForce.Note("", "", "Undo that edit if it is not meant.")
			c.Notes[i] = Note{said.Code, said.Variant, said.Text}
		}
	}
	return c
}

// Findings returns the outcome of each finding about an object: of its notes and of its action.
func (c Change) Findings() []Outcome {
	outcomes := c.ActionOutcomes()
	for _, note := range c.Notes {
		outcomes = append(outcomes, note.Outcome())
	}
	return outcomes
}

// ActionOutcomes returns those that hold for a change's action. A delete, say, is both risky and a change that is not routine.
func (c Change) ActionOutcomes() []Outcome {
	// Where a recreate needs force, that note says how grave it is.
	needsForce := slices.ContainsFunc(c.Notes, func(note Note) bool { return note.Code == finding.NeedsForce.Code })
	destroys := c.Action == Delete || c.Action == Recreate && !needsForce
	switch {
	case c.Action == Rejected:
		return []Outcome{OutcomeFails, OutcomeChanges}
	case c.Action == Unchanged, c.Outcome == OutcomeRoutine, c.Outcome == OutcomeNone:
		return nil
	case destroys && c.Outcome != OutcomeChanges:
		return []Outcome{OutcomeRisky, OutcomeChanges}
	}
	return []Outcome{OutcomeChanges}
}

// Outcome returns what a note means for a merge. That is [OutcomeNone] for one that only informs.
func (n Note) Outcome() Outcome {
	return Gravest(finding.Find(finding.Notes, n.Code, n.Variant).Outcome)
}

// WarningOutcomes returns the outcome of each warning of a report or a target. One without a known code is unchecked.
func WarningOutcomes(warnings, codes []string) []Outcome {
	outcomes := slices.Repeat([]Outcome{OutcomeUnchecked}, len(warnings))
	for i := range min(len(warnings), len(codes)) {
		outcomes[i] = finding.Find(finding.Warnings, codes[i], "").Outcome
	}
	return outcomes
}

// known reads an outcome that another version of diffbot wrote as unchecked.
func known(outcome Outcome) Outcome {
	if outcome == "" || slices.Contains(Outcomes, outcome) {
		return outcome
	}
	return OutcomeUnchecked
}
