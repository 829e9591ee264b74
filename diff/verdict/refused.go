package verdict

import (
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// A refusedUpdate is a dry run over a stored object that the server turned down.
type refusedUpdate struct{ dryRun }

// verdict decides whether deleting and creating an object gets past a refused update.
// It asks the server at each step: the wording of the refusal proves nothing.
func (d refusedUpdate) verdict(ctx context.Context) Verdict {
	causes := causesOf(d.err)
	if apierrors.IsInvalid(d.err) && d.refusesNull(ctx, causes) {
		return d.refusedCreate(ctx, causes)
	}
	if d.ForceInvalid && apierrors.IsInvalid(d.err) {
		return d.recreate(ctx, d.narrow(ctx, causes))
	}
	if !blamesField(d.err) {
		return rejected(d.stored, causes...)
	}
	if cause, drops := d.dropsVolume(); drops && !d.Force {
		return rejected(d.stored, cause)
	}
	if advice, fixable := d.fixableInPlace(ctx, causes); fixable {
		return rejected(d.stored, causes...).With(advice)
	}
	v := d.recreate(ctx, d.narrow(ctx, causes))
	if v.Action == Recreate && !d.Force {
		v = v.With(d.needsForce(v))
	}
	return v
}

// dropsVolume returns the cause of a refusal to replace a bound claim, for which a recreate would be the wrong advice.
func (d refusedUpdate) dropsVolume() (Cause, bool) {
	volume := func(claim *manifest.Object) string { return manifest.String(claim.Object, "spec", "volumeName") }
	replacesClaim := d.applier.Method == apply.Replace && manifest.KindOf(d.stored) == manifest.Claim
	const message = "the deployer replaces the PersistentVolumeClaim, which drops the name of its volume, and that cannot change. " +
		"Have it applied instead, without Argo CD's Replace=true or Helm's force. Deleting it would lose its data"
	return Cause{Field: "spec.volumeName", Message: message}, replacesClaim && volume(d.stored) != "" && volume(d.desired) == ""
}

// fixableInPlace reports whether a refused update passes once nothing of the old spec is left, and says what was.
func (d refusedUpdate) fixableInPlace(ctx context.Context, causes []Cause) (Note, bool) {
	// Such a patch leaves alone what lies outside the spec, so it says nothing about a fault there.
	outside := func(cause Cause) bool { return !strings.HasPrefix(cause.Field, "spec") }
	if d.desired.Object["spec"] == nil || slices.ContainsFunc(causes, outside) {
		return Note{}, false
	}
	patched, err := d.set(ctx, "/spec", d.desired.Object["spec"])
	if err != nil {
		return Note{}, false
	}
	var leftovers []field.Difference
	for _, difference := range field.Compare(d.stored.Object, patched.Object) {
		inBase := d.Base != nil && len(difference.Path.Find(d.Base.Object)) > 0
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

// narrow replaces a cause that blames the whole spec, as that of a PersistentVolumeClaim does, by the fields that are refused.
func (d refusedUpdate) narrow(ctx context.Context, causes []Cause) []Cause {
	at := slices.IndexFunc(causes, func(cause Cause) bool { return cause.Field == "spec" })
	if at < 0 {
		return causes
	}
	stored := manifest.Map(d.stored.Object, "spec")
	desired := manifest.Map(d.desired.Object, "spec")
	var keys []string
	for _, difference := range field.Compare(stored, desired) {
		key := difference.Path[0].Key
		inBase := d.Base != nil && manifest.Field(d.Base.Object, "spec", key) != nil
		if (desired[key] != nil || inBase) && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	var narrowed []Cause
	for _, key := range keys {
		_, err := d.set(ctx, "/spec/"+key, desired[key])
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
func (d refusedUpdate) set(ctx context.Context, pointer string, value any) (*manifest.Object, error) {
	return d.patch(ctx, []map[string]any{{"op": "add", "path": pointer, "value": value}})
}

// refusesNull reports whether a server-side apply is refused for a null in the manifest. A patch or a create
// drops that null, so their success would wrongly blame the stored object.
func (d refusedUpdate) refusesNull(ctx context.Context, causes []Cause) bool {
	if d.applier.Method != apply.ServerSide || !holdsNull(d.desired.Object) {
		return false
	}
	fresh := withoutExclusiveValues(d.desired, d.stored)
	fresh.SetName(placeholderName(fresh.GetName()))
	_, err := d.applier.Send(ctx, d.client, fresh, nil, apply.DryRun)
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
