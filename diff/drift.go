package diff

import (
	"slices"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// findDrift says which of a change's fields come from the cluster. It returns no fields if all do.
func findDrift(change Change, v verdict.Verdict, sides verdict.Sides) (fields []string, notes []Note) {
	allDrift := []Note{driftNote("The cluster differs from the base. This change is not the cause.")}
	switch same := manifest.Same(v.Base, v.Head); {
	case !v.Drifts || change.Action == Unchanged:
		return nil, nil
	case same && change.Action == Create:
		return nil, []Note{driftNote("The base has it too, but it is missing from the cluster.")}
	case same:
		return nil, allDrift
	case sides.AfterBase == nil:
		return nil, nil
	}
	own := field.Paths(field.Compare(sides.AfterBase, sides.After))
	if len(own) == 0 {
		return nil, allDrift
	}
	moved := field.Paths(field.Compare(sides.Before, sides.AfterBase))
	var both []string
	for _, field := range change.Fields {
		if !slices.Contains(own, field) {
			fields = append(fields, field)
		} else if slices.Contains(moved, field) {
			both = append(both, field)
		}
	}
	if len(fields) > 0 {
		notes = append(notes, driftNote("These fields differ because of the cluster, not this change: "+plain.List(fields)+"."))
	}
	if len(both) > 0 {
		message := "It edits fields whose old value is the cluster's, not the base's: " + plain.List(both) + "."
		notes = append(notes, driftNote(message))
	}
	for _, field := range both {
		fields = append(fields, field+" (old value)")
	}
	return fields, notes
}

func driftNote(message string) Note { return Note{Code: finding.Drift.Code, Message: message} }
