package discover

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/manifest"
)

// schema returns a CRD that serves a kind. A repository often holds a copy for each environment,
// so the one whose path is most like near wins.
func (r *revision) schema(gvk schema.GroupVersionKind, near string) *manifest.Object {
	files := slices.Clone(r.scan().crds[gvk.Group])
	slices.SortStableFunc(files, func(a, b string) int { return likeness(b, near) - likeness(a, near) })
	for _, name := range files {
		for _, crd := range r.objectsMentioning(name, gvk.Kind) {
			if Defines(crd, gvk) {
				return crd
			}
		}
	}
	return nil
}

// Defines reports whether an object is a CRD that serves a kind in a version.
func Defines(crd *manifest.Object, gvk schema.GroupVersionKind) bool {
	return crd.GroupVersionKind() == manifest.CRD.WithVersion("v1") && manifest.Defined(crd) == gvk.GroupKind() &&
		slices.Contains(manifest.ServedVersions(crd), gvk.Version)
}

// likeness counts the folder names that two paths share, and twice those that they start with.
func likeness(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	score, leading := 0, true
	for i, name := range as {
		if leading = leading && i < len(bs) && bs[i] == name; leading {
			score++
		}
		if slices.Contains(bs, name) {
			score++
		}
	}
	return score
}
