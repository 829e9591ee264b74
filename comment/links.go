package comment

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/source/git"
)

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
	options := markdown.Options{ID: d.ID, Dialect: d.Links.Dialect, RunURL: d.Links.Run, Command: d.Command}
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
