package argocd

import (
	"encoding/json"
	"errors"
	"maps"
	"regexp"
	"strings"
	"sync"
	"text/template"

	"github.com/org/diffbot/internal/deployer/gotemplate"
)

// functions are those that a set's templates may call.
var functions = sync.OnceValue(func() template.FuncMap {
	all := gotemplate.Functions()
	maps.Copy(all, template.FuncMap{
		"normalize":     normalize,
		"slugify":       slugify,
		"toYaml":        gotemplate.ToYAML,
		"fromYaml":      fromYAML[map[string]any],
		"fromYamlArray": fromYAML[[]any],
	})
	return all
})

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// normalize makes a text fit for the name of an object.
func normalize(text string) string {
	const longest = 253
	name := notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(name[:min(longest, len(name))], "-.")
}

// slugify takes a text, and before it at most a length and whether to cut only between words.
func slugify(arguments ...any) (string, error) {
	var (
		text       string
		longest    = 50
		wholeWords = true
	)
	for i, argument := range arguments {
		ok := true
		switch i {
		case len(arguments) - 1:
			text, ok = argument.(string)
		case 0:
			longest, ok = argument.(int)
		case 1:
			wholeWords, ok = argument.(bool)
		}
		if !ok || longest < 0 {
			return "", errors.New("it takes a length, true or false, and a text")
		}
	}
	text = normalize(text)
	if !wholeWords {
		text = text[:min(longest, len(text))]
	}
	slug := strings.Join(strings.FieldsFunc(text, func(c rune) bool { return c == '-' || c == '.' }), "-")
	if longest == 0 || len(slug) <= longest {
		return slug, nil
	}
	if dash := strings.LastIndex(slug[:longest+1], "-"); dash >= 0 {
		return slug[:dash], nil
	}
	return slug[:longest], nil
}

// fromYAML reads every number as a float, as the controller does.
func fromYAML[T any](text string) (T, error) {
	var value T
	encoded, err := yamlToJSON([]byte(text))
	if err != nil {
		return value, err
	}
	if json.Unmarshal(encoded, &value) != nil {
		return value, errors.New("the YAML has the wrong shape")
	}
	return value, nil
}
