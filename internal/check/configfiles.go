package check

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

func init() { register(invalidFiles) }

// A fileFormat is one that the name of a ConfigMap's key promises.
type fileFormat struct {
	name string
	// parse returns an error that quotes nothing of the text, which may hold a secret.
	parse func(text string) error
}

var fileFormats = map[string]fileFormat{
	".json": {"JSON", parseJSON},
	".toml": {"TOML", parseTOML},
	".yaml": {"YAML", parseYAML},
	".yml":  {"YAML", parseYAML},
}

// invalidFiles finds the keys of ConfigMaps that parsed in the base, and do not now.
func invalidFiles(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if o.id.GroupKind != manifest.ConfigMap || !hasKnownEdit(o) {
			continue
		}
		// The pair also has the base of a generated ConfigMap, whose name changes.
		base, _ := o.pair.Objects()
		before := textFiles(base)
		after := textFiles(o.head)
		for _, key := range slices.Sorted(maps.Keys(after)) {
			if note, found := syntaxNote(key, before[key], after[key]); found {
				findings = append(findings, Finding{Target: o.target, Pair: o.pair, Note: note})
			}
		}
	}
	return findings, nil
}

// hasKnownEdit reports whether the change adds or edits an object, and its manifest is what the cluster will get.
func hasKnownEdit(o *deployedObject) bool {
	return o.head != nil && o.selected() && !o.opaque && !o.pair.Manifest().ShapedByLookup && o.edited()
}

// textFiles returns the keys of a ConfigMap that can be read.
func textFiles(o *manifest.Object) map[string]string {
	if o == nil {
		return nil
	}
	files := stringMap(manifest.Map(o.Object, "data"))
	maps.DeleteFunc(files, func(_, text string) bool { return secret.Encrypted(text) })
	return files
}

func syntaxNote(key, before, after string) (finding.Note, bool) {
	if before == after || strings.TrimSpace(before) == "" {
		return finding.Note{}, false
	}
	format, known := fileFormats[path.Ext(key)]
	isTemplate := holdsTemplate
	if rulesInFile(key, before) != nil {
		format = fileFormats[".yaml"]
		isTemplate = holdsRuleTemplate
	} else if !known {
		return finding.Note{}, false
	}
	err := format.parse(after)
	if err == nil || isTemplate(before, after) || format.parse(before) != nil {
		return finding.Note{}, false
	}
	if format.name == "JSON" && parseJSON(withoutJSONComments(after)) == nil {
		return finding.DoubtfulConfig.Note("", "Its key "+key+" now has comments, which JSON does not allow. Check that its reader does."), true
	}
	return finding.InvalidConfig.Note("", fmt.Sprintf("Its key %s is no longer valid %s. Correct %v.", key, format.name, err)), true
}

// parseYAML checks only the syntax. Which tags exist, and whether a key may repeat, is up to the file's reader.
func parseYAML(text string) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case err == nil:
		case errors.Is(err, io.EOF), strings.Contains(err.Error(), "incompatible YAML document"):
			// The second is about a %YAML 1.2 line, which other parsers accept.
			return nil
		default:
			located := manifest.LocateIn([]byte(text), err, 1)
			return fmt.Errorf("it near line %d: %s", located.Line, strings.TrimPrefix(located.Err.Error(), "invalid YAML: "))
		}
	}
}

var quotedCharacter = regexp.MustCompile(`'[\pL\pN]' | in literal .*`)

func parseJSON(text string) error {
	text = strings.TrimPrefix(text, "\ufeff")
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	if !isSyntax {
		return nil
	}
	line := 1 + strings.Count(text[:max(0, syntax.Offset-1)], "\n")
	return fmt.Errorf("line %d: %s", line, quotedCharacter.ReplaceAllString(syntax.Error(), ""))
}

var jsonStringOrComment = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|//.*|/\*(?s:.*?)\*/`)

func withoutJSONComments(text string) string {
	return jsonStringOrComment.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '"' {
			return match
		}
		return ""
	})
}

// parseTOML gives only the line, as the parser's messages quote values.
func parseTOML(text string) error {
	var document map[string]any
	_, err := toml.Decode(text, &document)
	if syntax, isSyntax := errors.AsType[toml.ParseError](err); isSyntax {
		return fmt.Errorf("line %d", syntax.Position.Line)
	}
	return nil
}

// placeholderStart covers Go templates, Jinja, ERB, envsubst, and the markers that scripts replace with sed.
const placeholderStart = `\{\{|\{%|<%|[%#]\{|\[\[ [.$]|\$[{(A-Za-z_]|__[A-Z]\w*__|@[A-Z]\w*@|%[A-Z]\w*%`

var (
	anyPlaceholder = regexp.MustCompile(placeholderStart)
	// structuralPlaceholder stands where it may give whole lines or blocks.
	structuralPlaceholder = regexp.MustCompile(`(?m)^[ \t#]*(?:- +)?(?:` + placeholderStart + `)|: +\{\{`)
	// quotedPlaceholders is a string whose placeholders are only names, such as the legend of a dashboard.
	quotedPlaceholders = regexp.MustCompile(`"(?:[^"\\{}\n]|\\.|\{\{ *[\w.$]+ *\}\}|\{[^{}"%\n]*\})*"`)
	ruleTemplate       = regexp.MustCompile(`(?m)^\{\{|\{%|<%|\$\{`)
)

// holdsTemplate reports whether a file may be valid once a program has filled it in. A placeholder inside a value
// does not count if it is quoted, or if its line parsed in the base.
func holdsTemplate(before, after string) bool {
	known := map[string]bool{}
	for line := range strings.Lines(before) {
		known[strings.TrimSpace(line)] = true
	}
	for line := range strings.Lines(after) {
		unquoted := quotedPlaceholders.ReplaceAllString(line, `""`)
		isNew := !known[strings.TrimSpace(line)]
		if structuralPlaceholder.MatchString(unquoted) || isNew && anyPlaceholder.MatchString(unquoted) {
			return true
		}
	}
	return false
}

// holdsRuleTemplate passes over the templates in annotations, which Prometheus fills in after it has parsed the file.
func holdsRuleTemplate(before, after string) bool {
	return ruleTemplate.MatchString(after) && holdsTemplate(before, after)
}
