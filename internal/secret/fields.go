package secret

import (
	"fmt"
	"slices"
	"strings"
)

// A scalar is a plain value in an object, with the key that it is under and the class of what names it.
type scalar struct {
	key   string
	class class
	value any
	// namesKey means that its place is for the name of a Secret's key.
	namesKey bool
}

// secretParts returns what is secret in a field for the name that it is under.
func (f scalar) secretParts() []span {
	if f.class == ordinary || f.namesKey && isKeyName(f.text()) {
		return nil
	}
	return f.class.secretIn(f.text())
}

// replaceFields replaces, in place, each string and number in a value.
func replaceFields(f scalar, replace func(scalar) any) any {
	switch value := f.value.(type) {
	case nil, bool, token, partial:
	case []any:
		flag := ordinary
		for i, item := range value {
			class := f.class
			if text, _ := item.(string); flag != ordinary && !strings.HasPrefix(text, "-") {
				class = flag
			}
			flag = flagClass(item)
			value[i] = replaceFields(scalar{key: f.key, class: class, value: item}, replace)
		}
	case map[string]any:
		valueClass := f.class
		for _, key := range nameKeys {
			if name, ok := value[key].(string); ok && value["value"] != nil {
				valueClass = max(valueClass, classify(name))
			}
		}
		for key, item := range value {
			class := classify(key)
			switch {
			case key == "value":
				class = valueClass
			case key == "secretKey" && value["remoteRef"] != nil: // An ExternalSecret's name for what it fetches.
				class = ordinary
			case f.key == "stringData":
				class = max(class, ambiguous)
			}
			namesKey := class != ordinary && listsKeys(f.key)
			value[key] = replaceFields(scalar{key, class, item, namesKey}, replace)
		}
	default:
		return replace(f)
	}
	return f.value
}

// flagClass is that of the next argument, if this one is a flag such as --password.
func flagClass(argument any) class {
	if text, _ := argument.(string); strings.HasPrefix(text, "-") && !strings.ContainsAny(text, "= \n") {
		return classify(text)
	}
	return ordinary
}

func (f scalar) text() string {
	if text, ok := f.value.(string); ok {
		return text
	}
	return fmt.Sprint(f.value)
}

// learnField learns what is secret in a field by its name or its form.
func (m *Masker) learnField(f scalar) any {
	text := f.text()
	for _, found := range append(f.secretParts(), m.byForm.find(text)...) {
		value := text[found.start:found.end]
		m.own.addCredential(value)
		// A server quotes the values that it refuses. The quotes keep a short one from matching a word.
		m.quoted.add(`"` + value + `"`)
	}
	return f.value
}

func (m *Masker) hideField(f scalar) any {
	if m.report.holdsDecrypted(f) {
		m.quoted.add(`"` + f.text() + `"`)
		return m.tokens.replace(f.value)
	}
	text := f.text()
	spans := f.secretParts()
	if identifies(f.key, text) {
		spans = append(spans, m.report.decryptedIn(f)...)
	} else {
		spans = slices.Concat(spans, m.byForm.find(text), find(text, m.own, m.report), findInBase64(text, m.own, m.report))
	}
	if len(spans) == 0 {
		return f.value
	}
	around, inside := cut(text, spans)
	if inside[0] == text {
		return m.tokens.replace(f.value)
	}
	hidden := partial{texts: around}
	for _, value := range inside {
		hidden.tokens = append(hidden.tokens, m.tokens.of(value))
	}
	return hidden
}

// hideKeys hides the entries whose key holds a secret value.
func (m *Masker) hideKeys(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			m.hideKeys(item)
		}
	case map[string]any:
		entries := map[string]any{}
		for key, item := range value {
			m.hideKeys(item)
			copied := len(key) >= shortestDistinctive && len(find(key, m.own, m.report)) > 0
			if copied && !objectName.MatchString(key) && !plainName.MatchString(key) {
				entries[key] = item
				delete(value, key)
			}
		}
		if len(entries) > 0 {
			entries[hiddenKeys] = value[hiddenKeys]
			value[hiddenKeys] = m.tokens.of(entries)
		}
	}
}
