package helmfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A syntaxError is a fault on which helmfile is sure to fail too. It quotes no value.
type syntaxError string

func (e syntaxError) Error() string { return string(e) }

func isSyntaxError(err error) bool {
	return errors.As(err, new(syntaxError))
}

var (
	// escapedAction matches the ways in which a template writes the braces of another.
	escapedAction = regexp.MustCompile("\\{\\{-?\\s*(`|\"\\{\\{)")
	yamlFault     = regexp.MustCompile(`(did not find expected|could not find expected|mapping values are not allowed|found character that)[^\n]*$`)
)

// isOldTemplate reports whether a helmfile makes sense only as a template. Before version 1, every helmfile was one.
func isOldTemplate(text string) bool {
	if !strings.Contains(text, "{{") {
		return false
	}
	return escapedAction.MatchString(text) || slices.ContainsFunc(separator.Split(text, -1), func(part string) bool {
		var node yaml.Node
		return yaml.Unmarshal([]byte(part), &node) != nil || hasBareAction(&node)
	})
}

// hasBareAction finds a {{ outside a string, which YAML takes for a map whose key is a map.
func hasBareAction(node *yaml.Node) bool {
	isAction := node.Kind == yaml.MappingNode && len(node.Content) > 0 && node.Content[0].Kind == yaml.MappingNode
	return isAction || slices.ContainsFunc(node.Content, hasBareAction)
}

// partError says why a part of a file is no helmfile.
func partError(name, part string) error {
	if err := unknownIn(part); err != nil {
		return err
	}
	var node yaml.Node
	if err := yaml.Unmarshal([]byte(part), &node); err != nil {
		return syntaxError(name + " is not valid YAML: " + cmp.Or(yamlFault.FindString(err.Error()), "helmfile build tells why"))
	}
	return fmt.Errorf("%s is not in the form of a helmfile", name)
}

// parseError is the error for a template that does not parse. helmfile may have a function that diffbot lacks.
func parseError(name string, cause error) error {
	if !isTemplate(name) || missingKey.MatchString(cause.Error()) {
		return cause
	}
	return syntaxError("the template " + name + " does not parse, and helmfile build tells why")
}
