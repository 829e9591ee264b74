package verdict

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// An acceptedUpdate is a dry run over a stored object that the server took.
type acceptedUpdate struct{ dryRun }

// verdict asks what applying the base would do, to tell the change from what the cluster has come to by itself.
func (d acceptedUpdate) verdict(ctx context.Context) Verdict {
	v := Verdict{Action: Update, Before: d.stored, After: d.result}
	if d.stored.GetDeletionTimestamp() != nil {
		v = v.With(finding.Terminating.Note("", ""))
	}
	switch {
	case d.Base == nil:
		return d.withoutBase(ctx, v)
	case manifest.Same(d.Base, d.Head):
		v.AfterBase = v.After
		return v
	case d.Base.GetAPIVersion() != d.Head.GetAPIVersion():
		return v
	case d.FromBase:
		v.AfterBase = v.Before
	default:
		// If the base no longer applies, there is nothing to tell apart.
		v.AfterBase = d.prepare(d.Base, d.stored).run(ctx).result
	}
	removed := d.staysLive(ctx, v)
	var staying []string
	for _, path := range removed {
		if !d.applier.TakesOver(d.stored, path) {
			staying = append(staying, path.String())
		}
	}
	if len(staying) > 0 {
		v = v.With(finding.StaysLive.Note("", "Removed from the manifest, but the apply leaves it in the cluster: "+plain.List(staying)+"."))
	}
	return d.takenOver(v, removed)
}

// withoutBase finds the removed fields by the manifest that a client-side apply left on the object.
func (d acceptedUpdate) withoutBase(ctx context.Context, v Verdict) Verdict {
	if d.applier.Method != apply.ServerSide || !d.applier.AdoptsClientSide {
		return v
	}
	applied, err := manifest.Decode([]byte(d.stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]))
	if err != nil || len(applied) != 1 {
		return v
	}
	d.Base = applied[0]
	return d.takenOver(v, d.staysLive(ctx, Verdict{After: v.After, AfterBase: v.Before}))
}

// takenOver drops from the result those of some removed fields that go once the deployer has taken them over.
func (d acceptedUpdate) takenOver(v Verdict, removed []field.Path) Verdict {
	var migrated []string
	for _, path := range removed {
		if d.applier.TakesOver(d.stored, path) {
			path.Remove(v.After.Object)
			migrated = append(migrated, path.String())
		}
	}
	if len(migrated) > 0 {
		cause := "The apply takes over from a client-side one and then removes " + plain.List(migrated) + ", which a dry run cannot show."
		v = v.With(finding.Unverified.Note("", cause))
	}
	return v
}

// staysLive returns the fields that the change removes from the manifest to no effect.
func (d acceptedUpdate) staysLive(ctx context.Context, v Verdict) []field.Path {
	if v.AfterBase == nil {
		return nil
	}
	base := NormalizeManifest(d.Base)
	var staying []field.Path
	for _, difference := range field.Compare(base, NormalizeManifest(d.Head)) {
		if difference.After != nil || difference.Path[0].Key == "status" {
			continue
		}
		for _, path := range leaves(difference.Path, difference.Before) {
			kept := path.Find(v.After.Object)
			if len(kept) > 0 && reflect.DeepEqual(kept, path.Find(v.AfterBase.Object)) && holds(kept[0], path.Find(base)) {
				staying = append(staying, path)
			}
		}
	}
	if len(staying) == 0 {
		return nil
	}
	// A field that a new object gets too is just a default that was spelt out.
	if fresh := d.asNew(ctx); fresh != nil {
		staying = slices.DeleteFunc(staying, func(path field.Path) bool {
			return reflect.DeepEqual(path.Find(fresh.Object), path.Find(v.After.Object))
		})
	} else if manifest.KindOf(d.Head) == manifest.CRD {
		return nil
	}
	return staying
}

// holds guards against a path that, by its index, now finds another list item than in the base.
func holds(stored any, declared []any) bool {
	fields, isMap := stored.(map[string]any)
	if !isMap || len(declared) == 0 {
		return true
	}
	wanted, _ := declared[0].(map[string]any)
	return !slices.ContainsFunc(field.Compare(wanted, fields), func(d field.Difference) bool { return d.After == nil })
}

// leaves returns the paths of the map entries and whole list items in a value.
func leaves(path field.Path, value any) []field.Path {
	var inner []field.Difference
	switch value := value.(type) {
	case map[string]any:
		if !path[len(path)-1].Item {
			inner = field.Compare(value, nil)
		}
	case []any:
		for _, item := range field.Compare(map[string]any{"": value}, map[string]any{"": []any{}}) {
			if len(item.Path) > 1 {
				inner = append(inner, field.Difference{Path: item.Path[1:], Before: item.Before})
			}
		}
	}
	if len(inner) == 0 {
		return []field.Path{path}
	}
	var paths []field.Path
	for _, part := range inner {
		paths = append(paths, leaves(path.With(part.Path[0]), part.Before)...)
	}
	return paths
}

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
