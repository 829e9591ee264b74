package verdict

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// A refusedUpdate is a dry run over a stored object that the server turned down.
type refusedUpdate struct{ attempt }

// verdict decides whether deleting and creating an object gets past a refused update.
// It asks the server at each step: the wording of the refusal proves nothing.
func (a refusedUpdate) verdict(ctx context.Context) Verdict {
	causes := causesOf(a.err)
	if apierrors.IsInvalid(a.err) && a.refusesNull(ctx, causes) {
		return a.refusedCreate(ctx, causes)
	}
	if a.ForceInvalid && apierrors.IsInvalid(a.err) {
		return a.recreate(ctx, a.narrow(ctx, causes))
	}
	if !blamesField(a.err) {
		return rejected(a.stored, causes...)
	}
	if cause, drops := a.dropsVolume(); drops && !a.Force {
		return rejected(a.stored, cause)
	}
	if advice, fixable := a.fixableInPlace(ctx, causes); fixable {
		return rejected(a.stored, causes...).With(advice)
	}
	v := a.recreate(ctx, a.narrow(ctx, causes))
	if v.Action == Recreate && !a.Force {
		v = v.With(needsForce(v, a.ForceAdvice))
	}
	return v
}

// dropsVolume returns the cause of a refusal to replace a bound claim, for which a recreate would be the wrong advice.
func (a refusedUpdate) dropsVolume() (Cause, bool) {
	volume := func(claim *manifest.Object) string { return manifest.String(claim.Object, "spec", "volumeName") }
	replacesClaim := a.applier.Method == apply.Replace && manifest.KindOf(a.stored) == manifest.Claim
	const message = "the deployer replaces the claim, which drops the name of its volume, and that cannot change. " +
		"Have it applied instead, without Argo CD's Replace=true or Helm's force. Deleting the claim would lose its data"
	return Cause{Field: "spec.volumeName", Message: message}, replacesClaim && volume(a.stored) != "" && volume(a.desired) == ""
}

// fixableInPlace reports whether a refused update passes once nothing of the old spec is left, and says what was.
func (a refusedUpdate) fixableInPlace(ctx context.Context, causes []Cause) (Note, bool) {
	// Such a patch leaves alone what lies outside the spec, so it says nothing about a fault there.
	outside := func(cause Cause) bool { return !strings.HasPrefix(cause.Field, "spec") }
	if a.desired.Object["spec"] == nil || slices.ContainsFunc(causes, outside) {
		return Note{}, false
	}
	patched, err := a.set(ctx, "/spec", a.desired.Object["spec"])
	if err != nil {
		return Note{}, false
	}
	var leftovers []field.Difference
	for _, difference := range field.Compare(a.stored.Object, patched.Object) {
		inBase := a.Base != nil && len(difference.Path.Find(a.Base.Object)) > 0
		if difference.After == nil && !inBase && difference.Path[0].Key == "spec" {
			leftovers = append(leftovers, difference)
		}
	}
	left := plain.List(field.Paths(leftovers))
	// An index in a cause is that of the merged list, which the stored object does not have.
	if list, _, isItem := strings.Cut(causes[0].Field, "["); left == "" && isItem {
		left = "an old item of " + list
	} else if left == "" {
		left = causes[0].Field
	}
	return finding.FixableInPlace.Note(left, ""), true
}

// narrow returns the causes with one that blames the whole spec, as a claim's does, pinned on the fields that the server refuses.
func (a refusedUpdate) narrow(ctx context.Context, causes []Cause) []Cause {
	at := slices.IndexFunc(causes, func(cause Cause) bool { return cause.Field == "spec" })
	if at < 0 {
		return causes
	}
	stored := manifest.Map(a.stored.Object, "spec")
	desired := manifest.Map(a.desired.Object, "spec")
	var keys []string
	for _, difference := range field.Compare(stored, desired) {
		key := difference.Path[0].Key
		inBase := a.Base != nil && manifest.Field(a.Base.Object, "spec", key) != nil
		if (desired[key] != nil || inBase) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	var narrowed []Cause
	for _, key := range keys {
		_, err := a.set(ctx, "/spec/"+key, desired[key])
		if isRefusal(err) && slices.Contains(causesOf(err), causes[at]) {
			narrowed = append(narrowed, Cause{Field: "spec." + key, Message: causes[at].Message})
		}
	}
	if len(narrowed) == 0 {
		return causes
	}
	return slices.Concat(causes[:at], narrowed, causes[at+1:])
}

// set dry-runs a patch that puts a value, whole, at a JSON pointer.
func (a refusedUpdate) set(ctx context.Context, pointer string, value any) (*manifest.Object, error) {
	patch, err := json.Marshal([]map[string]any{{"op": "add", "path": pointer, "value": value}})
	if err != nil {
		return nil, fmt.Errorf("encoding a patch: %w", err)
	}
	options := metav1.PatchOptions{DryRun: apply.DryRun, FieldManager: a.applier.Manager}
	return a.client.Patch(ctx, a.stored.GetName(), types.JSONPatchType, patch, options)
}

// refusesNull reports whether a server-side apply is refused for a null in the manifest. A patch or a create
// drops that null, so their success would wrongly blame the stored object.
func (a refusedUpdate) refusesNull(ctx context.Context, causes []Cause) bool {
	if a.applier.Method != apply.ServerSide || !holdsNull(a.desired.Object) {
		return false
	}
	fresh := withoutOwnClaims(a.desired, a.stored)
	fresh.SetName(placeholderName(fresh.GetName()))
	_, err := a.applier.Send(ctx, a.client, fresh, nil, apply.DryRun)
	return isRefusal(err) && slices.ContainsFunc(causesOf(err), func(cause Cause) bool { return slices.ContainsFunc(causes, cause.Like) })
}

func holdsNull(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsNull)
	case map[string]any:
		for _, item := range value {
			if holdsNull(item) {
				return true
			}
		}
	}
	return value == nil
}
