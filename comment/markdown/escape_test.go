package markdown

import (
	"flag"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"

	"github.com/org/diffbot/diff"
)

const ownSite = "https://forge.example.com/"

var hostile = []string{
	"/close", "\n/merge", "!1", "~label", "%milestone", "&1", `\(x\)`, "[a b]", "[a b]: c", "[x] ", "[[a b]]", "[diffbot:run]", "(", ")",
	"`", "``", "```", "\n````\n", "~~~", "</details>", "<details>", "</summary>", "</code>", "<img src=x>", "<!--", "-->",
	"<!-- diffbot:default -->", "|", `\|`, `\`, "@name", "@org/team", "#1", "GH-1", "a/b#2", ":tada:", "$x$", "&#64;name",
	"[a](http://example.com)", "www.example.com", "a@example.com", "**", "_a_", "~~a~~", "# ", "> ", "- ", "1. ", "---", "[^1]", "[ ] ",
	"\n", "\n\n", "\r", "\t", "    ", " ", "\x00", "\x1b[2J", "\u202e", "\u2028", "\xff", "é", "word", ".", "%s", "a-long-registry.example.com/team/", "\n@@ ", " @@\n", "\n+", "\n-",
}

func hostileText(t *rapid.T) string {
	s := strings.Join(rapid.SliceOfN(rapid.SampledFrom(hostile), 0, 5).Draw(t, "text"), "")
	return strings.Repeat(s, rapid.SampledFrom([]int{1, 1, 1, 1, 1, 1, 1, 150}).Draw(t, "repeat"))
}

func hostileReport(t *rapid.T) diff.Report {
	anyText := rapid.Custom(hostileText)
	// Few distinct texts make for groups.
	str := rapid.SampledFrom(append(rapid.SliceOfN(anyText, 1, 8).Draw(t, "texts"), ""))
	strs := rapid.SliceOfN(str, 0, 2)
	versions := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) diff.VersionChange {
		return diff.VersionChange{Name: str.Draw(t, "name"), From: str.Draw(t, "from"), To: str.Draw(t, "to")}
	}), 0, 2)
	notes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) diff.Note {
		code := rapid.OneOf(str, rapid.SampledFrom([]string{
			"data-loss", "needs-force", "drift", "stays-live", "unverified", "schema-unchecked",
			"pods-refused", "broken-reference", "owned-twice", "reinstalls", "restarts", "hook",
		}))
		return diff.Note{Code: code.Draw(t, "code"), Message: str.Draw(t, "message")}
	}), 0, 2)
	actions := rapid.SampledFrom([]diff.Action{diff.Update, diff.Create, diff.Delete, diff.Recreate, diff.Rename, diff.Rejected, diff.Unchanged})
	changes := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) diff.Change {
		return diff.Change{
			Action: actions.Draw(t, "action"), Kind: str.Draw(t, "kind"), Namespace: str.Draw(t, "namespace"), Name: anyText.Draw(t, "name"),
			PreviousName: str.Draw(t, "previous"), Reasons: strs.Draw(t, "reasons"), Notes: notes.Draw(t, "notes"),
			Diff:   fmt.Sprintf("@@ %s @@\n-%s\n+%s\n", str.Draw(t, "field"), str.Draw(t, "old"), str.Draw(t, "new")),
			Source: &diff.Source{File: str.Draw(t, "file"), Line: 3},
			Images: versions.Draw(t, "images"), Charts: versions.Draw(t, "charts"),
		}
	}), 0, 20)
	targets := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) diff.Target {
		deployer := diff.Deployer{Kind: str.Draw(t, "kind"), Name: str.Draw(t, "deployer")}
		chart := diff.VersionChange{Name: str.Draw(t, "chart"), From: str.Draw(t, "from"), To: str.Draw(t, "to")}
		return diff.Target{
			Cluster: str.Draw(t, "cluster"), Clusters: strs.Draw(t, "clusters"),
			Deployer: rapid.SampledFrom([]*diff.Deployer{nil, &deployer}).Draw(t, "deployed"),
			Chart:    rapid.SampledFrom([]*diff.VersionChange{nil, &chart}).Draw(t, "rendered"),
			Name:     str.Draw(t, "name"), Mode: rapid.OneOf(str, rapid.Just("mirror")).Draw(t, "mode"), KubeVersion: str.Draw(t, "version"),
			Error: str.Draw(t, "error"), ErrorSource: rapid.SampledFrom([]*diff.Source{nil, {}}).Draw(t, "source"),
			Warnings: strs.Draw(t, "warnings"), Remarks: strs.Draw(t, "remarks"), Changes: changes.Draw(t, "changes"),
		}
	}), 0, 5)
	return diff.Report{
		Base: str.Draw(t, "base"), Head: str.Draw(t, "head"), Error: str.Draw(t, "error"),
		Warnings: rapid.SliceOfN(anyText, 0, 8).Draw(t, "warnings"), Remarks: strs.Draw(t, "remarks"), Targets: targets.Draw(t, "targets"),
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		report, id := hostileReport(t), hostileText(t)
		limit := rapid.SampledFrom([]int{commentLimit, SmallestLimit, 10_000}).Draw(t, "limit")
		options := Options{ID: id, Limit: limit, Dialect: rapid.SampledFrom([]Dialect{GitHub, GitLab, Gitea}).Draw(t, "dialect")}
		if rapid.Bool().Draw(t, "links") {
			options.RunURL = ownSite + hostileText(t)
			options.Command = hostileText(t)
			options.FileURL = func(source diff.Source) string { return ownSite + source.File }
		}
		body := Comment(report, options)
		if len(body) > limit {
			t.Fatalf("%d bytes, over the limit of %d", len(body), limit)
		}
		if err := checkMarkup(body); err != nil {
			t.Fatalf("%v in:\n%s", err, body)
		}
		if !HasMarker(body, id) || body != Comment(report, options) {
			t.Fatal("the marker is missing, or the same report gave another comment")
		}
	})
}

var (
	ownHTML     = regexp.MustCompile(`<code>[^<>]*</code>|</?(details|summary|sub|p|br)>|<details open>|^<!-- diffbot:[^<> ]+ -->`)
	activeProse = regexp.MustCompile("(?i)[@<>`|\\\\$&*_~%]|[#!]\\d|gh-\\d|:\\w+:")
)

// checkMarkup parses a comment as GitHub would, and returns an error if it has markup that
// diffbot does not write, or anything outside code that GitHub would act on.
func checkMarkup(body string) error {
	if !utf8.ValidString(body) || strings.ContainsFunc(body, func(c rune) bool { return c != '\n' && c != '\t' && unicode.In(c, unicode.Cc, unicode.Cf) }) {
		return fmt.Errorf("a hidden character")
	}
	if n := strings.Count(body, markerPrefix); n != 1 {
		return fmt.Errorf("%d markers", n)
	}
	if strings.Contains(body, "\n/") {
		return fmt.Errorf("a line that GitLab could run as a quick action")
	}
	source := []byte(body)
	document := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser().Parse(text.NewReader(source))
	depth, headings := 0, 0
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		var prose string
		switch node := node.(type) {
		case *ast.CodeSpan:
			return ast.WalkSkipChildren, nil
		case *ast.FencedCodeBlock:
			if string(node.Language(source)) != "diff" || node.NextSibling() == nil {
				return ast.WalkStop, fmt.Errorf("a stray or unclosed fence")
			}
		case *ast.HTMLBlock:
			raw := string(node.Lines().Value(source))
			depth += strings.Count(raw, "<details") - strings.Count(raw, "</details>")
			prose = ownHTML.ReplaceAllString(raw, " ")
		case *ast.RawHTML:
			prose = ownHTML.ReplaceAllString(string(node.Segments.Value(source)), " ")
		case *ast.Text:
			prose = string(node.Value(source))
		case *ast.Link:
			if !strings.HasPrefix(string(node.Destination), ownSite) {
				return ast.WalkStop, fmt.Errorf("a link to %s", node.Destination)
			}
		case *ast.LinkReferenceDefinition:
			if !strings.HasPrefix(string(node.Label), "diffbot:") {
				return ast.WalkStop, fmt.Errorf("a definition of %s", node.Label)
			}
		case *ast.Heading:
			headings++
		case *ast.Blockquote:
			if depth > 0 || node.Parent() != document {
				return ast.WalkStop, fmt.Errorf("an alert that GitHub would not draw")
			}
		case *ast.List:
			if node.IsOrdered() {
				return ast.WalkStop, fmt.Errorf("a numbered list")
			}
		case *ast.Document, *ast.Paragraph, *ast.TextBlock, *ast.ListItem, *ast.Emphasis, *east.Table, *east.TableHeader, *east.TableRow, *east.TableCell:
		default:
			return ast.WalkStop, fmt.Errorf("a node of kind %s", node.Kind())
		}
		if depth < 0 || activeProse.MatchString(prose) {
			return ast.WalkStop, fmt.Errorf("%q outside code, at depth %d", prose, depth)
		}
		return ast.WalkContinue, nil
	})
	if err == nil && (depth != 0 || headings != 1) {
		return fmt.Errorf("%d unclosed folds and %d headings", depth, headings)
	}
	return err
}
