package verdict

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// recreate checks the delete and the create that follows it.
func (d dryRun) recreate(ctx context.Context, causes []Cause) Verdict {
	v := Verdict{Action: Recreate, Before: d.stored, Causes: causes}
	err := tryCreate(ctx, d.applier, d.client, withoutExclusiveValues(d.Head, d.stored))
	switch {
	case err == nil:
	case !isRefusal(err):
		return d.unchecked(d.stored, err)
	case causesOf(err)[0].Type == OverQuota:
		v = v.With(quotaIsFull(err))
	default:
		return d.refusedCreate(ctx, causesOf(err))
	}
	v = d.checkAddresses(ctx, v)
	if v.Action == Rejected {
		return d.refusedCreate(ctx, v.Causes)
	}
	v = d.dryRunDelete(ctx, v)
	if v.Action == Recreate {
		v.After = d.asNew(ctx)
	}
	v.FromManifests = v.After == nil
	return v
}

func quotaIsFull(err error) Note {
	return finding.Unverified.Note("", "A quota is full. Deleting the old object may free enough of it: ").Quoting(causesOf(err)[0].String())
}

// refusedCreate rejects an object that cannot be created again. Some deployers have deleted it by then.
func (d dryRun) refusedCreate(ctx context.Context, causes []Cause) Verdict {
	v := rejected(d.stored, causes...)
	if !d.ForceInvalid && d.Recreates == "" {
		return v
	}
	v = d.dryRunDelete(ctx, v)
	v.Destroyed = !v.Has(finding.DeleteDenied.Code)
	return v
}

// asNew returns the head as the server would create it, with its defaults, or nil if that is refused.
// It goes by a placeholder name, since its own is taken. The result is for display, never a verdict.
func (d dryRun) asNew(ctx context.Context) *manifest.Object {
	name := d.Head.GetName()
	placeholder := placeholderName(name)
	desired := withoutExclusiveValues(d.applier.WithTracking(d.desired, d.stored), d.stored)
	desired.SetName(placeholder)
	if labels := manifest.Map(desired.Object, "spec", "template", "metadata", "labels"); manifest.KindOf(desired) == manifest.Job {
		for _, key := range []string{"job-name", "batch.kubernetes.io/job-name"} {
			if labels[key] == name {
				labels[key] = placeholder
			}
		}
	}
	created, err := d.applier.Create(ctx, d.client, desired, apply.DryRun)
	if err != nil {
		return nil
	}
	manifest.ReplaceStrings(created.Object, func(text string) string {
		if text == placeholder {
			return name
		}
		return text
	})
	restoreExclusiveValues(created, d.Head)
	return created
}

// placeholderName returns another valid name of the same length, as limits on length apply to it too.
func placeholderName(name string) string {
	const tail = 10
	letters := []byte(fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
	placeholder := []byte(name)
	for i := max(0, len(name)-tail); i < len(name); i++ {
		placeholder[i] = 'k' + letters[i%len(letters)]%16
		if placeholder[i] == name[i] {
			placeholder[i] = 'j'
		}
	}
	return string(placeholder)
}

// needsForce advises an edit first, and no step that may lose data without saying so.
func (p Pair) needsForce(v Verdict) Note {
	storedVersion := func(cause Cause) bool { return withoutIndexes(cause.Field) == "status.storedVersions" }
	var advice string
	switch {
	case slices.ContainsFunc(v.Causes, storedVersion):
		advice = "Keep the version in the CRD, with served: false, until its objects are migrated."
	case v.Has(finding.DataLoss.Code):
		advice = "To keep its data, undo that edit, or add an object under a new name and move the data."
	case manifest.HasClaimTemplates(v.Before):
		advice = "Undo that edit, or run kubectl delete --cascade=orphan on it when you merge, which keeps its pods and " +
			"PersistentVolumeClaims as they are. If you rename it or one of its volumeClaimTemplates, it starts on empty volumes."
	case !manifest.BuiltIn(manifest.KindOf(v.Before).Group):
		advice = "Undo that edit if you can. If you delete, force or rename it, its operator may delete what it manages, data included. " +
			p.ForceAdvice
	case p.ForceAdvice != "":
		advice = "Undo that edit, or give the object a new name. " + p.ForceAdvice
	default:
		advice = "Undo that edit, give the object a new name, or delete it when you merge."
	}
	if p.DeployerUnknown {
		return finding.MayNeedForce.Note("", "", strings.TrimSpace(advice))
	}
	return finding.NeedsForce.Note("", "", strings.TrimSpace(advice))
}
