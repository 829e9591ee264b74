package config

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/finding"
)

// Suggest returns a fix with some entries, which have the type of the list that it is for.
// It leaves out an entry that would not load.
func Suggest[Entry any](fix finding.Fix, entries ...Entry) finding.Fix {
	var lines []string
	for _, entry := range entries {
		if line, err := oneLine(entry); err == nil && loads(fix.Key, line) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	fix.Entries = strings.Join(lines, "\n")
	return fix
}

func loads(key, entry string) bool {
	_, fault := Parse([]byte(key + ": [" + entry + "]"))
	return fault == nil
}

// oneLine writes a struct in flow style, without its empty fields.
func oneLine[Entry any](entry Entry) (string, error) {
	var node yaml.Node
	if err := node.Encode(entry); err != nil {
		return "", err
	}
	var given []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		if value := pair[1]; value.Tag != "!!null" && len(value.Value)+len(value.Content) > 0 {
			given = append(given, pair...)
		}
	}
	node.Content = given
	eachNode(&node, func(n *yaml.Node) {
		switch {
		case n.Kind != yaml.ScalarNode:
			n.Style = yaml.FlowStyle
		case !plainText.MatchString(n.Value):
			// Only this style keeps any text on one line.
			n.Style = yaml.DoubleQuotedStyle
		}
	})
	line, err := yaml.Marshal(&node)
	return strings.TrimSpace(string(line)), err
}

var (
	plainText = regexp.MustCompile(`^[a-zA-Z][\w./-]*$`)
	globSign  = regexp.MustCompile(`[\\*?\[\]{}]`)
)

func eachNode(node *yaml.Node, visit func(*yaml.Node)) {
	visit(node)
	for _, child := range node.Content {
		eachNode(child, visit)
	}
}

// Literal returns the glob that matches only one path.
func Literal(path string) string { return globSign.ReplaceAllString(path, `\$0`) }

// Example stands in a suggested entry for a value that only the user knows.
const Example = "example"
