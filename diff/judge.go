package diff

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// A judge reaches the verdict on one pair.
type judge struct {
	Pair
	Options
	server   dynamic.Interface
	client   dynamic.ResourceInterface
	reader   *cluster.Reader
	strategy apply.Strategy
}

func (j *judge) verdict(ctx context.Context) verdict {
	switch {
	case j.Head == nil:
		return j.remove(ctx)
	case j.renames():
		return j.rename(ctx)
	}
	return j.apply(ctx)
}

// apply dry-runs the head manifest as the deployer would apply it.
func (j *judge) apply(ctx context.Context) verdict {
	if fault := manifest.Unaddressable(j.Head); fault != "" {
		return j.rejected(nil, fault)
	}
	live, err := j.fetch(ctx, j.Head)
	if err != nil {
		return j.unjudged(nil, err)
	}
	var warnings []string
	live, after, err := j.send(cluster.CollectWarnings(ctx, &warnings), live)
	var v verdict
	switch {
	case err == nil && live == nil:
		v = verdict{action: Create, after: after}
		j.checkAddresses(ctx, &v)
	case err == nil:
		v = verdict{action: Update, before: live, after: after, live: live}
		if live.GetDeletionTimestamp() != nil {
			v.note(NoteFinalizers, "It is already being deleted, and goes once its finalizers finish.")
		}
	case !isRefusal(err):
		return j.unjudged(live, err)
	case live != nil && blamesField(err):
		v = j.recreate(ctx, live, err)
	default:
		v = j.rejected(live, reasons(err)...)
	}
	j.traceOrigin(ctx, &v)
	// A warning about an object that the change leaves alone is not news.
	if !j.sameManifests() {
		for _, warning := range warnings {
			// Argo CD chose its finalizer's name, and no user can mend it.
			if !strings.Contains(warning, `"resources-finalizer.argocd.argoproj.io"`) {
				v.notes = append(v.notes, remark{NoteServerWarning, "", warning})
			}
		}
	}
	return v
}

// send returns the stored object and the result of the dry run on it. If the object changed since it
// was read, it tries again, so that a controller's write does not pass for part of the change.
func (j *judge) send(ctx context.Context, live *manifest.Object) (before, after *manifest.Object, err error) {
	const tries = 3
	for try := 1; ; try++ {
		j.strategy = apply.Choose(apply.Strategy{Method: j.Method, Manager: j.FieldManager}, live, j.Base, j.Head)
		after, err = j.dryRun(ctx, j.Head, live)
		stale := live != nil && (apierrors.IsConflict(err) || err == nil && after.GetResourceVersion() != live.GetResourceVersion())
		if !stale || try == tries {
			return live, after, err
		}
		if live, err = cluster.Get(ctx, j.client, j.Head.GetName()); err != nil {
			return nil, nil, err
		}
	}
}

func (j *judge) dryRun(ctx context.Context, desired, live *manifest.Object) (*manifest.Object, error) {
	return j.strategy.Send(ctx, j.client, j.strategy.Stamp(desired, live), live, apply.DryRun)
}

func (j *judge) fetch(ctx context.Context, desired *manifest.Object) (*manifest.Object, error) {
	if desired.GetName() == "" || manifest.Unaddressable(desired) != "" {
		return nil, nil
	}
	return j.reader.Get(ctx, j.Resource, desired.GetNamespace(), desired.GetName())
}

func (j *judge) rejected(live *manifest.Object, reasons ...string) verdict {
	v := j.fromManifests(live)
	v.action, v.reasons = Rejected, reasons
	return v
}

// fromManifests compares manifests where the server gave no object to compare.
func (j *judge) fromManifests(live *manifest.Object) verdict {
	v := verdict{before: j.Base, after: j.Head, live: live, fromManifests: true}
	if live != nil && (j.Base == nil || j.sameManifests()) {
		v.before = within(live, j.Head)
	}
	return v
}

func (j *judge) unjudged(live *manifest.Object, err error) verdict {
	v := implied(j.Pair)
	if live != nil && j.Base == nil {
		v = j.fromManifests(live)
		v.action = Update
	}
	v.fail("This object", err)
	return v
}

func (j *judge) sameManifests() bool { return manifest.Same(j.Base, j.Head) }
