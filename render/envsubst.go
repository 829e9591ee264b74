package render

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// expression matches an escaped dollar, or an expression with the name that it starts with.
var expression = regexp.MustCompile(`\$\$|` + manifest.Variable.String())

// keptPrefix starts the name of a variable that stands for an expression that is to stay as it is written.
const keptPrefix = "DIFFBOT_KEPT_"

// fill works on YAML text, so a value can turn into a number. An expression whose value cannot be known stays.
func fill(m *manifest.Manifest, settings deployer.Substitution) (filled *manifest.Manifest, empty []string, err error) {
	filled = new(*m)
	text, err := yaml.Marshal(m.Object.Object)
	if err != nil {
		return filled, nil, err
	}
	kept := map[string]string{}
	text = expression.ReplaceAllFunc(text, func(written []byte) []byte {
		name := string(expression.FindSubmatch(written)[1])
		if !isUnknown(name, settings) {
			return written
		}
		filled.Variables = append(filled.Variables, name)
		standIn := keptPrefix + strconv.Itoa(len(kept))
		kept[standIn] = string(written)
		return []byte("${" + standIn + "}")
	})
	slices.Sort(filled.Variables)
	filled.Variables = slices.Compact(filled.Variables)
	substituted, err := envsubst.Eval(string(text), func(name string) (string, bool) {
		if written, isKept := kept[name]; isKept {
			return written, true
		}
		return strings.ReplaceAll(settings.Variables[name], "\n", ""), true
	})
	if err != nil {
		return filled, nil, err
	}
	parsed, err := parse.Parse(string(text))
	if err != nil {
		return filled, nil, err
	}
	empty = slices.DeleteFunc(withoutDefault(parsed.Root), func(name string) bool {
		_, isKnown := settings.Variables[name]
		return isKnown || kept[name] != "" || isUnknown(name, settings)
	})
	encoded, err := yaml.YAMLToJSON([]byte(substituted))
	filled.Object = &manifest.Object{}
	return filled, empty, cmp.Or(err, kubejson.Unmarshal(encoded, &filled.Object.Object))
}

// isUnknown reports whether a variable may have a value that only the cluster knows.
func isUnknown(name string, settings deployer.Substitution) bool {
	_, isKnown := settings.Variables[name]
	mayBeSet := settings.More || slices.Contains(settings.Unknown, name)
	return !isKnown && manifest.VariableName.MatchString(name) && mayBeSet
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
