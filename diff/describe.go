package diff

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/secret"
)

const maxSentence = 500

// Options say how much of a verdict a change shows. They have no say in the verdict.
type Options struct {
	// Ignore selects fields to leave out, and IgnoreManagers the managers of more.
	Ignore         []field.Path
	IgnoreManagers []string
	// Mask selects fields to hide. Secrets, if set, are the values to hide wherever they are.
	Mask    []field.Path
	Secrets *secret.Set
	// FullRecreate shows a recreate as the whole object deleted and created, not just what differs.
	FullRecreate bool
}

// Learn adds the secret values of an object's versions to Secrets. Any of the versions may be nil.
func (o Options) Learn(versions ...*manifest.Object) {
	for _, version := range versions {
		if version != nil {
			o.Secrets.Learn(version.Object, o.Mask)
		}
	}
}

// Describe turns verdicts[i] into a change as options[i] say. It is the only way into a report for anything that
// came from a manifest or a server, and it masks all of it. The error says why the server could not check some
// objects; those have the change that their manifests imply, with an unverified note.
func Describe(verdicts []verdict.Verdict, options []Options) ([]Change, error) {
	changes := make([]Change, len(verdicts))
	failures := make([]string, len(verdicts))
	cluster.Each(len(verdicts), func(i int) { changes[i], failures[i] = describe(verdicts[i], options[i]) })
	return changes, summarize(slices.DeleteFunc(failures, func(failure string) bool { return failure == "" }))
}

// summarize returns one error for the reasons why some objects could not be checked, or nil if there are none.
func summarize(reasons []string) error {
	const shown = 3
	switch len(reasons) {
	case 0:
		return nil
	case 1:
		return errors.New("1 object could not be checked: " + reasons[0])
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(reasons)))
	if len(distinct) > shown {
		distinct = append(distinct[:shown], fmt.Sprintf("and %d more causes", len(distinct)-shown))
	}
	return fmt.Errorf("%d objects could not be checked: %s", len(reasons), strings.Join(distinct, "; "))
}

func describe(v verdict.Verdict, options Options) (change Change, failure string) {
	id := manifest.IDOf(v.Object())
	change = Change{
		Action: v.Action, APIVersion: v.Object().GetAPIVersion(), Kind: id.Kind, Namespace: id.Namespace, Name: id.Name,
		Fields: []string{}, Reasons: []string{}, Notes: []Note{},
	}
	if v.Action == verdict.Unchanged && len(v.Notes) == 0 {
		return change, ""
	}
	options.Secrets = cmp.Or(options.Secrets, &secret.Set{})
	sides, masker := maskedSides(v, options)
	var drift []Note
	switch {
	case v.Action == verdict.Unchanged:
	case sides.Before == nil || sides.After == nil:
		change.Diff = whole(sides)
		_, drift = findDrift(change, v, sides)
	default:
		var differences []field.Difference
		change, differences = withDifferences(change, v, sides, options)
		// Printing replaces the tokens that the sides are compared by, so it comes last.
		change.DriftFields, drift = findDrift(change, v, sides)
		change.Diff = hunks(differences, sides, v.Action == verdict.Recreate && (options.FullRecreate || len(differences) == 0))
		change.ErasedFields = erasedFields(v, differences)
		if id.GroupKind == manifest.CRD && len(differences) > 0 {
			change.Schema = schemaChanges(sides.Before, sides.After)
		}
	}
	if v.Action == verdict.Rename {
		change.PreviousName = v.Base.GetName()
	}
	change.Reasons = reasons(v, masker)
	for _, note := range v.Notes {
		message := options.Secrets.Scrub(masker.ScrubKeys(note.Text)) + clip(masker.Scrub(note.Detail))
		change.Notes = append(change.Notes, Note{note.Code, note.Variant, strings.TrimSuffix(message, ".") + "."})
	}
	if change.Action != Unchanged && v.Head != nil && !slices.Equal(ciphertext(v.Base), ciphertext(v.Head)) {
		row := finding.Encrypted
		if len(ciphertext(v.Base)) == 0 {
			row = finding.NewlyEncrypted
		}
		change.Notes = append(change.Notes, Note{row.Code, row.Variant, row.Wording})
	}
	change.Notes = append(change.Notes, drift...)
	if v.Err != nil {
		failure = clip(masker.Scrub(cluster.Explain(v.Err)))
	}
	return change, failure
}

// maskedSides hides the secrets in all sides. The manifests and the stored object pass through the masker
// as well, since the server's messages may quote any of them.
func maskedSides(v verdict.Verdict, options Options) (verdict.Sides, *secret.Masker) {
	sides := v.Sides()
	masker := options.Secrets.Masker()
	base, head := verdict.NormalizeManifest(v.Base), verdict.NormalizeManifest(v.Head)
	masker.Declare(base)
	masker.Declare(head)
	for _, fields := range []map[string]any{base, head, verdict.Normalize(v.Before), sides.Before, sides.After, sides.AfterBase} {
		masker.Hide(fields, options.Mask)
	}
	return sides, masker
}

// withDifferences returns a change with its fields, and their values. It takes the ignored fields out of the sides.
func withDifferences(change Change, v verdict.Verdict, sides verdict.Sides, options Options) (Change, []field.Difference) {
	differences := field.Compare(sides.Before, sides.After)
	ignore := slices.Concat(options.Ignore, verdict.OwnedBy(v.Before, options.IgnoreManagers))
	// What forces a recreate or a rejection must stay in sight.
	if len(ignore) > 0 && (change.Action == Update || change.Action == Rename) {
		for _, path := range ignore {
			path.Remove(sides.Before)
			path.Remove(sides.After)
			path.Remove(sides.AfterBase)
		}
		all := len(differences)
		differences = field.Compare(sides.Before, sides.After)
		change.Ignored = max(0, all-len(differences))
	}
	if change.Action == Rename && len(differences) > 1 {
		differences = slices.DeleteFunc(differences, func(d field.Difference) bool { return d.Path.String() == "metadata.name" })
	}
	change.Fields = field.Paths(differences)
	change.Images, change.Charts = versionChanges(differences, sides.Before, sides.After)
	if len(differences) == 0 && change.Action == Update {
		change.Action = Unchanged
	}
	return change, differences
}

func hunks(differences []field.Difference, sides verdict.Sides, inFull bool) string {
	if inFull {
		return whole(sides)
	}
	for i, d := range differences {
		differences[i].Before, differences[i].After = secret.LabelPair(d.Before, d.After)
	}
	return field.Hunks(differences)
}

func whole(sides verdict.Sides) string {
	var text string
	if sides.Before != nil {
		secret.Label(sides.Before, secret.Hidden)
		text = field.Deleted(sides.Before)
	}
	if sides.After != nil {
		secret.Label(sides.After, secret.Hidden)
		text += field.Created(sides.After)
	}
	return text
}

func reasons(v verdict.Verdict, masker *secret.Masker) []string {
	texts := []string{}
	for _, cause := range v.Causes {
		// A field's path is left alone, where a short secret such as "data" would be guessed from its gap.
		cause.Field = masker.ScrubKeys(cause.Field)
		cause.Message = masker.Scrub(cause.Message)
		texts = append(texts, clip(cause.String()))
	}
	if v.Destroyed {
		texts = append(texts, "the deployer deletes the stored object first, so it stays deleted")
	}
	return slices.Compact(texts)
}

// clip comes after scrubbing, which would not find half a secret.
func clip(message string) string {
	if utf8.RuneCountInString(message) <= maxSentence {
		return message
	}
	return string([]rune(message)[:maxSentence]) + "…"
}

func ciphertext(desired *manifest.Object) []string {
	var values []string
	if desired != nil {
		manifest.EachString(desired.Object, func(value string) {
			if secret.Encrypted(value) {
				values = append(values, value)
			}
		})
	}
	slices.Sort(values)
	return values
}

// findDrift says which of a change's fields come from the cluster. It returns no fields if all do.
func findDrift(change Change, v verdict.Verdict, sides verdict.Sides) (fields []string, notes []Note) {
	allDrift := []Note{driftNote("The cluster differs from the base. This change is not the cause.")}
	switch same := manifest.Same(v.Base, v.Head); {
	case !v.Drifts || change.Action == Unchanged:
		return nil, nil
	case same && change.Action == Create:
		return nil, []Note{driftNote("The base has it too, but it is missing from the cluster.")}
	case same:
		return nil, allDrift
	case sides.AfterBase == nil:
		return nil, nil
	}
	own := field.Paths(field.Compare(sides.AfterBase, sides.After))
	if len(own) == 0 {
		return nil, allDrift
	}
	moved := field.Paths(field.Compare(sides.Before, sides.AfterBase))
	var both []string
	for _, field := range change.Fields {
		if !slices.Contains(own, field) {
			fields = append(fields, field)
		} else if slices.Contains(moved, field) {
			both = append(both, field)
		}
	}
	if len(fields) > 0 {
		notes = append(notes, driftNote("These fields differ because of the cluster, not this change: "+plain.List(fields)+"."))
	}
	if len(both) > 0 {
		message := "It edits fields whose old value is the cluster's, not the base's: " + plain.List(both) + "."
		notes = append(notes, driftNote(message))
	}
	for _, field := range both {
		fields = append(fields, field+" (old value)")
	}
	return fields, notes
}

func driftNote(message string) Note { return Note{Code: finding.Drift.Code, Message: message} }
