package report

import (
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/routine"
)

// An evidence is what the values of a run's objects show, before any is masked or ignored.
type evidence struct {
	edits map[*plan.Pair]routine.Edit
	// bumps are each target's. versions holds those of all, as one target may set a version for another.
	bumps    map[*plan.Target][]routine.Bump
	versions routine.Versions
	// renamedHooks holds both the removed and the added pair of each hook that is only renamed after a version.
	renamedHooks map[*plan.Pair]bool
	// chartNotes holds the major upgrades of charts, by the object that gets the note.
	chartNotes map[*plan.Pair][]diff.VersionChange
	// meetsData holds the objects whose major upgrade would meet stored data.
	meetsData map[*plan.Pair]bool
}

func newEvidence(targets []*plan.Target, outcomes []predict.Outcome) evidence {
	e := evidence{edits: map[*plan.Pair]routine.Edit{}, bumps: map[*plan.Target][]routine.Bump{}, renamedHooks: map[*plan.Pair]bool{}}
	for i, target := range targets {
		for _, v := range outcomes[i].Verdicts {
			if v.Action == verdict.Unchanged {
				continue
			}
			if sides := v.Sides(); sides.Before != nil && sides.After != nil {
				e.edits[v.Pair] = routine.NewEdit(sides.Before, sides.After)
				e.bumps[target] = append(e.bumps[target], routine.Bumps(e.edits[v.Pair])...)
			}
		}
		if c := target.Chart; c != nil && c.From != "" && c.To != "" && c.From != c.To {
			e.bumps[target] = append(e.bumps[target], routine.Bump{Of: routine.ChartLabel, Name: c.Name, From: c.From, To: c.To})
		}
		e.versions = e.versions.With(e.bumps[target]...)
	}
	for _, target := range targets {
		for _, pair := range target.Pairs {
			if edit, exists := e.edits[pair]; exists && isRenamed(pair) && e.explainsAllButName(target, edit) {
				e.versions = e.versions.WithName(pair.Base.GetName(), pair.Head.GetName())
			}
			if old := e.formerHook(target, pair); old != nil {
				e.renamedHooks[old], e.renamedHooks[pair] = true, true
			}
		}
	}
	e.chartNotes = e.majorCharts(targets)
	e.meetsData = e.upgradesOfData(targets)
	return e
}

func isRenamed(pair *plan.Pair) bool {
	return pair.Base != nil && pair.Head != nil && pair.Base.GetName() != pair.Head.GetName()
}

func (e evidence) explains(target *plan.Target, edit routine.Edit, d field.Difference) bool {
	return e.versions.Explains(edit, d, len(e.bumps[target]) > 0)
}

func (e evidence) explainsAllButName(target *plan.Target, edit routine.Edit) bool {
	return !slices.ContainsFunc(edit.Differences, func(d field.Difference) bool {
		return d.Path.String() != "metadata.name" && !e.explains(target, edit, d)
	})
}

// formerHook returns the removed hook that an added one is but for versions, or nil.
func (e evidence) formerHook(target *plan.Target, added *plan.Pair) *plan.Pair {
	if added.Base != nil || !added.Policy.Apply.Hook || manifest.HoldsData(added.Head.Object) {
		return nil
	}
	for _, old := range target.Pairs {
		isAlike := old.Head == nil && old.ID.GroupKind == added.ID.GroupKind && old.ID.Namespace == added.ID.Namespace
		if !isAlike || !old.BasePolicy.Apply.Hook {
			continue
		}
		edit := manifestEdit(old.Base, added.Head)
		// The hook may be the only user of its image.
		own := e
		own.versions = e.versions.With(routine.Bumps(edit)...)
		isMajor := slices.ContainsFunc(routine.Bumps(edit), isMajorImage)
		if !isMajor && own.versions.Renames(old.ID.Name, added.ID.Name) && own.explainsAllButName(target, edit) {
			return old
		}
	}
	return nil
}

// withOutcome returns a change with its routine fields, and with the outcome of its action. Its notes may raise that.
// action is the verdict's, which an ignore rule may have turned into another.
func (e evidence) withOutcome(change diff.Change, action diff.Action, target *plan.Target, pair *plan.Pair) diff.Change {
	edit := e.edits[pair]
	explained := map[string]bool{}
	onlyVersions := e.versions.Any() && len(edit.Differences) > 0
	for _, d := range edit.Differences {
		path := d.Path.String()
		soFar, isRepeated := explained[path]
		explained[path] = (soFar || !isRepeated) && e.explains(target, edit, d)
		onlyVersions = onlyVersions && explained[path]
	}
	change.RoutineFields = slices.DeleteFunc(slices.Clone(change.Fields), func(path string) bool { return !explained[path] })

	isRecreated := action == diff.Recreate
	runsAgain := isRecreated && isRecreatedAnyway(pair)
	// What the deployer or a rule overlooks in the cluster is no effect of this change.
	isOverlookedDrift := change.Action == diff.Unchanged && !pair.Edited()
	switch {
	case action == diff.Rejected:
		change.Outcome = diff.OutcomeFails
	case e.renamedHooks[pair]:
		change.Outcome = diff.OutcomeRoutine
		change.Notes = stayingAtOldVersion(change.Notes)
	case action == diff.Unchanged && e.skipsOnlyVersions(target, pair):
		change.Outcome = diff.OutcomeNone
		change.Notes = stayingAtOldVersion(change.Notes)
	case action == diff.Unchanged, isOverlookedDrift, runsAgain && !pair.Edited():
		change.Outcome = diff.OutcomeNone
	case action == diff.Delete, isRecreated && (!runsAgain || pair.ID.GroupKind != manifest.Job):
		change.Outcome = diff.OutcomeRisky
	case onlyVersions:
		change.Outcome = diff.OutcomeRoutine
	default:
		change.Outcome = diff.OutcomeChanges
	}
	return change
}

// isRecreatedAnyway reports whether any sync would make an object anew, and lose no data by that.
func isRecreatedAnyway(pair *plan.Pair) bool {
	if pair.Base == nil || pair.Reinstalled || pair.Deleted != "" || manifest.HoldsData(pair.Base.Object) {
		return false
	}
	isAlwaysForced := pair.BasePolicy.Apply.Force == deployer.ForceAlways
	return isAlwaysForced || pair.BasePolicy.Apply.Expires || pair.Base.HasRandomName()
}

// skipsOnlyVersions reports whether the edit of a hook or a CRD is routine, so that it is no loss if an upgrade skips it.
func (e evidence) skipsOnlyVersions(target *plan.Target, pair *plan.Pair) bool {
	isHookOrCRD := pair.Policy.Apply.Hook || pair.ID.GroupKind == manifest.CRD
	isInBump := len(e.bumps[target]) > 0 && pair.Base != nil && pair.Head != nil
	return isHookOrCRD && isInBump && pair.Edited() && e.explainsAllButName(target, manifestEdit(pair.Base, pair.Head))
}

func manifestEdit(base, head *manifest.Manifest) routine.Edit {
	return routine.NewEdit(verdict.NormalizeManifest(base.Object), verdict.NormalizeManifest(head.Object))
}

// stayingAtOldVersion keeps the note that the cluster keeps an object from counting as a change.
func stayingAtOldVersion(notes []diff.Note) []diff.Note {
	notes = slices.Clone(notes)
	for i, note := range notes {
		if note.Code == finding.StaysLive.Code {
			notes[i].Variant = finding.StaysAtOldVersion.Variant
		}
	}
	return notes
}

// isRoutine reports whether nothing about a change is graver than routine.
func isRoutine(change diff.Change) bool {
	gravest := diff.Gravest(append(change.Findings(), change.Outcome)...)
	return gravest == diff.OutcomeRoutine || gravest == diff.OutcomeNone
}
