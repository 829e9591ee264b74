package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
)

// hiddenKeys is the key of the one entry that replaces all those whose keys are secret.
const hiddenKeys = "(hidden keys)"

// A Masker hides the secrets of one object in all its versions. The zero value is ready to use,
// and knows no other object's secrets: [Set.Masker] returns one that does.
//
// While objects are compared, a hidden value is a token that equals another just when the values
// do. [Label] turns tokens into text that says nothing about the value.
type Masker struct {
	own, report *Set
	// quoted holds all that a message about this object could give away, however short.
	quoted   matcher
	tokens   tokenTable
	declared map[string]bool
	badKeys  map[string]bool
	byForm   formFinder
}

var (
	publicFields   = []string{"apiVersion", "kind", "metadata", "type", "immutable"}
	metadataFields = []string{
		"name", "generateName", "namespace", "labels", "annotations", "finalizers", "ownerReferences", "creationTimestamp",
	}
	validKey  = regexp.MustCompile(`^[-._a-zA-Z0-9]{1,253}$`)
	plainName = regexp.MustCompile(`^\.?(?:(?:[a-z]+\d?[-._]?)+|(?:[A-Z]+\d?[-._]?)+|[a-z]{2,}(?:[A-Z][a-z]{2,})+)$`)
)

// Declare marks the annotations of a manifest as fit to show. On a Secret any other annotation
// is hidden, since tools keep copies of the data there.
func (m *Masker) Declare(manifest map[string]any) {
	if m.declared == nil {
		m.declared = map[string]bool{}
	}
	for _, value := range annotations(manifest) {
		m.declared[fmt.Sprint(value)] = true
	}
}

// Hide replaces, in place, the secret values in an object and the fields that extra selects.
// Pass it the manifests first, so that it knows their values when it comes to the versions that are shown.
func (m *Masker) Hide(fields map[string]any, extra []field.Path) {
	m.learnFrom(fields, extra)
	if !isCRD(fields) {
		replaceFields(scalar{value: fields}, m.hideField)
		m.hideKeys(fields)
	}
}

// learnFrom hides what is secret for where it is, and learns that and all other secret values.
func (m *Masker) learnFrom(fields map[string]any, extra []field.Path) {
	m.own = cmp.Or(m.own, &Set{})
	m.own.addNames(fields)
	for _, path := range extra {
		path.Replace(fields, m.hideLeaves)
	}
	m.hideWithin(fields)
	if !isCRD(fields) {
		replaceFields(scalar{value: fields}, m.learnField)
	}
}

// isCRD is true of the one kind that is full of words such as "password", and has no values.
func isCRD(fields map[string]any) bool { return fields["kind"] == "CustomResourceDefinition" }

// hideWithin also finds Secrets that are embedded in other objects, as maps or as text.
func (m *Masker) hideWithin(value any) any {
	switch value := value.(type) {
	case string:
		if Encrypted(value) {
			return m.hide(value)
		}
		// These are hidden later, with the other secrets of the same text.
		for _, found := range findEmbeddedSecrets(value) {
			m.Learn(value[found.start:found.end])
		}
	case []any:
		for i, item := range value {
			value[i] = m.hideWithin(item)
		}
	case map[string]any:
		if isSecret(value) {
			m.hideSecret(value)
		}
		if target, _ := value["target"].(map[string]any); target["kind"] == "Secret" && value["patch"] != nil {
			value["patch"] = m.hideLeaves(value["patch"])
		}
		for key, item := range value {
			value[key] = m.hideWithin(item)
		}
	}
	return value
}

// isSecret tells a Secret from a reference to one, which has the same kind. No other core kind but
// ConfigMap has data, so one that does is a misspelt Secret.
func isSecret(fields map[string]any) bool {
	kind, _ := fields["kind"].(string)
	hasData := fields["data"] != nil || fields["stringData"] != nil
	isMisspelt := fields["apiVersion"] == "v1" && kind != "ConfigMap" && hasData
	isObject := hasData || fields["metadata"] != nil
	return isMisspelt || isObject && strings.EqualFold(kind, "Secret")
}

// hideSecret hides every field but the known public ones, so that a misspelt "data" is safe too.
func (m *Masker) hideSecret(fields map[string]any) {
	for field, value := range fields {
		if slices.Contains(publicFields, field) {
			continue
		}
		entries, isMap := value.(map[string]any)
		if !isMap {
			fields[field] = m.hide(value)
			continue
		}
		hidden := make(map[string]any, len(entries))
		strays := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			text, _ := entries[key].(string)
			spellings := withDecoded(text)
			switch plain := spellings[len(spellings)-1]; {
			case m.isStray(key, entries[key]):
				strays[key] = entries[key]
			case namesCluster(fields, key) && publicName.MatchString(plain):
				hidden[key] = text
			case isAddress(key, plain):
				m.quoted.addQuoted(text)
				hidden[key] = m.tokens.replace(text)
			default:
				hidden[key] = m.hide(entries[key])
			}
		}
		// They are one entry, as their number would tell a value's length.
		if len(strays) > 0 {
			hidden[hiddenKeys] = m.hide(strays)
		}
		fields[field] = hidden
	}
	m.hideInMetadata(fields)
}

// namesCluster reports whether a key of a Secret holds what Argo CD calls a cluster, which the report shows anyway.
func namesCluster(secret map[string]any, key string) bool {
	metadata, _ := secret["metadata"].(map[string]any)
	labels, _ := metadata["labels"].(map[string]any)
	return labels["argocd.argoproj.io/secret-type"] == "cluster" && (key == "name" || key == "project")
}

// hideInMetadata hides data that was indented too far, and the copies that tools keep in annotations.
func (m *Masker) hideInMetadata(secret map[string]any) {
	metadata, _ := secret["metadata"].(map[string]any)
	for field, value := range metadata {
		if !slices.Contains(metadataFields, field) {
			metadata[field] = m.hide(value)
		}
		entries, _ := value.(map[string]any)
		for key, entry := range entries {
			if _, nested := entry.(map[string]any); nested {
				entries[key] = m.hide(entry)
			}
		}
	}
	notes := annotations(secret)
	for key, value := range notes {
		if text := fmt.Sprint(value); !m.declared[text] || dataField.MatchString(text) || m.quoted.findsLong(text) {
			notes[key] = m.tokens.replace(value)
		}
	}
}

// isStray reports whether a key is most likely a part of a value: it is not valid, or it has no
// value and does not read like a name. It stays so in every version of the object.
func (m *Masker) isStray(key string, value any) bool {
	if m.badKeys[key] {
		return true
	}
	// A line of base64 that ends in "==" splits into a key and "=", which is "PQ==" in data.
	valueless := value == nil || value == "" || value == "PQ=="
	if validKey.MatchString(key) && (!valueless || plainName.MatchString(key)) {
		return false
	}
	if m.badKeys == nil {
		m.badKeys = map[string]bool{}
	}
	m.badKeys[key] = true
	m.Learn(key)
	return true
}

func (m *Masker) hideLeaves(value any) any {
	if fields, isMap := value.(map[string]any); isMap {
		for key, item := range fields {
			fields[key] = m.hideLeaves(item)
		}
		return fields
	}
	return m.hide(value)
}

func (m *Masker) hide(value any) any {
	eachLeaf(value, "", func(_ string, leaf any) { m.Learn(fmt.Sprint(leaf)) })
	return m.tokens.replace(value)
}

// FoldStringData moves a Secret's stringData into its data, in place, as the server does.
func FoldStringData(fields map[string]any) {
	plain, _ := fields["stringData"].(map[string]any)
	data, isMap := fields["data"].(map[string]any)
	isMalformed := !isMap && fields["data"] != nil
	if !isSecret(fields) || plain == nil || isMalformed {
		return
	}
	if data == nil {
		data = map[string]any{}
	}
	for key, value := range plain {
		if text, ok := value.(string); ok {
			value = base64.StdEncoding.EncodeToString([]byte(text))
		}
		data[key] = value
	}
	fields["data"] = data
	delete(fields, "stringData")
}

func annotations(fields map[string]any) map[string]any {
	metadata, _ := fields["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	return annotations
}
