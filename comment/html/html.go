// Package html draws a whole report as one page that needs no network.
//
// [Write] fills page.html with the answer from package summary (answer.go), the tree of clusters, apps and
// objects (tree.go) and their diffs (diffs.go). page.js adds the search, the filters and the keys. The report
// reaches the page only through html/template, and the page's policy allows no other script, style or request.
package html

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
)

var (
	//go:embed page.html
	layout string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

type page struct {
	Report diff.Report
	Answer answer
	Tree   tree
	Policy string
	Style  template.CSS
	Script template.JS
}

// Write prints the page for a report. It is always the same for the same report.
func Write(w io.Writer, report diff.Report) error {
	functions := template.FuncMap{
		"line": plain.Line, "lines": lines, "number": summary.Number, "objectName": summary.ObjectName,
		"isIdentifier": func(span summary.Span) bool { return span.Origin == summary.Identifier },
	}
	parsed, err := template.New("page").Funcs(functions).Parse(layout)
	if err != nil {
		return err
	}
	report = report.WithOutcomes()
	out := bufio.NewWriter(w)
	err = parsed.Execute(out, page{
		Report: report, Answer: newAnswer(report), Tree: newTree(report),
		Policy: policy(), Style: template.CSS(style), Script: template.JS(script),
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

// policy allows data: images for the empty icon, without which a browser asks the server for one.
func policy() string {
	return fmt.Sprintf("default-src 'none'; style-src '%s'; script-src '%s'; img-src data:; "+
		"base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'", hash(style), hash(script))
}

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

// lines is [plain.Line] for text that keeps its line breaks, such as a build error.
func lines(text string) string {
	all := strings.Split(strings.TrimRight(text, "\n"), "\n")
	for i, line := range all {
		all[i] = plain.Line(line)
	}
	return strings.Join(all, "\n")
}
