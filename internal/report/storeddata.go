package report

import (
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/routine"
)

// upgradesOfData returns the objects whose major upgrade would meet stored data: those that have some, and the
// holders of the note for a target in which such an object, or its chart, is upgraded.
func (e evidence) upgradesOfData(targets []*plan.Target) map[*plan.Pair]bool {
	withData := map[*plan.Pair]bool{}
	for _, target := range targets {
		hasMajorChart := slices.ContainsFunc(e.bumps[target], isMajorChart)
		if !hasMajorChart && !slices.ContainsFunc(e.bumps[target], isMajorImage) {
			continue
		}
		meetsData := false
		for _, pair := range target.Pairs {
			if storesData(pair) && (hasMajorChart || slices.ContainsFunc(routine.Bumps(e.edits[pair]), isMajorImage)) {
				withData[pair] = true
				meetsData = true
			}
		}
		if !meetsData {
			continue
		}
		if target.Deployer != nil {
			for _, deployer := range deployerPairs(target, targets) {
				withData[deployer] = true
			}
		}
		// Without a deployer, one of the chart's objects has its note.
		for _, pair := range target.Pairs {
			withData[pair] = withData[pair] || hasMajorChart && len(e.chartNotes[pair]) > 0
		}
	}
	return withData
}

// storesData reports whether an object has run with a PersistentVolumeClaim, or is an operator's resource that holds data.
func storesData(pair *plan.Pair) bool {
	if pair.Base == nil {
		return false
	}
	o := pair.Base.Object
	if !manifest.BuiltIn(pair.ID.Group) && manifest.HoldsData(o) {
		return true
	}
	hasClaim := slices.ContainsFunc(manifest.Maps(workload.Template(o), "spec", "volumes"), func(volume map[string]any) bool {
		return volume["persistentVolumeClaim"] != nil
	})
	return hasClaim || manifest.HasClaimTemplates(o)
}

// meetingData returns notes in which that of a major upgrade tells of stored data.
func meetingData(notes []diff.Note) []diff.Note {
	notes = slices.Clone(notes)
	for i, note := range notes {
		if note.Code == finding.MajorUpgrade.Code {
			graver := finding.MajorUpgradeWithData.Note("", note.Message)
			notes[i] = diff.Note{Code: graver.Code, Variant: graver.Variant, Message: graver.Text}
		}
	}
	return notes
}
