package verdict

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// newWarnings returns a note for each warning that the base does not get too.
func (d dryRun) newWarnings(ctx context.Context) []Note {
	if manifest.Same(d.Base, d.Head) {
		return nil
	}
	all := d.warningNotes()
	var old []Note
	sameVersion := d.Base != nil && d.Base.GetAPIVersion() == d.Head.GetAPIVersion()
	if len(all) > 0 && d.stored != nil && sameVersion {
		base := d.prepare(d.Base, d.stored).run(ctx)
		// The server skips some warnings where an update changes nothing, but gives them for a create.
		// Only the warnings matter here, and they come even with a refusal.
		_ = tryCreate(cluster.CollectWarnings(ctx, &base.warnings), d.applier, d.client, d.Base)
		old = base.warningNotes()
	}
	return slices.DeleteFunc(all, func(n Note) bool {
		return slices.ContainsFunc(old, func(known Note) bool { return withoutIndexes(known.Detail) == withoutIndexes(n.Detail) })
	})
}

func (d dryRun) warningNotes() []Note {
	var notes []Note
	for _, warning := range d.warnings {
		switch {
		case strings.Contains(warning, "prefer a domain-qualified finalizer name"):
			// A controller chooses its finalizer's name, and no user can mend it.
		case strings.HasPrefix(warning, "unknown field "):
			notes = append(notes, finding.DroppedField.Note("", "").Quoting(warning))
		default:
			notes = append(notes, finding.ServerWarning.Note("", "").Quoting(warning))
		}
	}
	for _, field := range d.applier.DroppedFields(d.desired) {
		notes = append(notes, finding.DroppedField.Note("", "").Quoting(fmt.Sprintf("unknown field %q, which the deployer drops", field)))
	}
	return notes
}
