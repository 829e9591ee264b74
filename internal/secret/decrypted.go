package secret

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// Decrypted holds the files that Git has only as ciphertext.
type Decrypted struct {
	// Versions are the texts of each file, by its path.
	Versions map[string][]string
	Private  Private
}

// A Setting is a value with the key that it is under. The key tells a short value from one that is equal by chance.
type Setting struct{ Key, Value string }

// SettingOf returns the setting for a scalar. A number has the same text whatever its Go type.
func SettingOf(key string, value any) Setting {
	if number, ok := value.(float64); ok {
		return Setting{key, strconv.FormatFloat(number, 'f', -1, 64)}
	}
	return Setting{key, fmt.Sprint(value)}
}

// countsUnderAnyKey reports whether the value is unlikely to fill a field by chance.
func (s Setting) countsUnderAnyKey() bool {
	return len(s.Value) >= longSecret && !constant.MatchString(s.Value) && !switchWord.MatchString(s.Value)
}

// WentInto reports whether a text under any key is the value, or was built from it.
func (s Setting) WentInto(text string) bool {
	isCopy := text == s.Value || distinctive(s.Value) && strings.Contains(text, s.Value)
	return isCopy && s.countsUnderAnyKey()
}

var documentStart = regexp.MustCompile(`(?m)^---`)

// SettingsIn returns the values of a file of YAML or JSON, or else those of its lines. It leaves out what identifies a manifest.
func SettingsIn(text string) []Setting {
	var settings []Setting
	for _, part := range documentStart.Split(text, -1) {
		var document map[string]any
		if yaml.Unmarshal([]byte(part), &document) != nil {
			settings = append(settings, settingsInLines(part)...)
			continue
		}
		if document["apiVersion"] != nil && document["kind"] != nil {
			notes := annotations(document)
			for _, key := range publicFields {
				delete(document, key)
			}
			document["annotations"] = notes
		}
		eachLeaf(document, "", func(key string, leaf any) {
			settings = append(settings, SettingOf(key, leaf))
			// A text may hold settings too, as a file in a ConfigMap and a generator's literals do.
			if inner, _ := leaf.(string); strings.ContainsAny(inner, "\n=") {
				settings = append(settings, settingsInLines(inner)...)
			}
		})
	}
	slices.SortFunc(settings, func(a, b Setting) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value)) })
	return slices.Compact(settings)
}

func settingsInLines(text string) []Setting {
	var settings []Setting
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		match := settingLine.FindStringSubmatch(line)
		if match == nil {
			settings = append(settings, Setting{Value: line})
			continue
		}
		value := line[len(match[0]):]
		settings = append(settings, Setting{match[1], value}, Setting{match[1], strings.Trim(value, `"',`)})
	}
	return slices.DeleteFunc(settings, func(s Setting) bool { return !strings.ContainsFunc(s.Value, isWordRune) })
}

// AddDecrypted adds every value of some files.
func (s *Set) AddDecrypted(files Decrypted) {
	for _, versions := range files.Versions {
		for _, text := range versions {
			s.addDecryptedFile(text)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.private = s.private.With(files.Private)
}

func (s *Set) addDecryptedFile(text string) {
	settings := SettingsIn(text)
	for _, setting := range settings {
		if !constant.MatchString(setting.Value) {
			s.addCredential(setting.Value)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.decrypted == nil {
		s.decrypted = map[Setting]bool{}
	}
	s.decrypted[Setting{Value: strings.TrimSpace(text)}] = true
	s.decrypted[Setting{Value: base64.StdEncoding.EncodeToString([]byte(text))}] = true
	for _, setting := range settings {
		s.decrypted[setting] = true
		// Too short to be looked for inside a text, a value still counts where it fills a field.
		if setting.countsUnderAnyKey() {
			s.decryptedParts.add(setting.Value)
			s.decrypted[Setting{Value: setting.Value}] = true
		}
	}
}

// HasDecrypted reports whether the data of a Secret or a ConfigMap has an entry from a decrypted file.
func (s *Set) HasDecrypted(data any) (found bool) {
	eachLeaf(data, "", func(key string, leaf any) {
		for _, text := range withDecoded(fmt.Sprint(leaf)) {
			found = found || s.holdsDecrypted(scalar{key: key, value: text}) || s.holdsPrivate(text)
		}
	})
	return found
}

func (s *Set) holdsPrivate(text string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.private.FoundIn(text)
}

// decryptedIn finds decrypted values in a reference, such as an image, where other secrets stay visible. The set may be nil.
func (s *Set) decryptedIn(f scalar) []span {
	if s == nil || slices.Contains([]string{"apiVersion", "kind", "name", "namespace"}, f.key) {
		return nil
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	text := f.text()
	if s.names[text] {
		return nil
	}
	spans := append(s.decryptedParts.find(text), s.private.find(text)...)
	return slices.DeleteFunc(spans, func(found span) bool { return s.names[text[found.start:found.end]] })
}

// holdsDecrypted reports whether a field is a decrypted file, or one of its values. The set may be nil.
func (s *Set) holdsDecrypted(f scalar) bool {
	if s == nil {
		return false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.decrypted == nil {
		return false
	}
	setting := SettingOf(f.key, f.value)
	setting.Value = strings.TrimSpace(setting.Value)
	// A name refers to something, and an object's own is in the report's headings.
	isName := f.key == "name" || f.key == "kind" || f.key == "apiVersion" || s.names[setting.Value]
	// kustomize breaks the base64 of a binary file into lines.
	unbroken := Setting{Value: strings.ReplaceAll(setting.Value, "\n", "")}
	wasDecrypted := s.decrypted[setting] || s.decrypted[Setting{Value: setting.Value}] || s.decrypted[unbroken]
	return setting.Value != "" && !isName && wasDecrypted
}
