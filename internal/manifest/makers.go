package manifest

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// secretMakers holds, for each kind from which an operator makes a Secret, the field that names the Secret.
// Where that is empty, the Secret has the object's own name.
var secretMakers = map[schema.GroupKind][]string{
	{Group: "external-secrets.io", Kind: "ExternalSecret"}:       {"spec", "target", "name"},
	{Group: "bitnami.com", Kind: "SealedSecret"}:                 {"metadata", "name"},
	{Group: "cert-manager.io", Kind: "Certificate"}:              {"spec", "secretName"},
	{Group: "onepassword.com", Kind: "OnePasswordItem"}:          {"metadata", "name"},
	{Group: "secrets.hashicorp.com", Kind: "VaultStaticSecret"}:  {"spec", "destination", "name"},
	{Group: "secrets.hashicorp.com", Kind: "VaultDynamicSecret"}: {"spec", "destination", "name"},
}

// SecretMakers returns the kinds from which an operator makes a Secret, in no order.
func SecretMakers() []schema.GroupKind { return slices.Collect(maps.Keys(secretMakers)) }

// MadeSecret returns the name of the Secret that an operator makes from an object, in its namespace, or "".
func MadeSecret(o *Object) string {
	field, makes := secretMakers[KindOf(o)]
	if !makes {
		return ""
	}
	return cmp.Or(String(o.Object, field...), o.GetName())
}
