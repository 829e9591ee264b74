package ci

import (
	"errors"
	"strings"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/internal/forge/github"
	"github.com/org/diffbot/internal/plain"
)

var errNoToken = errors.New("the input github-token is empty")

// excuse lets the job pass without a comment where that is to be expected, and says why the report
// is in the job summary alone. It returns any other error.
func (j *job) excuse(err error) error {
	var why string
	switch {
	case errors.Is(err, errNoToken):
		why = err.Error() + ". It needs a token with the permission pull-requests: write."
	case github.LacksPermission(err):
		j.runner.Infof("diffbot: %s", logText(plain.Line(err.Error())))
		why = "the token lacks the permission pull-requests: write. On a pull request from a fork it always does; diffbot post can comment for those."
	case github.Locked(err), errors.Is(err, comment.ErrReadOnly):
		// In code, GitHub's words cannot become markup in the summary.
		why = "`" + strings.ReplaceAll(plain.Line(plain.Clip(err.Error(), 1000)), "`", "'") + "`"
	default:
		return err
	}
	j.runner.Warningf("The report is in the job summary only: %s", logText(why))
	return j.appendTo("GITHUB_STEP_SUMMARY", "\n> [!NOTE]\n> No comment was posted: "+why+"\n")
}
