package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/routine"
)

func isMajorImage(bump routine.Bump) bool {
	return bump.Of == routine.Image && routine.IsMajor(bump.From, bump.To)
}

func isMajorChart(bump routine.Bump) bool {
	return bump.Of == routine.ChartLabel && routine.IsMajor(bump.From, bump.To)
}

// majorCharts returns the rendered charts whose first number rises, by the object that gets the note.
func (e evidence) majorCharts(targets []*plan.Target) map[*plan.Pair][]diff.VersionChange {
	charts := map[*plan.Pair][]diff.VersionChange{}
	for _, target := range targets {
		var majors []diff.VersionChange
		for _, bump := range e.bumps[target] {
			if isMajorChart(bump) {
				// A label spells the "+" before a build as "_".
				from, to := strings.Replace(bump.From, "_", "+", 1), strings.Replace(bump.To, "_", "+", 1)
				majors = append(majors, diff.VersionChange{Name: bump.Name, From: from, To: to})
			}
		}
		if len(majors) == 0 || target.Unselected {
			continue
		}
		for _, pair := range noteHolders(target, targets) {
			charts[pair] = append(charts[pair], majors...)
		}
	}
	return charts
}

// withMajorUpgrade returns a change with a note if the first number of an image's or a chart's version rises.
// The object's values decide that, and the note quotes only those that the change shows.
func (w writer) withMajorUpgrade(change diff.Change, pair *plan.Pair) (noted diff.Change, silenced bool) {
	isMajor := len(w.evidence.chartNotes[pair]) > 0 || slices.ContainsFunc(routine.Bumps(w.evidence.edits[pair]), func(bump routine.Bump) bool {
		return isMajorImage(bump) || bump.Of == routine.Chart && routine.IsMajor(bump.From, bump.To)
	})
	if !isMajor {
		return change, false
	}
	var names, upgrades []string
	for _, version := range slices.Concat(change.Charts, w.evidence.chartNotes[pair], change.Images) {
		if routine.IsMajor(version.From, version.To) && !slices.Contains(names, version.Name) {
			names = append(names, version.Name)
			upgrades = append(upgrades, version.Name+" from "+release(version.From)+" to "+release(version.To))
		}
	}
	if len(upgrades) == 0 && change.Ignored > 0 {
		return change, true
	}
	note := finding.MajorUpgrade.Note(cmp.Or(plain.List(upgrades), "see the versions in its diff"), "")
	change.Notes = append(slices.Clip(change.Notes), diff.Note{Code: note.Code, Message: w.secrets.Scrub(note.Text)})
	return change, false
}

// release returns a version without its digest or build.
func release(version string) string {
	if end := strings.IndexAny(version, "@+"); end >= 0 {
		return version[:end]
	}
	return version
}
