package actions

import (
	"crypto/rand"
	"strconv"
	"strings"

	"github.com/sethvargo/go-githubactions"

	"github.com/org/diffbot/comment"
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

// mostAnnotations is what GitHub shows of one severity, less one for a failure to publish.
const mostAnnotations = 9

// Show implements [ci.Provider], with annotations and the job summary.
func (j *Job) Show(draft comment.Draft) error {
	for _, finding := range ci.Findings(draft.Report, mostAnnotations) {
		j.runner.WithFieldsMap(annotationFields(finding)).Errorf("%s", logText(finding.Message))
	}
	return j.vars.appendTo("GITHUB_STEP_SUMMARY", draft.Summary())
}

func annotationFields(finding ci.Finding) map[string]string {
	fields := map[string]string{"title": logText(finding.Title)}
	if finding.Source.File == "" {
		return fields
	}
	fields["file"] = logText(finding.Source.File)
	if finding.Source.Line > 0 {
		fields["line"] = strconv.Itoa(finding.Source.Line)
	}
	return fields
}
