package helmfile

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/helm"
)

// A marker is a word that stands for a text which is unknown. It names the cause, and ends in a digest of all
// that the text may depend on, so that an edit of that shows.
const (
	markerPrefix = "diffbot_unknown_"
	secretCause  = "secret"
)

// The functions that a rewritten template calls with a marker.
const (
	printMarker  = "diffbotPrint"
	failOnMarker = "diffbotFail"
	tryBothWays  = "diffbotTry"
)

var (
	markerText      = regexp.MustCompile(markerPrefix + `([a-zA-Z]+)_[0-9a-f]{16}`)
	secretReference = regexp.MustCompile(`\b(secret)?ref\+\w+://`)
	// outsideFunctions are those whose results the repository does not tell, or that diffbot does not have.
	outsideFunctions = []string{
		"exec", "envExec", "env", "requiredEnv", "expandenv", "fetchSecretValue", "expandSecretRefs", "getHostByName",
		"readDir", "readDirEntries", "setValueAtPath",
	}
	// changesMap matches the functions that change an argument.
	changesMap = regexp.MustCompile(`^(set|unset|setValueAtPath|(mustM|m)erge(Overwrite)?)$`)
)

// An unknownError says why a template has no result. It quotes no value.
type unknownError string

func (e unknownError) Error() string { return string(e) }

func marker(cause string, dependsOn ...any) string {
	return markerPrefix + cause + "_" + digest(dependsOn...)[:16]
}

// unknownIn returns the cause of the first marker in a text, or nil.
func unknownIn(text string) error {
	match := markerText.FindStringSubmatch(text)
	switch {
	case match == nil:
		return nil
	case match[1] == secretCause:
		return unknownError("it depends on a value that is encrypted or in a secret store")
	}
	return unknownError("it depends on the template function " + match[1] + ", which diffbot never runs")
}

// storedSecretIn returns an error if some values have one that helmfile takes from a secret store.
func storedSecretIn(text string) error {
	if secretReference.MatchString(text) {
		return unknownIn(marker(secretCause))
	}
	return nil
}

// A rewriter takes out of a template each pipeline whose result is unknown, before any function can change or test it.
type rewriter struct {
	files fs.FS
	scope scope
	// keys and variables have a marker for each name that leads to something unknown.
	keys, variables map[string]string
}

var valuesFields = []string{"Values", "StateValues"}

func newRewriter(files fs.FS, in scope) rewriter {
	r := rewriter{files: files, scope: in, keys: map[string]string{}, variables: map[string]string{}}
	helm.FindValues(in.state.values(), func(at deployer.ValuePath, value any) bool {
		if found := markerText.FindString(fmt.Sprint(value)); found != "" {
			for _, key := range slices.Concat(at, valuesFields, []string{"Environment"}) {
				r.keys[key] = found
			}
		}
		return false
	})
	return r
}

func (r rewriter) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *parse.ActionNode:
			r.pipeline(node.Pipe, printMarker)
		case *parse.TemplateNode:
			r.pipeline(node.Pipe, failOnMarker)
		case *parse.IfNode:
			r.branch(&node.BranchNode, tryBothWays)
		case *parse.WithNode:
			r.branch(&node.BranchNode, failOnMarker)
		case *parse.RangeNode:
			r.branch(&node.BranchNode, failOnMarker)
		}
	}
}

func (r rewriter) branch(node *parse.BranchNode, function string) {
	r.pipeline(node.Pipe, function)
	r.list(node.List)
	r.list(node.ElseList)
}

// pipeline makes an unknown one a call of a function with its marker.
func (r rewriter) pipeline(pipe *parse.PipeNode, function string) {
	if pipe == nil {
		return
	}
	var markers, paths []string
	var data []any
	for _, word := range words(pipe) {
		if found := r.markerOf(word); found != "" {
			markers = append(markers, found)
		}
		switch word := word.(type) {
		case *parse.IdentifierNode:
			if changesMap.MatchString(word.Ident) {
				function = failOnMarker
			}
		case *parse.StringNode:
			paths = append(paths, pathsIn(path.Dir(r.scope.file), word.Text)...)
		case *parse.FieldNode, *parse.VariableNode, *parse.DotNode:
			data = append(data, r.dataAt(word))
		}
	}
	if len(markers) == 0 {
		return
	}
	// A command may be a script in the repository.
	sum, _ := digestFiles(r.files, digest(pipe.String(), markers), paths)
	sum = digest(sum, data)
	text := marker(markerText.FindStringSubmatch(markers[0])[1], sum)
	for _, variable := range pipe.Decl {
		r.variables[variable.Ident[0]] = text
	}
	if pipe.IsAssign {
		// A loop may lead back to a use of the variable that has been passed.
		function = failOnMarker
	}
	argument := &parse.StringNode{NodeType: parse.NodeString, Pos: pipe.Pos, Quoted: strconv.Quote(text), Text: text}
	call := []parse.Node{parse.NewIdentifier(function).SetPos(pipe.Pos), argument}
	pipe.Cmds = []*parse.CommandNode{{NodeType: parse.NodeCommand, Pos: pipe.Pos, Args: call}}
}

// dataAt returns what a word reads: one value if it spells out the path to that, or else all data.
func (r rewriter) dataAt(word parse.Node) any {
	keys := strings.Split(strings.TrimPrefix(word.String(), "$"), ".")
	if len(keys) > 2 && keys[0] == "" {
		if value := manifest.Field(r.scope.data, keys[1:]...); value != nil {
			return value
		}
	}
	return r.scope.data
}

// markerOf returns a marker if a word of a pipeline may give something unknown.
func (r rewriter) markerOf(word parse.Node) string {
	var fields []string
	switch word := word.(type) {
	case *parse.IdentifierNode:
		if slices.Contains(outsideFunctions, word.Ident) {
			return marker(word.Ident)
		}
	case *parse.StringNode:
		fields = []string{word.Text}
	case *parse.FieldNode:
		fields = word.Ident
	case *parse.ChainNode:
		fields = word.Field
	case *parse.VariableNode:
		if found := r.variables[word.Ident[0]]; found != "" {
			return found
		}
		fields = word.Ident
	}
	if len(fields) == 0 {
		return ""
	}
	readsValues := slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(valuesFields, field) })
	if readsValues && r.scope.state.hiddenKeys {
		return marker(secretCause)
	}
	return r.keys[fields[len(fields)-1]]
}

// words returns the operands and functions of a pipeline, at any depth.
func words(node parse.Node) []parse.Node {
	switch node := node.(type) {
	case *parse.PipeNode:
		var all []parse.Node
		for _, command := range node.Cmds {
			for _, argument := range command.Args {
				all = append(all, words(argument)...)
			}
		}
		return all
	case *parse.ChainNode:
		return append(words(node.Node), node)
	}
	return []parse.Node{node}
}
