package secret

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// This file is about the values that go into a template, where it is not known what the template makes of them.

var (
	// readable matches names, hosts, paths, flags, versions and words, which someone chose to be understood.
	readable = regexp.MustCompile(`^[-/*.]*` + nameWord + `(?:[-._/:@=,*]+` + nameWord + `)*/?$|^v?\d+[.:]\d[\w.:/@+-]*$|^[\d.]+[a-zA-Z]{0,2}$|` +
		`^[A-Z][a-z]+(?:[-_/][A-Z][a-z]+)+$|^sha256:|^[a-z+]+://|^arn:`)
	// dottedName is a field's path or a key, such as spec.nodeName.
	dottedName = regexp.MustCompile(`^[a-z]{2,}(?:\.[a-z]{2,}(?:[A-Z][a-z]{2,}|ID|IP|UR[LI])*)+$`)
	// choiceKey is a name under which a value refers to something, or picks one of several.
	choiceKey = regexp.MustCompile(`(?i)(?:name|selector|featureGate|cipher|algorithm|class|policy|type)s?$`)
	// secretsKey is a name such as secrets or secretEnv, whose entries a chart puts into a Secret.
	secretsKey = regexp.MustCompile(`^(?i:(?:extra|env)?secrets?(?:env|data|values)?|stringData|credentials)$`)
)

// isOpaque reports whether a value reads like nothing but a credential.
func isOpaque(value string) bool {
	isWord := len(value) >= shortestDistinctive && !strings.ContainsAny(value, " \n") && !variables.MatchString(value)
	isName := isKeyName(value) || dottedName.MatchString(value)
	return isWord && !isName && !readable.MatchString(value) && !constant.MatchString(value)
}

// PublicSetting reports whether the value at a path of a chart's values is one that no chart treats as secret.
func PublicSetting(path []string) bool {
	if len(path) == 0 {
		return false
	}
	last := path[len(path)-1]
	underImage := len(path) > 1 && strings.HasSuffix(strings.ToLower(path[len(path)-2]), "image")
	switch last {
	case "image", "imageTag", "imagePullPolicy", "replicas", "replicaCount", "minReplicas", "maxReplicas", "storageClass", "storageClassName":
		return true
	case "registry", "repository", "name", "tag", "digest", "pullPolicy":
		return underImage
	}
	return slices.Contains(path, "resources") && (slices.Contains(path, "limits") || slices.Contains(path, "requests"))
}

// Named returns those of some values that are secret by their name or their form.
func Named(values any) []string {
	var found []string
	replaceFields(scalar{value: clone(values)}, func(f scalar) any {
		text := f.text()
		for _, s := range append(f.secretParts(), findInText(text, inObject)...) {
			found = append(found, text[s.start:s.end])
		}
		return nil
	})
	return found
}

// Finder returns a test of whether a text holds one of some values, however short, or what is secret by its form.
func Finder(values []string) func(text string) bool {
	var quoted matcher
	for _, value := range values {
		quoted.addQuoted(value)
	}
	return func(text string) bool { return len(quoted.find(text)) > 0 || len(findSecrets(text, inObject)) > 0 }
}

// Suspected returns those of some values that a template may put into a Secret, whatever their names.
// A value that is a YAML map in a string counts for the values in it.
func Suspected(values any) []string {
	var found []string
	var visit func(value any, path []string)
	visit = func(value any, path []string) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				visit(item, path)
			}
		case map[string]any:
			for key, item := range value {
				visit(item, append(slices.Clip(path), key))
			}
		case string:
			var document map[string]any
			if len(path) == 0 && yaml.Unmarshal([]byte(value), &document) == nil {
				visit(document, path)
				return
			}
			last := len(path) - 1
			isEntry := last > 0 && secretsKey.MatchString(path[last-1]) && isSecretEntry(path[last], value)
			isChoice := last >= 0 && choiceKey.MatchString(path[last])
			if !PublicSetting(path) && (isEntry || !isChoice && isOpaque(value)) {
				found = append(found, value)
			}
		}
	}
	visit(values, nil)
	return found
}

// isSecretEntry tells an entry of a Secret from a setting beside it, such as the Secret's name.
func isSecretEntry(key, value string) bool {
	return key == strings.ToUpper(key) && isLiteral(value) && !isAddress(key, value)
}

var (
	tplText = regexp.MustCompile(`(cannot parse template|error during tpl function execution)(?: for)? "(?:[^"\\]|\\.)*"`)
	goDump  = regexp.MustCompile(`(?s)map\[\S+:.*\]|map\[string\][^{]{0,20}\{.*\}`)
)

// ScrubTemplateError removes from the message of a Go template the data that it dumps, and the secrets among its values.
func ScrubTemplateError(message string, values map[string]any) string {
	const shortest = 4
	message = goDump.ReplaceAllString(tplText.ReplaceAllString(message, "$1"), "a map")
	var quoted matcher
	for _, value := range slices.Concat(Named(values), Suspected(values)) {
		if len(value) >= shortest {
			quoted.add(value)
			inQuotes := strconv.Quote(value)
			quoted.add(inQuotes[1 : len(inQuotes)-1])
		}
	}
	return replace(message, append(quoted.find(message), findSecrets(message, inMessage)...))
}
