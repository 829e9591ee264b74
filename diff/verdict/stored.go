package verdict

import (
	"maps"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// withStoredValues returns a manifest with the stored values of the fields that the pair keeps.
func (p Pair) withStoredValues(desired, stored *manifest.Object) *manifest.Object {
	unknown := slices.Concat(p.Unknown, p.otherFinalNewline(desired, stored))
	if stored == nil || len(unknown)+len(p.Keep)+len(p.KeepManagers) == 0 {
		return desired
	}
	desired = desired.DeepCopy()
	source := withStringData(stored)
	for _, path := range slices.Concat(unknown, p.Keep, OwnedBy(stored, p.KeepManagers)) {
		// A field that the manifest lacks is left to its owner.
		if len(path.Find(desired.Object)) > 0 || p.Base != nil && len(path.Find(p.Base.Object)) > 0 {
			path.Copy(desired.Object, source)
		}
	}
	return desired
}

// OwnedBy returns the fields of a stored object that some managers own. The object may be nil.
func OwnedBy(stored *manifest.Object, managers []string) []field.Path {
	if stored == nil || len(managers) == 0 {
		return nil
	}
	var paths []field.Path
	for _, entry := range stored.GetManagedFields() {
		if slices.Contains(managers, entry.Manager) {
			paths = append(paths, field.Owned(entry)...)
		}
	}
	return paths
}

// withStringData returns an object's fields, for a Secret with its data in the clear too, as a manifest may have it.
func withStringData(stored *manifest.Object) map[string]any {
	if manifest.KindOf(stored) != manifest.Secret {
		return stored.Object
	}
	plain := map[string]any{}
	for key := range manifest.Map(stored.Object, "data") {
		plain[key], _ = manifest.DataValue(stored, key)
	}
	fields := maps.Clone(stored.Object)
	fields["stringData"] = plain
	return fields
}

// otherFinalNewline returns the unedited keys of a ConfigMap or a Secret whose stored text differs from the
// manifest's only in the newlines at its end.
func (p Pair) otherFinalNewline(desired, stored *manifest.Object) []field.Path {
	if !p.AnyFinalNewline || p.FromBase || stored == nil {
		return nil
	}
	section := "data"
	if manifest.KindOf(desired) == manifest.Secret {
		section = "stringData"
	}
	var paths []field.Path
	for key := range manifest.Map(desired.Object, section) {
		path := field.Path{{Key: section}, {Key: key}}
		edited := p.Base != nil && p.Head != nil && !path.Same(p.Base.Object, p.Head.Object)
		wanted := manifest.String(desired.Object, section, key)
		found, isStored := manifest.DataValue(stored, key)
		onlyNewlines := wanted != found && strings.TrimRight(wanted, "\n") == strings.TrimRight(found, "\n")
		if isStored && !edited && onlyNewlines {
			paths = append(paths, path)
		}
	}
	return paths
}
