package verdict

import (
	"cmp"
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// remove checks an object that is in the base and not in the head.
func (r dryRunner) remove(ctx context.Context) Verdict {
	stored, err := r.fetch(ctx, r.Base)
	switch {
	case err != nil:
		return r.unchecked(nil, err)
	case stored == nil:
		return Verdict{Action: Unchanged}
	}
	if mark := cmp.Or(r.skipMark(stored), r.otherOwner(stored)); mark != "" {
		stays := finding.StaysLive.Note("", "It is removed from the manifests, but is not pruned, because in the cluster it has "+mark+".")
		return Verdict{Action: Unchanged, Before: stored, After: stored}.With(stays)
	}
	return r.dryRunDelete(ctx, Verdict{Action: Delete, Before: stored})
}

// otherOwner returns the label by which a stored object belongs to another deployer, or "".
func (p Pair) otherOwner(stored *manifest.Object) string {
	for _, key := range slices.Sorted(maps.Keys(p.OwnerLabels)) {
		if value, found := stored.GetLabels()[key]; found && value != p.OwnerLabels[key] && !p.FromBase {
			return key + ": " + value
		}
	}
	return ""
}

// rename checks a generated object whose name changed with its content: a create and a delete, shown as one.
func (r dryRunner) rename(ctx context.Context) Verdict {
	added, removed := r, r
	added.Base = nil
	removed.Head = nil
	v := added.apply(ctx)
	old := removed.remove(ctx)
	switch {
	case v.Action == Rejected:
		v.FromManifests = true
	case v.FromManifests:
		v.Action = Rename
	case old.Before != nil || old.Err != nil:
		v = v.With(old.Notes...)
		v.Action = Rename
		v.Before = old.Before
		v.FromManifests = old.FromManifests
		v.Causes = old.Causes
		v.Err = old.Err
		if old.Action == Rejected {
			v.Action = Rejected
		}
	}
	return v
}

// dryRunDelete returns a verdict with what deleting its stored object entails, rejected if that is refused.
func (r dryRunner) dryRunDelete(ctx context.Context, v Verdict) Verdict {
	// The reply is a Status for some kinds and the object for others, even when it is gone at once.
	// Neither tells whether the delete would wait: only finalizers do.
	options := metav1.DeleteOptions{DryRun: apply.DryRun, PropagationPolicy: new(metav1.DeletePropagationBackground)}
	err := r.client.Delete(ctx, v.Before.GetName(), options)
	switch {
	case err == nil || cluster.IsAbsent(err):
	case apierrors.IsConflict(err) && v.Before.GetDeletionTimestamp() != nil:
	case isRefusal(err):
		v.Action = Rejected
		v.Causes = slices.Concat(v.Causes, causesOf(err))
		return v.With(finding.DeleteDenied.Note("", ""))
	default:
		v = v.failed("The delete", err)
	}
	v = v.With(dataLoss(v.Before)...)
	// Background propagation takes the garbage collector's own finalizers away.
	finalizers := slices.DeleteFunc(v.Before.GetFinalizers(), func(name string) bool {
		return name == metav1.FinalizerOrphanDependents || name == metav1.FinalizerDeleteDependents
	})
	switch waitsFor := plain.List(finalizers); waitsFor {
	case "":
	case "kubernetes.io/pvc-protection", "kubernetes.io/pv-protection":
		v = v.With(finding.Protection.Note(waitsFor, ""))
	default:
		v = v.With(finding.Finalizers.Note(waitsFor, ""))
	}
	return v
}

func dataLoss(deleted *manifest.Object) []Note {
	if loss := manifest.DataLoss(deleted); loss != "" {
		return []Note{finding.DataLoss.Note("", loss)}
	}
	return nil
}
