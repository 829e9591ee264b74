package kustomize

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

var (
	variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alnum:]]*$`)
	// expression matches an escaped dollar, or an expression with the name that it starts with.
	expression = regexp.MustCompile(`\$\$|\$\{#?([_[:alpha:]][_[:alnum:]]*)(?:[^{}]|\{[^{}]*\})*\}`)
)

// keptPrefix starts the name of a variable that stands for an expression that is to stay as it is written.
const keptPrefix = "DIFFBOT_KEPT_"

// substitute fills in variables, and returns the names of those that became empty.
func substitute(objects []Object, settings deployer.Substitution) (done []Object, undefined []string, err error) {
	if len(settings.Variables)+len(settings.Unknown) == 0 && !settings.More && !settings.Always {
		return objects, nil, nil
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Variables)) {
		if !variableName.MatchString(name) && !settings.Guessed && slices.ContainsFunc(objects, takesVariables(settings)) {
			const format = "no variable is substituted, since %q is no valid name: it may hold only letters, digits and _"
			return nil, nil, fmt.Errorf(format, name)
		}
	}
	for _, o := range objects {
		if !bytes.Contains(o.JSON, []byte("$")) || !takesVariables(settings)(o) {
			done = append(done, o)
			continue
		}
		filled, empty, err := fill(o, settings)
		switch {
		case settings.Guessed && (err != nil || len(settings.Variables) == 0):
			// It is only a guess that anything substitutes here, so its variables are marked and nothing more.
			filled.JSON = o.JSON
		case err != nil:
			message := fmt.Sprintf("%s: its variables cannot be substituted: an expression or its result is not valid", headOf(o.JSON).id())
			if o.Origin.File == "" {
				return nil, nil, errors.New(message)
			}
			return nil, nil, &Error{File: o.Origin.File, Line: o.Origin.Line, Message: message}
		case len(empty) > 0 && headOf(o.JSON).Kind == manifest.Secret.Kind:
			// What looks like a variable's name may be part of a value.
			undefined = append(undefined, "one in "+headOf(o.JSON).id().String())
		default:
			undefined = append(undefined, empty...)
		}
		done = append(done, filled)
	}
	slices.Sort(undefined)
	return done, slices.Compact(undefined), nil
}

func takesVariables(settings deployer.Substitution) func(Object) bool {
	const disabled = "disabled"
	return func(built Object) bool {
		var o manifest.Object
		if settings.Disable == "" || !bytes.Contains(built.JSON, []byte(disabled)) || o.UnmarshalJSON(built.JSON) != nil {
			return true
		}
		return manifest.String(o.Object, "metadata", "labels", settings.Disable) != disabled &&
			manifest.String(o.Object, "metadata", "annotations", settings.Disable) != disabled
	}
}

// fill works on YAML text, so a value can turn into a number. An expression whose value cannot be known stays.
func fill(o Object, settings deployer.Substitution) (filled Object, empty []string, err error) {
	text, err := yaml.JSONToYAML(o.JSON)
	if err != nil {
		return o, nil, err
	}
	kept := map[string]string{}
	text = expression.ReplaceAllFunc(text, func(written []byte) []byte {
		name := string(expression.FindSubmatch(written)[1])
		if !isUnknown(name, settings) {
			return written
		}
		o.Variables = append(o.Variables, name)
		standIn := keptPrefix + strconv.Itoa(len(kept))
		kept[standIn] = string(written)
		return []byte("${" + standIn + "}")
	})
	slices.Sort(o.Variables)
	o.Variables = slices.Compact(o.Variables)
	substituted, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		if written, isKept := kept[name]; isKept {
			return written, true
		}
		return strings.ReplaceAll(settings.Variables[name], "\n", ""), true
	})
	if err != nil {
		return o, nil, err
	}
	parsed, err := parse.Parse(string(text))
	if err != nil {
		return o, nil, err
	}
	empty = slices.DeleteFunc(withoutDefault(parsed.Root), func(name string) bool {
		_, isKnown := settings.Variables[name]
		return isKnown || kept[name] != "" || isUnknown(name, settings)
	})
	o.JSON, err = yaml.YAMLToJSON([]byte(substituted))
	return o, empty, err
}

// isUnknown reports whether a variable may have a value that only the cluster knows.
func isUnknown(name string, settings deployer.Substitution) bool {
	_, isKnown := settings.Variables[name]
	return !isKnown && variableName.MatchString(name) && (settings.More || slices.Contains(settings.Unknown, name))
}

// withoutDefault returns the variables that strict substitution needs a value for. It reads those in an unused default too.
func withoutDefault(nodes ...parse.Node) []string {
	var names []string
	for len(nodes) > 0 {
		last := nodes[len(nodes)-1]
		nodes = nodes[:len(nodes)-1]
		switch node := last.(type) {
		case *parse.ListNode:
			nodes = append(nodes, node.Nodes...)
		case *parse.FuncNode:
			nodes = append(nodes, node.Args...)
			if !slices.Contains([]string{"-", "+", "=", "?"}, strings.TrimPrefix(node.Name, ":")) {
				names = append(names, node.Param)
			}
		}
	}
	return names
}
