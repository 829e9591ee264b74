package ci

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/org/diffbot/comment/markdown"
	"github.com/org/diffbot/diff"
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

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Options returns those of a comment whose files are at a commit.
func (l Links) Options(commentID, commit string) markdown.Options {
	options := markdown.Options{ID: commentID, Dialect: l.Dialect, RunURL: l.Run}
	if l.Files != "" && commitID.MatchString(commit) {
		options.FileURL = func(source diff.Source) string { return fileURL(l.Files+"/"+commit, source) }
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

// localCommand shows the same report in a clone. It fetches first, since no branch holds a forge's merge commit.
func localCommand(report diff.Report, args []string) string {
	if !commitID.MatchString(report.Base) || !commitID.MatchString(report.Head) {
		return ""
	}
	command := fmt.Sprintf("git fetch origin %s && diffbot diff --base %.12s --head %.12s", report.Head, report.Base, report.Head)
	for _, arg := range args {
		command += " " + shellWord(arg)
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w./:,+-][\w./:,+=@-]*$`)

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
