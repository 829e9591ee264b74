package ci

import (
	"crypto/rand"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/summary"
	"github.com/org/diffbot/internal/terminal"
)

const longestAnnotation = 4000

// logReport prints the report, or in a dry run the comment. Meanwhile the runner is told to
// ignore commands, until a token that no manifest can know.
func (j *job) logReport(report diff.Report, in inputs) {
	token := rand.Text()
	j.runner.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: token})
	defer j.runner.IssueCommand(&githubactions.Command{Name: token})
	if in.dryRun {
		j.runner.Infof("%s", strings.TrimSuffix(comment.Markdown(report, in.commentID), "\n"))
		return
	}
	_ = terminal.Write(j.Stdout, report, false) // the log is not worth failing for
}

func (j *job) fail(err error) int {
	j.runner.Errorf("%s", logText(err.Error()))
	return summary.ExitFailed
}

// logText prepares text for a command. go-githubactions encodes its line breaks, but not the
// older form of a command, which the runner finds anywhere in a line.
func logText(text string) string {
	lines := strings.Split(plain.Clip(text, longestAnnotation), "\n")
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(plain.Line(line), "##[", "## [")
	}
	return strings.Join(lines, "\n")
}
