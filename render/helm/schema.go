package helm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	chart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/worker"
)

// A schemaCheck validates values as Helm does. Helm's own function would let a $ref read any file,
// quote values, and fail on a placeholder.
type schemaCheck struct {
	parent           *worker.Parent
	secrets, unknown []deployer.ValuePath

	problems []string
	warnings []finding.Warning
}

// run checks a chart and its dependencies. prefix leads to the chart's values from the top.
func (s *schemaCheck) run(c *chart.Chart, values map[string]any, prefix deployer.ValuePath) {
	if c.Schema != nil {
		s.validate(c, values, prefix)
	}
	for _, sub := range c.Dependencies() {
		if own, ok := values[sub.Name()].(map[string]any); ok {
			s.run(sub, own, append(slices.Clip(prefix), sub.Name()))
		}
	}
}

func (s *schemaCheck) validate(c *chart.Chart, values map[string]any, prefix deployer.ValuePath) {
	schema, err := s.compile(c.Schema)
	if unloaded, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		cause := secret.DropCredentials(fmt.Sprint(unloaded.Err))
		s.warnings = append(s.warnings, finding.NoValuesSchema.Warn(c.Name(), cause, secret.DropCredentials(unloaded.URL)))
		return
	}
	if err != nil {
		s.problems = append(s.problems, "the values.schema.json of "+c.Name()+" is not a valid schema")
		return
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); ok {
		s.problems = append(s.problems, s.explain(invalid, prefix)...)
	}
}

func (s *schemaCheck) compile(text []byte) (*jsonschema.Schema, error) {
	const name = "file:///values.schema.json"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(s)
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
}

// Load implements [jsonschema.URLLoader].
func (s *schemaCheck) Load(url string) (any, error) {
	switch scheme, _, _ := strings.Cut(url, ":"); scheme {
	case "urn":
		return true, nil
	case "http", "https":
		content, err := s.parent.Download(url)
		if err != nil {
			return nil, err
		}
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(content))
		if err != nil {
			return nil, errors.New("it is not JSON")
		}
		return document, nil
	}
	return nil, errors.New("only http and https URLs are followed")
}

// explain returns the problems that would remain whatever the unknown values are.
func (s *schemaCheck) explain(e *jsonschema.ValidationError, prefix deployer.ValuePath) []string {
	at := slices.Concat(prefix, e.InstanceLocation)
	if len(prefix) > 0 && hasPrefix(e.InstanceLocation, deployer.ValuePath{"global"}) {
		at = e.InstanceLocation
	}
	choice := false
	switch e.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf, *kind.Contains:
		choice = true
	}
	var problems []string
	for _, cause := range e.Causes {
		found := s.explain(cause, prefix)
		if choice && len(found) == 0 {
			return nil
		}
		problems = append(problems, found...)
	}
	if len(e.Causes) > 0 || anyAtOrBelow(s.unknown, at) && !aboutShape(e.ErrorKind, at, s.unknown) {
		return problems
	}
	return []string{cmp.Or(keyOf(at), "the top level") + ": " + s.describe(e.ErrorKind, at)}
}

// aboutShape reports whether a problem is with the keys or the type of a map or list, and not with what is in it.
func aboutShape(problem jsonschema.ErrorKind, at deployer.ValuePath, leaves []deployer.ValuePath) bool {
	switch problem.(type) {
	case *kind.Required, *kind.AdditionalProperties, *kind.Type:
		return !slices.ContainsFunc(leaves, func(leaf deployer.ValuePath) bool { return slices.Equal(leaf, at) })
	}
	return false
}

func (s *schemaCheck) describe(problem jsonschema.ErrorKind, at deployer.ValuePath) string {
	hidden := anyAtOrBelow(s.secrets, at) && !aboutShape(problem, at, s.secrets)
	switch problem := problem.(type) {
	case *kind.Pattern:
		return "does not match the pattern " + problem.Want
	case *kind.Format:
		return "is not a valid " + problem.Want
	case *kind.AdditionalProperties:
		slices.Sort(problem.Properties)
		hidden = slices.ContainsFunc(problem.Properties, func(key string) bool {
			return anyAtOrBelow(s.secrets, append(slices.Clip(at), key))
		})
	}
	if hidden {
		return "a value from a Secret fails the rule " + strings.Join(problem.KeywordPath(), "/")
	}
	return problem.LocalizedString(message.NewPrinter(language.English))
}

func (s *schemaCheck) err() *fault {
	const most = 5
	if len(s.problems) == 0 {
		return nil
	}
	problems := slices.Compact(slices.Sorted(slices.Values(s.problems)))
	if len(problems) > most {
		problems = append(problems[:most], fmt.Sprintf("and %d more", len(problems)-most))
	}
	return &fault{Error: build.Error{Message: "the values do not fit the chart's schema: " + strings.Join(problems, "; ")}, certain: true}
}

// keyOf spells a path as helm --set does, but with a list's index as one more key.
func keyOf(at deployer.ValuePath) string {
	keys := make([]string, len(at))
	for i, key := range at {
		keys[i] = strings.ReplaceAll(key, ".", `\.`)
	}
	return strings.Join(keys, ".")
}
