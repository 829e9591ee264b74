package verdict

import (
	"strings"

	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
)

// otherFinalNewline returns the unedited keys of a ConfigMap or a Secret whose stored text differs from the
// manifest's only in the newlines at its end.
func (p Pair) otherFinalNewline(desired, stored *manifest.Object) []fieldpath.Path {
	if !p.AnyFinalNewline || p.Seeded || stored == nil {
		return nil
	}
	field := "data"
	if manifest.KindOf(desired) == manifest.Secret {
		field = "stringData"
	}
	source := withStringData(stored)
	var paths []fieldpath.Path
	for key := range manifest.Map(desired.Object, field) {
		path := fieldpath.Path{{Key: field}, {Key: key}}
		edited := p.Base != nil && p.Head != nil && !path.Same(p.Base.Object, p.Head.Object)
		wanted := manifest.String(desired.Object, field, key)
		found, isStored := manifest.Field(source, field, key).(string)
		if isStored && !edited && wanted != found && strings.TrimRight(wanted, "\n") == strings.TrimRight(found, "\n") {
			paths = append(paths, path)
		}
	}
	return paths
}
