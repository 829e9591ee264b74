package diff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/org/diffbot/internal/fielddiff"
	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/secret"
)

const maxSentence = 500

// describe turns a verdict into a change, and returns its failure too. It is the only way out of
// the package for anything that came from a manifest or the server, and it masks all of it.
func describe(pair Pair, v verdict, options Options) (Change, string) {
	id := manifest.IDOf(pair.subject())
	change := Change{
		Action: v.action, APIVersion: pair.subject().GetAPIVersion(), Kind: id.Kind, Namespace: id.Namespace, Name: id.Name,
		Fields: []string{}, Reasons: []string{}, Notes: []Note{},
	}
	if v.action == Update && (v.before == nil || manifest.Same(v.before, v.after)) && len(v.notes) == 0 {
		change.Action = Unchanged
		return change, ""
	}
	s := newSides(pair, v, options)
	own := s.fill(&change, options)
	if v.action == Rename {
		change.PreviousName = pair.Base.GetName()
	}
	for _, reason := range v.reasons {
		change.Reasons = append(change.Reasons, s.scrubReason(reason))
	}
	change.Reasons = slices.Compact(change.Reasons)
	for _, remark := range v.notes {
		message := s.masker.ScrubKeys(remark.text) + clip(s.masker.Scrub(remark.detail))
		change.Notes = append(change.Notes, Note{remark.code, strings.TrimSuffix(message, ".") + "."})
	}
	if change.Action != Unchanged && ciphertextChanged(pair) {
		change.Notes = append(change.Notes, Note{NoteEncrypted, "Its SOPS-encrypted values cannot be compared: encrypting again changes them all."})
	}
	if !options.Seeded && v.failure == "" {
		markDrift(&change, pair, own)
	}
	return change, clip(s.masker.Scrub(v.failure))
}

// sides are the versions of an object that a diff is made from: tidied and masked copies.
type sides struct {
	masker                   secret.Masker
	before, after, afterBase map[string]any
	ignore                   []fieldpath.Path
}

func newSides(pair Pair, v verdict, options Options) *sides {
	s := &sides{ignore: paths(pair.Ignore...)}
	if v.fromManifests {
		s.before, s.after = tidyManifest(v.before), tidyManifest(v.after)
	} else {
		s.before, s.after, s.afterBase = tidy(v.before), tidy(v.after), tidy(v.afterBase)
		actual := []*manifest.Object{pair.Base, pair.Head}
		if options.Seeded {
			hideAssigned(s.before, actual...)
		} else {
			actual = append(actual, v.live)
		}
		hideAssigned(s.after, actual...)
		hideAssigned(s.afterBase, actual...)
	}
	// An update shows whether the server stores a status. Elsewhere, only a create's result can.
	if stored := s.after["status"] != nil && !v.fromManifests && pair.Head.Object["status"] != nil; !stored && (v.action != Update || v.fromManifests) {
		delete(s.before, "status")
		delete(s.after, "status")
	}
	if v.live != nil {
		for _, entry := range v.live.GetManagedFields() {
			if slices.Contains(pair.IgnoreManagers, entry.Manager) {
				s.ignore = append(s.ignore, fieldpath.Owned(entry)...)
			}
		}
	}
	s.mask(pair, v.live)
	return s
}

// mask hides the secrets in all sides. The manifests and the stored object pass through the masker
// as well, since the server's messages may quote any of them.
func (s *sides) mask(pair Pair, live *manifest.Object) {
	base, head := tidyManifest(pair.Base), tidyManifest(pair.Head)
	s.masker.Declare(base)
	s.masker.Declare(head)
	extra := paths(pair.Mask...)
	for _, fields := range []map[string]any{base, head, tidy(live), s.before, s.after, s.afterBase} {
		s.masker.Hide(fields, extra)
	}
}

// fill sets a change's fields and diff. It returns the fields that are not drift, or nil if that is unknown.
func (s *sides) fill(change *Change, options Options) (own []string) {
	if s.before == nil || s.after == nil {
		change.Diff = s.whole()
		return nil
	}
	differences := fielddiff.Compare(s.before, s.after)
	// What forces a recreate or a rejection must stay in sight.
	if len(s.ignore) > 0 && (change.Action == Update || change.Action == Rename) {
		for _, path := range s.ignore {
			path.Remove(s.before)
			path.Remove(s.after)
			path.Remove(s.afterBase)
		}
		all := len(differences)
		differences = fielddiff.Compare(s.before, s.after)
		change.Ignored = max(0, all-len(differences))
	}
	if change.Action == Rename && len(differences) > 1 {
		differences = slices.DeleteFunc(differences, func(d fielddiff.Difference) bool { return d.Path.String() == "metadata.name" })
	}
	if s.afterBase != nil {
		own = fielddiff.Paths(fielddiff.Compare(s.afterBase, s.after))
	}
	change.Fields = fielddiff.Paths(differences)
	change.Images, change.Charts = versionChanges(differences, s.before, s.after)
	if len(differences) == 0 && change.Action == Update {
		change.Action = Unchanged
	}
	if change.Action == Recreate && (options.FullRecreate || len(differences) == 0) {
		change.Diff = s.whole()
		return own
	}
	for i, d := range differences {
		was, now := secret.Hidden, secret.Hidden
		if secret.IsHidden(d.Before) && secret.IsHidden(d.After) {
			was, now = "(hidden, old value)", "(hidden, new value)"
		}
		differences[i].Before, differences[i].After = secret.Label(d.Before, was), secret.Label(d.After, now)
	}
	change.Diff = fielddiff.Hunks(differences)
	return own
}

func (s *sides) whole() string {
	var text string
	if secret.Label(s.before, secret.Hidden); s.before != nil {
		text = fielddiff.Deleted(s.before)
	}
	if secret.Label(s.after, secret.Hidden); s.after != nil {
		text += fielddiff.Created(s.after)
	}
	return text
}

// scrubReason leaves a leading field path alone, where a short secret such as "data" would be guessed from its gap.
func (s *sides) scrubReason(reason string) string {
	field, cause, found := strings.Cut(reason, ": ")
	if !found || strings.Contains(field, " ") {
		return clip(s.masker.Scrub(reason))
	}
	return clip(s.masker.ScrubKeys(field) + ": " + s.masker.Scrub(cause))
}

// clip comes after scrubbing, which would not find half a secret.
func clip(message string) string {
	if utf8.RuneCountInString(message) <= maxSentence {
		return message
	}
	return string([]rune(message)[:maxSentence]) + "…"
}

func ciphertextChanged(pair Pair) bool {
	ciphertext := func(desired *manifest.Object) (values []string) {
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
	return pair.Head != nil && !slices.Equal(ciphertext(pair.Base), ciphertext(pair.Head))
}
