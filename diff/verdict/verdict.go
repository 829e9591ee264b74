// Package verdict asks an API server, with dry runs, what applying one object would do.
//
// [DryRun] turns a [Pair] into a [Verdict], and [Implied] gives the one that two manifests suggest.
// A verdict still holds secrets, and no ignore rule has touched it. diff.Describe is its one way into a report.
//
// To follow one object, start in dryrun.go, which leads on to accepted.go, refused.go or delete.go.
package verdict

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// An Action is what applying an object does to it.
type Action string

// The actions, which package diff publishes.
const (
	Create    Action = "create"
	Update    Action = "update"
	Delete    Action = "delete"
	Recreate  Action = "recreate"
	Rename    Action = "rename"
	Rejected  Action = "rejected"
	Unchanged Action = "unchanged"
)

// A Verdict is what was found out about one object.
type Verdict struct {
	Action Action
	// Base and Head are the manifests that were checked.
	Base, Head *manifest.Object
	// Before is the stored object, and After what the server would store. Each is nil where that is none or unknown.
	Before, After *manifest.Object
	// AfterBase is what applying the base would store, if that is known. The way there from Before is drift.
	AfterBase *manifest.Object
	// FromManifests means that the server's objects do not show the change, so the manifests have to.
	FromManifests bool
	// Drifts means that Before is a real cluster's, where it may differ from the base.
	Drifts bool
	// Fields are those that differ, for an object that exists before and after.
	Fields []field.Path
	// Causes say why it is rejected or recreated.
	Causes []Cause
	// Destroyed means that the deployer deletes the stored object before the rejection stops it.
	Destroyed bool
	Notes     []Note
	// Err is why the verdict is incomplete.
	Err error

	// fromBase means that Before was made from the base, so its addresses and node ports are made up.
	fromBase bool
}

// A Note qualifies a verdict.
type Note = finding.Note

// Accepted reports whether the head manifest changes something, and the server takes it.
func (v Verdict) Accepted() bool {
	return v.Head != nil && v.Action != Rejected && v.Action != Unchanged
}

// Changes reports whether a field at or below a path differs.
func (v Verdict) Changes(selector string) bool {
	prefix := field.MustParse(selector)[0]
	return slices.ContainsFunc(v.Fields, func(path field.Path) bool { return path.HasPrefix(prefix) })
}

// Has reports whether the verdict has a note with a code.
func (v Verdict) Has(code string) bool {
	return slices.ContainsFunc(v.Notes, func(note Note) bool { return note.Code == code })
}

// With returns the verdict with more notes.
func (v Verdict) With(notes ...Note) Verdict {
	v.Notes = slices.Concat(v.Notes, notes)
	return v
}

// Object returns the head, or the base if there is no head.
func (v Verdict) Object() *manifest.Object { return cmp.Or(v.Head, v.Base) }

// Implied returns the verdict that two manifests suggest. Either may be nil.
func Implied(base, head *manifest.Object) Verdict {
	v := Verdict{Action: Update, Base: Decrypted(base), Head: Decrypted(head), FromManifests: true}
	switch {
	case base == nil:
		v.Action = Create
	case head == nil:
		v.Action = Delete
		v.Notes = dataLoss(base)
	case base.GetName() != head.GetName():
		v.Action = Rename
	}
	return v.compared()
}

// Untouched returns the verdict on an object that the deployer leaves alone.
func Untouched(o *manifest.Object) Verdict {
	o = Decrypted(o)
	return Verdict{Action: Unchanged, Base: o, Head: o, FromManifests: true}
}

// AsWritten returns a verdict on manifests with made-up values, with the real manifests shown in their place.
func (v Verdict) AsWritten(base, head *manifest.Object) Verdict {
	v.Base, v.Head = Decrypted(base), Decrypted(head)
	v.FromManifests = true
	if v.Action == Unchanged {
		v.Action = Update
	}
	return v.compared()
}

// compared returns the verdict with its fields. An update that has none is no change.
func (v Verdict) compared() Verdict {
	v.Fields = nil
	isOnBothSides := v.Head != nil && v.Action != Create
	if isOnBothSides && (v.FromManifests || !manifest.Same(v.Before, v.After)) {
		if sides := v.Sides(); sides.Before != nil && sides.After != nil {
			for _, difference := range field.Compare(sides.Before, sides.After) {
				v.Fields = append(v.Fields, difference.Path)
			}
		}
	}
	if v.Action == Update && len(v.Fields) == 0 {
		v.Action = Unchanged
	}
	return v
}

// A Pair is one object before and after a change, and how it is deployed.
type Pair struct {
	// Base is nil for an added object, and Head for a removed one. If their names differ, Head replaces Base.
	// Both carry their namespace just if their kind has one.
	Base, Head *manifest.Object
	// Resource is where the server keeps the kind, in the version of Head.
	Resource schema.GroupVersionResource
	// Applier is read from the stored object as far as it is empty.
	Applier apply.Applier
	// FromBase means that the server was filled from the base manifests.
	FromBase bool
	// Stored, if set, is the object as the server has it now, which spares a request.
	Stored *manifest.Object

	// Force means that the deployer recreates the object to get past an immutable field. With ForceInvalid, it
	// deletes the object on any answer that the update is invalid.
	Force, ForceInvalid bool
	// DeployerUnknown means that nothing shows who applies it, and so whether with force.
	DeployerUnknown bool
	// Recreates is the reason why the deployer deletes and creates it without trying an update, or "".
	Recreates string
	// Keep selects fields in which the stored value is applied, and KeepManagers the managers of more.
	Keep         []field.Path
	KeepManagers []string
	// Unknown selects fields whose value in the manifests is made up, so that the stored one takes its place.
	Unknown []field.Path
	// AnyFinalNewline overlooks the newlines at the end of a stored ConfigMap's or Secret's texts.
	AnyFinalNewline bool

	// ServerSideOnlyIf is the condition under which the deployer applies server-side, or "" if its method is certain.
	ServerSideOnlyIf string

	// These are as in deployer.ApplyPolicy and deployer.PrunePolicy.
	ForceAdvice                           string
	Hook, CreatesClientSide, DryRunsFirst bool
	SkipStored, OwnerLabels               map[string]string
}
