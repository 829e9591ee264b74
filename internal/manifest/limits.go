package manifest

import (
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// Limits on input, set well above real use. docs/security.md lists them.
const (
	MaxDepth      = 200
	MaxAliasNodes = 500_000
	MaxObjects    = 20_000
)

var anchor = regexp.MustCompile(`&[\w-]+\s`)

// CheckAliases refuses a YAML document whose aliases expand without bound. It ignores other faults.
func CheckAliases(document []byte) error {
	var root yaml.Node
	if !anchor.Match(document) || yaml.Unmarshal(document, &root) != nil {
		return nil
	}
	budget := MaxAliasNodes
	if !expands(&root, false, 0, &budget) {
		return fmt.Errorf("YAML aliases expand past the limit of %d values or %d levels", MaxAliasNodes, MaxDepth)
	}
	return nil
}

// expands reports whether the values that aliases add below node fit the budget.
func expands(node *yaml.Node, aliased bool, level int, budget *int) bool {
	if aliased {
		if *budget--; *budget < 0 || level > MaxDepth {
			return false
		}
	}
	if node.Kind == yaml.AliasNode {
		return expands(node.Alias, true, level+1, budget)
	}
	for _, child := range node.Content {
		if !expands(child, aliased, level+1, budget) {
			return false
		}
	}
	return true
}

func depth(value any) int {
	deepest := 0
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	case map[string]any:
		for _, item := range value {
			deepest = max(deepest, depth(item))
		}
	default:
		return 0
	}
	return deepest + 1
}
