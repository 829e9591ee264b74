package plan

import (
	"strings"
	"unicode"

	"github.com/org/diffbot/internal/kube/manifest"
)

// generatedStem returns an object's identity without the generated part of its name, and whether it has such a part.
// That is the hash of a ConfigMap or a Secret, or the number of a release's revision.
func generatedStem(pair *Pair) (stem manifest.ID, generated bool) {
	stem = pair.ID
	switch {
	case pair.Manifest().HasRandomName() && !pair.BasePolicy.Apply.Hook:
		stem.Name = strings.Join(strings.FieldsFunc(stem.Name, unicode.IsDigit), "")
	case stem.GroupKind == manifest.ConfigMap || stem.GroupKind == manifest.Secret:
		stem.Name = manifest.Stem(stem.Name)
	}
	return stem, stem != pair.ID
}
