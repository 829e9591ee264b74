package predict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

// An item is one object of a target on its way to a verdict.
type item struct {
	diff.Pair
	id        manifest.ID
	treatment deployer.Treatment
	differs   bool
	// variables are those left in either manifest. encrypted means that one holds SOPS ciphertext.
	variables []string
	encrypted bool
	// unborn means that its namespace is not in the cluster yet, so there is nothing to read and no right to.
	unborn bool

	change diff.Change
	judged bool
}

func (it *item) subject() *manifest.Object { return cmp.Or(it.Head, it.Base) }

// needsVerdict reports whether the change touches an object that is still open.
func (it *item) needsVerdict() bool { return it.differs && !it.judged }

// arrives reports whether the head manifest is new or edited, and the server would take it.
func (it *item) arrives() bool {
	return it.Head != nil && it.judged && it.change.Action != diff.Rejected && it.change.Action != diff.Unchanged
}

func (it *item) note(code, message string) {
	it.change.Notes = append(it.change.Notes, diff.Note{Code: code, Message: message})
}

// leave settles an item as unchanged, without asking a server.
func (it *item) leave() {
	it.change, it.judged = diff.Implied(diff.Pair{Base: it.subject(), Head: it.subject()}, diff.Options{Seeded: true}), true
}

// imply gives an item the change that its manifests suggest, and says why that is all.
func (r *run) imply(it *item, why string) {
	it.change, it.judged = diff.Implied(it.Pair, diff.Options{FullRecreate: r.FullRecreate, Seeded: true}), true
	it.note(diff.NoteUnverified, why)
}

// reject settles an item that the server has no endpoint for.
func (r *run) reject(it *item, reason string) {
	it.change, it.judged = diff.Implied(it.Pair, diff.Options{Seeded: true}), true
	it.change.Action, it.change.Reasons = diff.Rejected, []string{reason}
}

// finish returns the item's change, as the deployer's own rules and the gaps in its manifest leave it.
func (it *item) finish() diff.Change {
	if !it.judged {
		return diff.Change{Action: diff.Unchanged}
	}
	action := it.change.Action
	switch {
	case it.treatment.CreateOnly && it.Head != nil && (action == diff.Update || action == diff.Recreate || action == diff.Rejected && it.Base != nil):
		it.leave()
		if it.differs {
			it.note(diff.NoteStaysLive, "Flux only creates it and never updates it, so the cluster keeps what it has.")
		}
	case action == diff.Rename && it.treatment.Keep != "":
		it.note(diff.NoteStaysLive, "The old one stays in the cluster: "+it.treatment.Keep+".")
	case action == diff.Rejected && it.Head != nil && it.opaque() != "" && slices.ContainsFunc(it.change.Reasons, it.mayBePlaceholder):
		it.change = diff.Implied(it.Pair, diff.Options{Seeded: true})
		it.note(diff.NoteUnverified, "The server could not judge it: "+it.opaque()+".")
	case action != diff.Unchanged && len(it.variables) > 0 && !slices.ContainsFunc(it.change.Notes, isUnverified):
		it.note(diff.NoteUnverified, "It was checked as written: "+it.opaque()+".")
	}
	return it.change
}

func isUnverified(n diff.Note) bool { return n.Code == diff.NoteUnverified }

// opaque says why the manifest is not what the deployer will send, or returns "".
func (it *item) opaque() string {
	switch {
	case len(it.variables) > 0 && it.id.GroupKind == manifest.Secret:
		// In a Secret, what looks like a variable's name may be part of a value.
		return "it holds variables whose values are unknown"
	case len(it.variables) > 0:
		return "the value of ${" + strings.Join(it.variables, "}, ${") + "} is unknown"
	case it.encrypted:
		return "it is encrypted with SOPS"
	}
	return ""
}

// mayBePlaceholder is false only for a reason about a field that holds no variable and no ciphertext.
func (it *item) mayBePlaceholder(reason string) bool {
	field, _, _ := strings.Cut(reason, ": ")
	path, err := fieldpath.Parse(field)
	if err != nil {
		return true
	}
	values := path.Find(it.Head.Object)
	return len(values) == 0 || holds(values, func(text string) bool { return strings.Contains(text, "${") || secret.Encrypted(text) }) ||
		len(it.variables) > 0 && strings.HasPrefix(field, "metadata.")
}

func holds(value any, test func(string) bool) (found bool) {
	manifest.EachString(value, func(text string) { found = found || test(text) })
	return found
}
