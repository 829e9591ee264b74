package manifest

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// A SecretMaker is a kind from which an operator makes a Secret. Its other fields are dotted paths into such an object.
type SecretMaker struct {
	Group, Kind string
	// Name leads to the Secret's name, and Metadata to its labels and annotations. Where those are unset, it gets the object's own.
	Name, Metadata string
	// Template leads to a map with the Secret's data. It is empty for a kind that does not show the keys.
	Template string
}

// SecretMakers are the kinds that are known to make a Secret.
var SecretMakers = []SecretMaker{
	{"external-secrets.io", "ExternalSecret", "spec.target.name", "spec.target.template.metadata", "spec.target.template"},
	{"bitnami.com", "SealedSecret", "metadata.name", "spec.template.metadata", "spec.template"},
	{"cert-manager.io", "Certificate", "spec.secretName", "spec.secretTemplate", ""},
	{"onepassword.com", "OnePasswordItem", "metadata.name", "metadata", ""},
	{"secrets.hashicorp.com", "VaultStaticSecret", "spec.destination.name", "spec.destination", ""},
	{"secrets.hashicorp.com", "VaultDynamicSecret", "spec.destination.name", "spec.destination", ""},
}

func secretMaker(kind schema.GroupKind) (SecretMaker, bool) {
	i := slices.IndexFunc(SecretMakers, func(m SecretMaker) bool { return m.Group == kind.Group && m.Kind == kind.Kind })
	if i < 0 {
		return SecretMaker{}, false
	}
	return SecretMakers[i], true
}

// MadeSecret returns the name of the Secret that an operator makes from an object, in its namespace, or "".
func MadeSecret(o *Object) string {
	maker, makes := secretMaker(KindOf(o))
	if !makes {
		return ""
	}
	return cmp.Or(String(o.Object, strings.Split(maker.Name, ".")...), o.GetName())
}

// MayMake reports whether an operator may make a Secret or a ConfigMap from a kind. It guesses from the name of an unknown one.
func MayMake(kind, made schema.GroupKind) bool {
	if made != Secret && made != ConfigMap {
		return false
	}
	if _, known := secretMaker(kind); known && made == Secret {
		return true
	}
	isNamedSo := strings.Contains(kind.Kind, made.Kind) || kind.Kind == "Certificate" || kind.Kind == "Bundle"
	return isNamedSo && !BuiltIn(kind.Group)
}

// DataValue returns a key of a ConfigMap or a Secret as a pod would read it.
func DataValue(o *Object, key string) (text string, found bool) {
	if text, found := Field(o.Object, "stringData", key).(string); found {
		return text, true
	}
	text, found = Field(o.Object, "data", key).(string)
	// What is not base64 is ciphertext or a variable.
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && KindOf(o) == Secret {
		return string(decoded), found
	}
	return text, found
}
