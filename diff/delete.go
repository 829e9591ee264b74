package diff

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/plain"
)

// remove judges an object that is in the base and not in the head.
func (j *judge) remove(ctx context.Context) verdict {
	live, err := j.fetch(ctx, j.Base)
	switch {
	case err != nil:
		return j.unjudged(nil, err)
	case live == nil:
		return verdict{action: Update}
	}
	v := verdict{action: Delete, before: live, live: live}
	j.dryRunDelete(ctx, &v)
	return v
}

// rename judges a generated object whose name changed with its content: a create and a delete, shown as one.
func (j *judge) rename(ctx context.Context) verdict {
	added, removed := *j, *j
	added.Base, removed.Head = nil, nil
	v, old := added.apply(ctx), removed.remove(ctx)
	switch {
	case v.fromManifests:
		v.before = j.Base
		if v.action != Rejected {
			v.action = Rename
		}
	case old.before != nil:
		v.action, v.before = Rename, old.before
		v.notes, v.reasons, v.failure = append(v.notes, old.notes...), old.reasons, old.failure
		if old.action == Rejected {
			v.action = Rejected
		}
	}
	return v
}

// dryRunDelete adds what deleting the stored object entails, and rejects the verdict if that is refused.
func (j *judge) dryRunDelete(ctx context.Context, v *verdict) {
	// The reply is a Status for some kinds and the object for others, even when it is gone at once.
	// Neither tells whether the delete would wait: only finalizers do.
	options := metav1.DeleteOptions{DryRun: apply.DryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	switch err := j.client.Delete(ctx, v.live.GetName(), options); {
	case err == nil || cluster.IsAbsent(err):
	case apierrors.IsConflict(err) && v.live.GetDeletionTimestamp() != nil:
	case isRefusal(err):
		v.action, v.reasons = Rejected, append(v.reasons, reasons(err)...)
		v.note(NoteDeleteDenied, "The server refuses to delete it.")
		return
	default:
		v.fail("The delete", err)
	}
	v.noteDataLoss(v.live)
	// Background propagation takes the garbage collector's own finalizers away.
	finalizers := slices.DeleteFunc(v.live.GetFinalizers(), func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	})
	if len(finalizers) > 0 {
		v.note(NoteFinalizers, "The delete waits for these finalizers: %s.", plain.List(finalizers))
	}
}

var losses = map[schema.GroupKind]string{
	manifest.Claim:     "Its data is lost unless its volume is set to be retained.",
	manifest.Volume:    "Deleting a volume cuts its claim off from the data, and can destroy it.",
	manifest.CRD:       "Deleting a CRD deletes every object of its kind, in all namespaces.",
	manifest.Namespace: "Deleting a namespace deletes everything in it.",
}

func (v *verdict) noteDataLoss(deleted *manifest.Object) {
	kind := manifest.KindOf(deleted)
	if loss, found := losses[kind]; found {
		v.note(NoteDataLoss, "%s", loss)
	}
	retention := manifest.String(deleted.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
	if kind.Group == "apps" && retention == "Delete" && len(manifest.Maps(deleted.Object, "spec", "volumeClaimTemplates")) > 0 {
		v.note(NoteDataLoss, "Its retention policy deletes its claims with it.")
	}
}
