package diff

import (
	"context"
	"reflect"
	"slices"

	"github.com/org/diffbot/internal/fielddiff"
	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/plain"
)

// traceOrigin finds out what applying the base would do, to tell the change from its surroundings.
func (j *judge) traceOrigin(ctx context.Context, v *verdict) {
	if j.Base == nil || v.action != Update {
		return
	}
	switch {
	case j.Seeded:
		v.afterBase = v.before
	case j.sameManifests():
		v.afterBase = v.after
	case j.Base.GetAPIVersion() == j.Head.GetAPIVersion():
		// If the base no longer applies, there is nothing to tell apart.
		v.afterBase, _ = j.dryRun(ctx, j.Base, v.live)
	}
	var staying, migrated []string
	for _, path := range j.staysLive(ctx, *v) {
		if !j.strategy.TakesOver(v.live, path) {
			staying = append(staying, path.String())
			continue
		}
		path.Remove(v.after.Object)
		migrated = append(migrated, path.String())
	}
	if len(staying) > 0 {
		v.note(NoteStaysLive, "Removed from the manifest, but the apply leaves it in the cluster: %s.", plain.List(staying))
	}
	if len(migrated) > 0 {
		v.note(NoteUnverified, "The apply takes over from a client-side one and then removes %s, which a dry run cannot show.", plain.List(migrated))
	}
}

// staysLive returns the fields that the change removes from the manifest to no effect.
func (j *judge) staysLive(ctx context.Context, v verdict) []fieldpath.Path {
	if v.afterBase == nil || j.sameManifests() || j.Base.GetAPIVersion() != j.Head.GetAPIVersion() {
		return nil
	}
	base, head := tidyManifest(j.Base), tidyManifest(j.Head)
	var staying []fieldpath.Path
	for _, difference := range fielddiff.Compare(base, head) {
		if difference.After != nil || difference.Path[0].Key == "status" {
			continue
		}
		for _, path := range leaves(difference.Path, difference.Before) {
			kept := path.Find(v.after.Object)
			if len(kept) > 0 && reflect.DeepEqual(kept, path.Find(v.afterBase.Object)) && holds(kept[0], path.Find(base)) {
				staying = append(staying, path)
			}
		}
	}
	if len(staying) == 0 {
		return nil
	}
	// A field that a new object gets too is just a default that was spelt out.
	if fresh := j.asNew(ctx, v.live); fresh != nil {
		staying = slices.DeleteFunc(staying, func(path fieldpath.Path) bool {
			return reflect.DeepEqual(path.Find(fresh.Object), path.Find(v.after.Object))
		})
	} else if manifest.KindOf(j.Head) == manifest.CRD {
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
	return !slices.ContainsFunc(fielddiff.Compare(wanted, fields), func(d fielddiff.Difference) bool { return d.After == nil })
}

// leaves returns the paths of the map entries and whole list items in a value.
func leaves(path fieldpath.Path, value any) []fieldpath.Path {
	var inner []fielddiff.Difference
	switch value := value.(type) {
	case map[string]any:
		if !path[len(path)-1].Item {
			inner = fielddiff.Compare(value, nil)
		}
	case []any:
		if items := fielddiff.Compare(map[string]any{"": value}, map[string]any{"": []any{}}); len(items) > 0 && len(items[0].Path) > 1 {
			for _, item := range items {
				inner = append(inner, fielddiff.Difference{Path: item.Path[1:], Before: item.Before})
			}
		}
	}
	if len(inner) == 0 {
		return []fieldpath.Path{path}
	}
	var paths []fieldpath.Path
	for _, part := range inner {
		paths = append(paths, leaves(path.With(part.Path[0]), part.Before)...)
	}
	return paths
}

// markDrift notes which of a change's fields come from the cluster. own are those that the manifests
// account for, or nil if that is unknown.
func markDrift(change *Change, pair Pair, own []string) {
	same := manifest.Same(pair.Base, pair.Head)
	drifted := slices.DeleteFunc(slices.Clone(change.Fields), func(field string) bool { return own == nil || slices.Contains(own, field) })
	switch {
	case change.Action == Unchanged:
	case same && change.Action == Create:
		change.Notes = append(change.Notes, Note{NoteDrift, "The base has it too, but it is missing from the cluster."})
	case same || len(drifted) > 0 && len(own) == 0:
		change.Notes = append(change.Notes, Note{NoteDrift, "The cluster differs from the base. This change is not the cause."})
	case len(drifted) > 0:
		change.DriftFields = drifted
		change.Notes = append(change.Notes, Note{NoteDrift, "These fields differ because of the cluster, not this change: " + plain.List(drifted) + "."})
	}
}
