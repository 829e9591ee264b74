package check

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/kube/manifest"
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

// madeSecret returns the name of the Secret that an operator makes from an object, in its namespace, or "".
func madeSecret(o *manifest.Object) string {
	field, makes := secretMakers[manifest.KindOf(o)]
	if !makes {
		return ""
	}
	return cmp.Or(manifest.String(o.Object, field...), o.GetName())
}
