package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on input, set well above real use. docs/security.md lists them.
const (
	MaxDepth      = 200
	MaxAliasNodes = 500_000
	MaxObjects    = 20_000
)

// ErrTooMany means that a build is past [MaxObjects].
var ErrTooMany = fmt.Errorf("the target has more than the limit of %d objects", MaxObjects)

var listKind = regexp.MustCompile(`kind["']?\s*:\s*["']?\w*List\b`)

// CountObjects returns how many objects a document holds, and whether it is a list. Only a list is parsed.
func CountObjects(document []byte) (count int, isList bool) {
	if !bytes.Contains(document, []byte("kind")) {
		return 0, false
	}
	var root yaml.Node
	if !bytes.Contains(document, []byte("items")) || !bytes.Contains(document, []byte("List")) || !listKind.Match(document) ||
		yaml.Unmarshal(document, &root) != nil || len(root.Content) == 0 || listItems(root.Content[0]) == nil {
		return 1, false
	}
	return countItems(root.Content[0], 0), true
}

// countItems stops counting once it is past the limit.
func countItems(node *yaml.Node, level int) int {
	items := listItems(node)
	if items == nil || level > MaxDepth {
		return 1
	}
	count := 0
	for i := 0; i < len(items.Content) && count <= MaxObjects; i++ {
		count += max(1, countItems(items.Content[i], level+1))
	}
	return count
}

// listItems returns nil unless the node is a list of objects.
func listItems(node *yaml.Node) *yaml.Node {
	node = cmp.Or(node.Alias, node)
	var items *yaml.Node
	isList := false
	for i := 1; i < len(node.Content) && node.Kind == yaml.MappingNode; i += 2 {
		switch value := cmp.Or(node.Content[i].Alias, node.Content[i]); node.Content[i-1].Value {
		case "kind":
			isList = strings.HasSuffix(value.Value, "List")
		case "items":
			items = value
		}
	}
	if !isList {
		return nil
	}
	return items
}

var anchor = regexp.MustCompile(`&[\w-]+\s`)

// MayHaveAliases reports whether YAML may decode to much more than its size.
func MayHaveAliases(text []byte) bool { return anchor.Match(text) }

// CheckAliases refuses a YAML document whose aliases expand without bound. It ignores other faults.
func CheckAliases(document []byte) error {
	var root yaml.Node
	if !MayHaveAliases(document) || yaml.Unmarshal(document, &root) != nil {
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
		*budget--
		if *budget < 0 || level > MaxDepth {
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
