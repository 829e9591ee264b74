package actions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/plain"
)

// Finish implements [ci.Provider]. It saves the report and writes the step's outputs.
func (j *Job) Finish(result ci.Result) error {
	var noteErr error
	if result.NoComment != nil {
		why := j.host.whyNoComment(result.NoComment)
		j.Log(ci.Info, "diffbot: "+result.NoComment.Error())
		j.Log(ci.Warning, fmt.Sprintf("The report is in %s only: %s", j.host.reportPlace, why))
		noteErr = j.vars.appendTo("GITHUB_STEP_SUMMARY", "\n> [!NOTE]\n> No comment was posted: "+why+"\n")
	}
	saved, saveErr := save(result, j.vars("RUNNER_TEMP"))
	lines := outputs(result.Report, saved, result.CommentURL)
	if j.vars.uploadsPage() { // for the Action's own next step
		lines += "artifact=" + plain.Line(saved.page) + "\n"
	}
	return errors.Join(noteErr, saveErr, j.vars.appendTo("GITHUB_OUTPUT", lines))
}

// whyNoComment returns Markdown.
func (h host) whyNoComment(err error) string {
	if errors.Is(err, ci.ErrNoToken) {
		return "the input github-token is empty. It needs a token with " + h.permission + "."
	}
	reason := err.Error()
	switch forge.CauseOf(err) {
	case forge.NoPermission:
		return "the token lacks " + h.permission + ". On a pull request from a fork it always does; diffbot post can comment for those."
	case forge.Forbidden:
		reason = h.likelyCause(err)
	}
	// In code, the forge's words cannot become markup.
	return "`" + strings.ReplaceAll(plain.Line(plain.Clip(reason, 1000)), "`", "'") + "`"
}

func (h host) likelyCause(denial error) string {
	return fmt.Sprintf("%v; the likely cause: the token lacks %s", denial, h.permission)
}

// files are the paths of a saved report. One that was not saved is empty.
type files struct{ json, page string }

// save gives the report a folder of its own, outside the workspace, unless the user names one.
func save(result ci.Result, tempDir string) (files, error) {
	dir, pageName := result.ReportDir, "report.html"
	if dir == "" {
		var err error
		dir, err = os.MkdirTemp(tempDir, artifactPrefix(result.CommentID))
		if err != nil {
			return files{}, fmt.Errorf("cannot save the report: %w", err)
		}
		// The artifact takes the file's name, which no other job or attempt of the run may have.
		pageName = filepath.Base(dir) + ".html"
	}
	saved := files{json: filepath.Join(dir, "report.json"), page: filepath.Join(dir, pageName)}
	if err := ci.Save(saved.json, result.Report); err != nil {
		return files{}, err
	}
	if err := ci.SavePage(saved.page, result.Report); err != nil {
		return files{json: saved.json}, err
	}
	return saved, nil
}

// outputs are one line each, so no value can start another.
func outputs(report diff.Report, saved files, url string) string {
	counts := summary.Count(report.Targets...)
	var out strings.Builder
	fmt.Fprintf(&out, "outcome=%s\n", plain.Line(string(report.Outcome)))
	fmt.Fprintf(&out, "changed=%t\n", summary.Changed(report))
	fmt.Fprintf(&out, "creates=%d\nupdates=%d\nrecreates=%d\n", counts.Creates, counts.Updates, counts.Recreates)
	fmt.Fprintf(&out, "deletes=%d\nrejected=%d\n", counts.Deletes, counts.Rejected)
	fmt.Fprintf(&out, "report=%s\nhtml-report=%s\ncomment-url=%s\n", plain.Line(saved.json), plain.Line(saved.page), plain.Line(url))
	return out.String()
}
