package argocd

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/org/diffbot/internal/deployer/gotemplate"
	"github.com/org/diffbot/internal/kube/manifest"
)

// templates fills in the strings of one set, in either of its two syntaxes.
type templates struct {
	// base holds the functions and options of goTemplate, and is nil without it.
	base   *template.Template
	parsed map[string]*template.Template
	// strict is the same, except that a missing key is always an error.
	strict *templates
	out    gotemplate.Output
}

func newTemplates(goTemplate bool, options []string) (*templates, error) {
	if !goTemplate {
		plain := &templates{}
		plain.strict = plain
		return plain, nil
	}
	for _, option := range options {
		if !slices.Contains([]string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}, option) {
			return nil, fmt.Errorf("%q in goTemplateOptions is not an option of Go's templates", option)
		}
	}
	with := func(options ...string) *templates {
		return &templates{base: template.New("").Funcs(functions()).Option(options...), parsed: map[string]*template.Template{}}
	}
	t := with(options...)
	t.strict = with("missingkey=error")
	return t, nil
}

func (t *templates) render(text string, params params) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	var err error
	if t.base == nil {
		err = substitute(&t.out, text, params)
	} else {
		err = t.execute(text, params)
	}
	return t.out.Take(), err
}

var tag = regexp.MustCompile(`(?s)\{\{(.*?)\}\}`)

// substitute is the syntax without goTemplate. A tag that names no string stays as it is.
func substitute(out io.Writer, text string, params params) error {
	written := 0
	for _, at := range tag.FindAllStringSubmatchIndex(text, -1) {
		if value, found := params[strings.TrimSpace(text[at[2]:at[3]])].(string); found {
			if _, err := fmt.Fprint(out, text[written:at[0]], value); err != nil {
				return err
			}
			written = at[1]
		}
	}
	_, err := fmt.Fprint(out, text[written:])
	return err
}

func (t *templates) execute(text string, params params) error {
	if t.parsed[text] == nil {
		parsed, err := t.base.New(gotemplate.Name).Parse(text)
		if err != nil {
			return templateError(err, nil)
		}
		t.parsed[text] = parsed
	}
	if err := t.parsed[text].Execute(&t.out, params); err != nil {
		return executionError{templateError(err, params)}
	}
	return nil
}

// An executionError is about a template that parses, so other parameters might do.
type executionError struct{ error }

func (e executionError) Unwrap() error { return e.error }

func templateError(err error, values params) error {
	if err == nil || errors.Is(err, gotemplate.ErrTooLong) {
		return err
	}
	return errors.New("a template fails: " + gotemplate.Cause(err, values))
}

// renderMap returns a copy with each key and string filled in by itself, so that no value changes its type.
func (t *templates) renderMap(fields map[string]any, params params) (map[string]any, error) {
	rendered := make(map[string]any, len(fields))
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name, keyErr := t.render(key, params)
		value, valueErr := t.renderValue(fields[key], params)
		if err := cmp.Or(keyErr, valueErr); err != nil {
			return nil, err
		}
		// The controller's copy loses a null, even in valuesObject.
		if value != nil {
			rendered[name] = value
		}
	}
	return rendered, nil
}

func (t *templates) renderValue(value any, params params) (any, error) {
	switch value := value.(type) {
	case string:
		return t.render(value, params)
	case map[string]any:
		return t.renderMap(value, params)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			rendered, err := t.renderValue(item, params)
			if err != nil {
				return nil, err
			}
			items[i] = rendered
		}
		return items, nil
	}
	return value, nil
}

// renderGenerator fills in the second half of a matrix with a result of the first. Its values may name
// its own parameters instead, and are then left for later.
func (t *templates) renderGenerator(written map[string]any, outer params) (map[string]any, error) {
	written = runtime.DeepCopyJSON(written)
	for _, kind := range generatorKinds(written) {
		generator := manifest.Map(written, kind)
		values := stringMap(generator, "values")
		children := manifest.Maps(generator, "generators")
		delete(generator, "values")
		delete(generator, "generators")
		rendered, err := t.renderMap(generator, outer)
		if err != nil {
			return nil, err
		}
		for key, value := range values {
			if text, err := t.strict.render(value, outer); err == nil {
				values[key] = text
			}
		}
		for i, child := range children {
			children[i], err = t.renderChild(child, outer)
			if err != nil {
				return nil, err
			}
		}
		rendered["values"] = values
		rendered["generators"] = children
		written[kind] = rendered
	}
	return written, nil
}

// renderChild fills in a nested generator, whose selector is a template too.
func (t *templates) renderChild(written map[string]any, outer params) (map[string]any, error) {
	child, err := t.renderGenerator(written, outer)
	if err != nil {
		return nil, err
	}
	child["selector"], err = t.renderValue(child["selector"], outer)
	return child, err
}
