package yamlnode

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestLargeMapsGiveTheJSONThatKustomizeGives(t *testing.T) {
	var keys strings.Builder
	values := []string{"text", "7", "'7'", "null", "yes", "2026-01-02", "[a, {b: c}]", "{}", "|2\n     indented\n    less"}
	for i := range 3*smallMap + 1 {
		fmt.Fprintf(&keys, "  key-%d: %s\n", i, values[i%len(values)])
	}
	for name, test := range map[string]struct {
		more  string
		fails bool
	}{
		"plain keys":              {},
		"a large map inside":      {more: "  inner:\n" + strings.ReplaceAll("  "+keys.String(), "\n ", "\n   ")},
		"a merge":                 {more: "  <<: {key-0: loses, other: wins}\n"},
		"a key like a merge":      {more: "  '<<': text\n"},
		"a key that is repeated":  {more: "  key-0: again\n", fails: true},
		"a key that is no string": {more: "  8080: web\n", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			object := yaml.MustParse("kind: ConfigMap\ndata:\n" + keys.String() + test.more)
			want, wantErr := object.MarshalJSON()
			got, err := ToJSON(object)
			if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) || (err != nil) != test.fails {
				t.Errorf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
			}
		})
	}
}

// randomNode returns any mix of values, tags and styles, as transformers can leave behind.
func randomNode(random *rand.Rand, depth int) *yaml.Node {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	styles := []yaml.Style{0, 0, 0, 0, yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle, yaml.LiteralStyle, yaml.FoldedStyle, yaml.FlowStyle}
	node := &yaml.Node{Kind: yaml.ScalarNode, Style: styles[random.IntN(len(styles))]}
	if depth == 0 {
		node.Tag = pick("", "", "!!str", "!!str", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!timestamp")
		for range random.IntN(4) {
			node.Value += pick("a", "7", "0x1f", "1e3", ".inf", "-", "true", "no", "null", "~", "2026-01-02", "<<", "é", "😀",
				" ", "\n", "\n", "\t", "\u0085", "\xff", ": ", " #", ",", "'", `"`, `\`, "---", "...", "{", "*", "?")
		}
		return node
	}
	node.Content = []*yaml.Node{randomNode(random, depth-1)}
	node.Kind = yaml.SequenceNode
	if random.IntN(2) == 0 {
		node.Kind = yaml.MappingNode
		node.Content = []*yaml.Node{randomNode(random, 0), node.Content[0]}
	}
	return node
}

func TestAnyNodeGivesTheJSONThatKustomizeGives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const rounds = 30000
	plain := 0
	for range rounds {
		object := yaml.MustParse("first: a\nvalue: b\nlast: c")
		object.YNode().Content[3] = randomNode(random, random.IntN(3))
		object.YNode().Content = object.YNode().Content[:4+2*random.IntN(2)]
		if _, isPlain := PlainValue(object.YNode()); !isPlain {
			continue
		}
		plain++
		want, wantErr := object.MarshalJSON()
		got, err := ToJSON(object)
		if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("got %s, %v\nwant %s, %v\nfor %s", got, err, want, wantErr, object.MustString())
		}
	}
	if plain < rounds/10 {
		t.Errorf("only %d of %d objects are decoded directly", plain, rounds)
	}
}
