package kustomize

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

const (
	mergeKey = "<<"
	// smallMap is the number of keys up to which a map is decoded in one piece.
	smallMap = 100
)

// toJSON gives what the object's MarshalJSON does, in a time that is linear in the size of its maps.
func toJSON(object *yaml.RNode) ([]byte, error) {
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
