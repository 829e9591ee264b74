package verdict

import (
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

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
