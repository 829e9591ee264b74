package actions

import (
	"strconv"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/internal/ci"
)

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
