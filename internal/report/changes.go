package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
)

// changes are a target's verdicts as the report has them.
type changes struct {
	shown []diff.Change
	// ignored counts the changed objects and fields that are left out.
	ignored int
	// silenced counts the objects of which something is left out that is not routine.
	silenced int
	// outcome is routine if a change is, shown or not, and otherwise none. What is shown or silenced raises it.
	outcome diff.Outcome
	err     error
	// stillApplied holds the objects whose ignored fields a sync applies, by the reason why it does.
	stillApplied map[string][]string
}

func (w writer) changes(target *plan.Target, outcome predict.Outcome) changes {
	byPair := make(map[*plan.Pair]predict.Verdict, len(outcome.Verdicts))
	for _, v := range outcome.Verdicts {
		byPair[v.Pair] = v
	}
	var verdicts []verdict.Verdict
	var options []diff.Options
	for _, pair := range target.Pairs {
		v, exists := byPair[pair]
		if !exists {
			v.Verdict = verdict.Untouched(pair.Manifest().Object)
		}
		verdicts = append(verdicts, v.With(w.notes[pair]...))
		options = append(options, w.view(pair, v.Hidden))
	}
	described, err := diff.Describe(verdicts, options)

	all := changes{shown: []diff.Change{}, outcome: diff.OutcomeNone, err: err, stillApplied: map[string][]string{}}
	for i, pair := range target.Pairs {
		whole, hidesMajor := w.withMajorUpgrade(w.evidence.withOutcome(described[i], verdicts[i].Action, target, pair), pair)
		if w.evidence.meetsData[pair] {
			whole.Notes = meetingData(whole.Notes)
		}
		change, hidesNote := w.finish(whole, pair, target.Unselected)
		all.ignored += change.Ignored
		// A rejection fails the whole apply, so no rule hides it.
		isIgnored := w.Config.Ignores(pair.ID) && change.Action != diff.Rejected
		hidesFinding := (isIgnored || change.Ignored > 0 && change.Action == diff.Unchanged) && !isRoutine(whole)
		if hidesMajor || hidesNote || hidesFinding {
			all.silenced++
		}
		if whole.Outcome == diff.OutcomeRoutine {
			all.outcome = diff.OutcomeRoutine
		}
		switch {
		case isIgnored:
			if change.Action != diff.Unchanged {
				all.ignored++
			}
		case change.Action != diff.Unchanged || len(change.Notes) > 0:
			all.shown = append(all.shown, change)
			if why := pair.Policy.Compare.AppliesIgnored; why != "" && change.Ignored > 0 && change.Action != diff.Unchanged {
				all.stillApplied[why] = append(all.stillApplied[why], pair.ID.String())
			}
		}
	}
	return all
}

// finish returns a change without the notes that are silenced, and with its place in the repository if it is a risk.
// hidesNote means that one of those notes has a say in the outcome.
func (w writer) finish(change diff.Change, pair *plan.Pair, unselected bool) (finished diff.Change, hidesNote bool) {
	change.Notes = slices.DeleteFunc(slices.Clone(change.Notes), func(note diff.Note) bool {
		// Without needs-force, a sync that fails would read as one that recreates.
		silenced := w.Config.Silences(pair.ID, note.Code) && note.Code != finding.NeedsForce.Code
		hidesNote = hidesNote || silenced && note.Outcome() != diff.OutcomeNone
		return silenced || unselected && note.Code == finding.Unverified.Code
	})
	isRisk := func(note diff.Note) bool {
		return note.Outcome() == diff.OutcomeFails || note.Outcome() == diff.OutcomeRisky
	}
	isRisky := change.Action == diff.Rejected || change.Action == diff.Recreate || slices.ContainsFunc(change.Notes, isRisk)
	// The origin of a removed object is a line of the base, where a link to the head would not lead.
	if pair.Head != nil && isRisky {
		change.Source = source(pair.Head.Origin)
	}
	return change, hidesNote
}

// view says what to leave out of an object and to hide in it. The configuration and the deployers have checked their paths.
func (w writer) view(pair *plan.Pair, hidden []field.Path) diff.Options {
	ignore, mask := w.Config.Fields(pair.ID)
	for _, m := range pair.Manifests() {
		mask = slices.Concat(mask, m.SecretFields, w.decryptedFields(m))
	}
	ignored, _ := field.ParseAll(slices.Concat(ignore, pair.Policy.Compare.IgnoreDifferences)...)
	masked, _ := field.ParseAll(mask...)
	return diff.Options{
		Ignore: ignored, IgnoreManagers: pair.Policy.Compare.ManagedFieldsManagers,
		Mask: slices.Concat(masked, hidden), Secrets: w.secrets, FullRecreate: w.FullRecreate,
	}
}

func (c changes) remarks() []string {
	var remarks []string
	for _, why := range slices.Sorted(maps.Keys(c.stillApplied)) {
		remarks = append(remarks, fmt.Sprintf("%s, the sync also applies the ignored fields of %s.", why, plain.List(c.stillApplied[why])))
	}
	return remarks
}
