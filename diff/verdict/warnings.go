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
func (a attempt) newWarnings(ctx context.Context) []Note {
	if manifest.Same(a.Base, a.Head) {
		return nil
	}
	all := a.warningNotes()
	var old []Note
	sameVersion := a.Base != nil && a.Base.GetAPIVersion() == a.Head.GetAPIVersion()
	if len(all) > 0 && a.stored != nil && sameVersion {
		base := a.prepare(a.Base, a.stored).run(ctx)
		// The server skips some warnings where an update changes nothing, but gives them for a create.
		// Only the warnings matter here, and they come even with a refusal.
		_ = tryCreate(cluster.CollectWarnings(ctx, &base.warnings), a.applier, a.client, a.Base)
		old = base.warningNotes()
	}
	return slices.DeleteFunc(all, func(n Note) bool {
		return slices.ContainsFunc(old, func(known Note) bool { return withoutIndexes(known.Detail) == withoutIndexes(n.Detail) })
	})
}

func (a attempt) warningNotes() []Note {
	var notes []Note
	for _, warning := range a.warnings {
		switch {
		case strings.Contains(warning, "prefer a domain-qualified finalizer name"):
			// A controller chooses its finalizer's name, and no user can mend it.
		case strings.HasPrefix(warning, "unknown field "):
			notes = append(notes, finding.DroppedField.Note("", "").Quoting(warning))
		default:
			notes = append(notes, finding.ServerWarning.Note("", "").Quoting(warning))
		}
	}
	for _, field := range a.applier.DroppedFields(a.desired) {
		notes = append(notes, finding.DroppedField.Note("", "").Quoting(fmt.Sprintf("unknown field %q, which the deployer drops", field)))
	}
	return notes
}
