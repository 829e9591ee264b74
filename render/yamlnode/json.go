// Package yamlnode decodes kustomize's YAML nodes to the values that kustomize gives, in less time.
package yamlnode

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	mergeKey = "<<"
	// smallMap is the number of keys up to which a map is decoded in one piece.
	smallMap = 100
)

// ToJSON gives what the object's MarshalJSON does, in a time that is linear in the size of its maps.
func ToJSON(object *yaml.RNode) ([]byte, error) {
	if fields, isPlain := PlainValue(object.YNode()); isPlain {
		return json.Marshal(fields)
	}
	// As in kustomize, the text decides the type of a value that a transformer has set.
	text, err := object.String()
	if err != nil {
		return nil, err
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return nil, err
	}
	divideMaps(&root)
	fields := map[string]any{}
	if err := root.Decode(&fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// PlainValue decodes a node without printing and parsing it, which is a fifth of a build. It reports false
// unless the text is sure to give the same value.
func PlainValue(node *yaml.Node) (any, bool) {
	hasComment := node.HeadComment != "" || node.LineComment != "" || node.FootComment != ""
	if hasComment || node.Anchor != "" || node.Style&(yaml.TaggedStyle|yaml.FoldedStyle) != 0 {
		return nil, false
	}
	if node.Kind == yaml.ScalarNode {
		return plainScalar(node)
	}
	items := make([]any, len(node.Content))
	for i, inner := range node.Content {
		var isPlain bool
		if items[i], isPlain = PlainValue(inner); !isPlain {
			return nil, false
		}
	}
	if node.Kind != yaml.MappingNode {
		return items, node.Kind == yaml.SequenceNode && node.ShortTag() == yaml.NodeTagSeq
	}
	fields := make(map[string]any, len(items)/2)
	for pair := range slices.Chunk(items, 2) {
		if key, isText := pair[0].(string); isText && len(pair) == 2 {
			fields[key] = pair[1]
		}
	}
	// A key that is repeated or is no text leaves the map short.
	return fields, 2*len(fields) == len(items) && node.ShortTag() == yaml.NodeTagMap
}

func plainScalar(node *yaml.Node) (any, bool) {
	switch tag := node.ShortTag(); tag {
	case yaml.NodeTagString:
		return node.Value, node.Value != mergeKey && isPlainText(node.Value)
	case yaml.NodeTagInt, yaml.NodeTagFloat, yaml.NodeTagBool, yaml.NodeTagNull:
		// A transformer may set a value and leave the tag or the quotes of the one before.
		untagged := yaml.Node{Kind: yaml.ScalarNode, Value: node.Value}
		if node.Style != 0 || node.Value == "" || untagged.ShortTag() != tag {
			return nil, false
		}
		var value any
		err := untagged.Decode(&value)
		return value, err == nil
	}
	return nil, false
}

// isPlainText leaves out the white space and the characters that the printer may get wrong.
func isPlainText(text string) bool {
	isOdd := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	return !strings.HasPrefix(text, " ") && !strings.HasPrefix(text, "\n") && !strings.ContainsFunc(text, isOdd)
}

// divideMaps writes each large map as a merge of small ones, since the decoder compares every two keys of a map.
func divideMaps(node *yaml.Node) {
	for _, inner := range node.Content {
		divideMaps(inner)
	}
	if node.Kind != yaml.MappingNode || len(node.Content) <= 2*smallMap || !hasPlainKeys(node) {
		return
	}
	merged := &yaml.Node{Kind: yaml.SequenceNode}
	for content := range slices.Chunk(node.Content, 2*smallMap) {
		merged.Content = append(merged.Content, &yaml.Node{Kind: yaml.MappingNode, Content: content})
	}
	node.Content = []*yaml.Node{{Kind: yaml.ScalarNode, Tag: yaml.MergeTag, Value: mergeKey}, merged}
}

// hasPlainKeys reports whether a map's keys are all different strings. If not, the decoder has an error to give.
func hasPlainKeys(mapping *yaml.Node) bool {
	seen := map[string]bool{mergeKey: true}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key := pair[0]
		if key.Kind != yaml.ScalarNode || key.ShortTag() != yaml.NodeTagString || seen[key.Value] {
			return false
		}
		seen[key.Value] = true
	}
	return true
}
