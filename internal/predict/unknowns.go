package predict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

// unknowns are the manifests of an object, seen for what only its deployer or a cluster knows.
type unknowns []*manifest.Manifest

// fields returns those whose real value only a cluster has.
func (u unknowns) fields() []field.Path {
	var paths []field.Path
	for _, m := range u {
		madeUp, _ := field.ParseAll(slices.Concat(m.RandomFields, m.LookupFields)...)
		paths = append(paths, madeUp...)
		if len(m.Variables) > 0 {
			paths = append(paths, variableFields(nil, m.Object.Object)...)
		}
	}
	return paths
}

// variables names those that are left in either manifest.
func (u unknowns) variables() []string {
	var names []string
	for _, m := range u {
		names = append(names, m.Variables...)
	}
	return distinct(names)
}

// assumed says why either manifest may differ as a whole from what the deployer sends, or returns "".
func (u unknowns) assumed() string {
	var why string
	for _, m := range u {
		why = cmp.Or(m.Assumed, why)
	}
	return why
}

// reason says why a manifest is not what the deployer will send, or returns "".
func (u unknowns) reason() string {
	switch variables := u.variables(); {
	case u.assumed() != "":
		return u.assumed()
	case len(variables) > 0 && manifest.KindOf(u[0].Object) == manifest.Secret:
		// In a Secret, what looks like a variable's name may be part of a value.
		return "it holds variables whose values are unknown"
	case len(variables) > 0:
		return "the value of ${" + strings.Join(variables, "}, ${") + "} is unknown"
	case slices.ContainsFunc(u, isEncrypted):
		return "it is encrypted with SOPS"
	case slices.ContainsFunc(u, usesVault):
		return "it holds a placeholder for a value from a vault"
	}
	return ""
}

func isEncrypted(m *manifest.Manifest) bool {
	return (m.Object.Object["sops"] != nil || manifest.KindOf(m.Object) == manifest.Secret) && manifest.Holds(m.Object.Object, secret.Encrypted)
}
