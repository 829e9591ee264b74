// Package comment turns a report into what people read, and keeps the one comment on a pull request up to date.
//
// [Markdown] writes the comment, and [Summary] the longer version for a job summary. Both always
// fit GitHub's limits, and no text in the report can become markup or notify anyone. [Post] posts it
// on GitHub. A [Draft] does the same with links and on any forge, and [Write] prints a report.
//
// Only the names that the examples use are stable. The other exports and the subpackages may change in any
// release: summary decides what is said, markdown, terminal and html draw it, and forge has the forges' APIs.
package comment

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/org/diffbot/comment/html"
	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/comment/terminal"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/source/git"
)

// A Draft is a report with all that its comment needs.
type Draft struct {
	Report diff.Report
	// ID is as for [Markdown].
	ID    string
	Links Links
	// Command shows the same report on a reviewer's machine.
	Command string
	// Accepted means that the pull request has the label diffbot:accepted, so the check passes whatever was found.
	Accepted bool
	// PageURL is where the HTML page of the report is kept, if anywhere.
	PageURL string
}

// Markdown returns the comment for a report: at most 65,536 bytes, and always the same for the
// same arguments. The id tells the comments of several jobs apart; empty means "default".
func Markdown(report diff.Report, id string) string { return Draft{Report: report, ID: id}.Markdown() }

// Summary returns the longer version of the comment, which fits a job summary.
func Summary(report diff.Report, id string) string { return Draft{Report: report, ID: id}.Summary() }

// Markdown returns the comment, within the limit of the forge that its links lead to.
func (d Draft) Markdown() string { return markdown.Comment(d.Report, d.options()) }

// Summary returns the longer version of the comment.
func (d Draft) Summary() string { return markdown.JobSummary(d.Report, d.options()) }

// Write prints a report in a format: text, markdown, html or json.
func Write(w io.Writer, report diff.Report, format string, color bool) error {
	switch format {
	case "text":
		return terminal.Write(w, report, color)
	case "html":
		return html.Write(w, report)
	case "markdown":
		_, err := io.WriteString(w, Markdown(report, ""))
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// Links are a job's addresses on the web. One that is not known is empty.
type Links struct {
	// Dialect is the Markdown of the forge that they lead to.
	Dialect markdown.Dialect
	// Run is the page with the job's summary or log, which hold what a comment leaves out.
	Run string
	// Files leads to a file once a commit and a path are added.
	Files string
}

func (d Draft) options() markdown.Options {
	options := markdown.Options{
		ID: d.ID, Dialect: d.Links.Dialect, RunURL: d.Links.Run, PageURL: d.PageURL, Command: d.Command, Accepted: d.Accepted,
	}
	if d.Links.Files != "" && git.IsCommitID(d.Report.Head) {
		options.FileURL = func(source diff.Source) string { return fileURL(d.Links.Files+"/"+d.Report.Head, source) }
	}
	return options
}

func fileURL(tree string, source diff.Source) string {
	if !filepath.IsLocal(source.File) {
		return ""
	}
	address := tree
	for segment := range strings.SplitSeq(filepath.Clean(source.File), "/") {
		address += "/" + url.PathEscape(segment)
	}
	if source.Line > 0 {
		address += fmt.Sprintf("#L%d", source.Line)
	}
	return address
}
