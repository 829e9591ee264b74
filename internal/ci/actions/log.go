package actions

import (
	"crypto/rand"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/plain"
)

const longestAnnotation = 4000

// Print implements [ci.Provider]. Meanwhile the runner is told to ignore commands, until a token
// that no manifest can know.
func (j *Job) Print(report string) {
	token := rand.Text()
	j.runner.IssueCommand(&githubactions.Command{Name: "stop-commands", Message: token})
	j.runner.Infof("%s", strings.TrimSuffix(report, "\n"))
	j.runner.IssueCommand(&githubactions.Command{Name: token})
}

// Log implements [ci.Provider].
func (j *Job) Log(level ci.Level, message string) {
	switch level {
	case ci.Info: // this is no command, so nothing encodes its line breaks
		j.runner.Infof("%s", logText(plain.Line(message)))
	case ci.Notice:
		j.runner.Noticef("%s", logText(message))
	case ci.Warning:
		j.runner.Warningf("%s", logText(message))
	case ci.Error:
		j.runner.Errorf("%s", logText(message))
	}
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
