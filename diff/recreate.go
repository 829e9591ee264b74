package diff

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/org/diffbot/internal/apply"
	"github.com/org/diffbot/internal/fielddiff"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/plain"
)

// recreate decides whether deleting and creating an object gets past a refused update.
// It asks the server at each step: the wording of the refusal proves nothing.
func (j *judge) recreate(ctx context.Context, live *manifest.Object, refusal error) verdict {
	if leftovers, fixable := j.fixableInPlace(ctx, live, refusal); fixable {
		v := j.rejected(live, reasons(refusal)...)
		v.note(NoteFixableInPlace, "Nothing is immutable: the apply is refused because the stored object still has %s, from defaults or another manager. Remove that from the object once, such as with kubectl patch.", leftovers)
		return v
	}

	v := verdict{action: Recreate, before: live, live: live, reasons: reasons(refusal)}
	replacement := withoutOwnClaims(j.Head, live)
	// Validation and admission run before the name is checked, so AlreadyExists proves it valid.
	switch _, err := j.strategy.Create(ctx, j.client, replacement, apply.DryRun); {
	case err == nil || apierrors.IsAlreadyExists(err):
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		v.notes = append(v.notes, remark{NoteUnverified, "A quota is full. Deleting the old object may free enough of it: ", reasons(err)[0]})
	case isRefusal(err):
		return j.rejected(live, reasons(err)...)
	default:
		return j.unjudged(live, err)
	}
	if j.checkAddresses(ctx, &v); v.action == Recreate {
		j.dryRunDelete(ctx, &v)
	}
	if v.action == Rejected {
		rejected := j.rejected(live, v.reasons...)
		rejected.notes = v.notes
		return rejected
	}
	if !j.Force {
		v.note(NoteNeedsForce, "The deployer is not set to recreate it, so the sync fails until someone deletes it or turns on force.")
	}
	if v.after = j.asNew(ctx, live); v.after == nil {
		manifests := j.fromManifests(live)
		v.before, v.after, v.fromManifests = manifests.before, manifests.after, true
	}
	return v
}

// fixableInPlace reports whether the update passes once nothing of the old spec is left, and names what was.
func (j *judge) fixableInPlace(ctx context.Context, live *manifest.Object, refusal error) (string, bool) {
	// Such a patch leaves alone what lies outside the spec, so it says nothing about a fault there.
	outside := func(cause metav1.StatusCause) bool { return !strings.HasPrefix(cause.Field, "spec") }
	if j.Head.Object["spec"] == nil || slices.ContainsFunc(causes(refusal), outside) {
		return "", false
	}
	patch, err := json.Marshal([]map[string]any{{"op": "replace", "path": "/spec", "value": j.Head.Object["spec"]}})
	if err != nil {
		return "", false
	}
	options := metav1.PatchOptions{DryRun: apply.DryRun, FieldManager: j.strategy.Manager}
	patched, err := j.client.Patch(ctx, live.GetName(), types.JSONPatchType, patch, options)
	if err != nil {
		return "", false
	}
	var leftovers []fielddiff.Difference
	for _, difference := range fielddiff.Compare(live.Object, patched.Object) {
		inBase := j.Base != nil && len(difference.Path.Find(j.Base.Object)) > 0
		if difference.After == nil && !inBase && difference.Path[0].Key == "spec" {
			leftovers = append(leftovers, difference)
		}
	}
	if len(leftovers) == 0 {
		return causes(refusal)[0].Field, true
	}
	return plain.List(fielddiff.Paths(leftovers)), true
}

// asNew returns the head as the server would create it, with its defaults, or nil if that is refused.
// It goes by a stand-in name, since its own is taken. The result is for display, never a verdict.
func (j *judge) asNew(ctx context.Context, live *manifest.Object) *manifest.Object {
	name := j.Head.GetName()
	standIn := standInName(name)
	desired := withoutOwnClaims(j.strategy.Stamp(j.Head, live), live)
	desired.SetName(standIn)
	if labels := manifest.Map(desired.Object, "spec", "template", "metadata", "labels"); manifest.KindOf(desired) == manifest.Job {
		for _, key := range []string{"job-name", "batch.kubernetes.io/job-name"} {
			if labels[key] == name {
				labels[key] = standIn
			}
		}
	}
	created, err := j.strategy.Create(ctx, j.client, desired, apply.DryRun)
	if err != nil {
		return nil
	}
	manifest.ReplaceStrings(created.Object, func(text string) string {
		if text == standIn {
			return name
		}
		return text
	})
	restoreOwnClaims(created, j.Head)
	return created
}

// standInName returns another valid name of the same length, as limits on length apply to it too.
func standInName(name string) string {
	const tail = 10
	letters := []byte(fmt.Sprintf("%x", sha256.Sum256([]byte(name))))
	standIn := []byte(name)
	for i := max(0, len(name)-tail); i < len(name); i++ {
		if standIn[i] = 'k' + letters[i%len(letters)]%16; standIn[i] == name[i] {
			standIn[i] = 'j'
		}
	}
	return string(standIn)
}
