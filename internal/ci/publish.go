package ci

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/forge/github"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/summary"
)

const commentTimeout = 5 * time.Minute

// publish writes the summary, the comment and the outputs. That one fails does not stop the others.
// An error from the comment goes through pardon, which may let it pass.
func (j *job) publish(ctx context.Context, report diff.Report, path string, pull github.PullRequest, in inputs, pardon func(error) error) error {
	summaryErr := j.appendTo("GITHUB_STEP_SUMMARY", comment.Summary(report, in.commentID))
	var url string
	var commentErr error
	if pull.Number != 0 && !in.dryRun {
		url, commentErr = j.comment(ctx, report, pull, in.commentID)
	}
	if commentErr != nil {
		commentErr = pardon(commentErr)
	}
	return errors.Join(summaryErr, commentErr, j.appendTo("GITHUB_OUTPUT", outputs(report, path, url)))
}

func (j *job) comment(ctx context.Context, report diff.Report, pull github.PullRequest, id string) (string, error) {
	if errors.Is(ctx.Err(), context.Canceled) {
		return "", errors.New("the run was cancelled, so the comment stays as it is")
	}
	if ctx.Err() != nil { // a run that ran out of time must still say so
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, commentTimeout)
	defer cancel()

	if j.token() == "" {
		return "", errNoToken
	}
	url, err := comment.Post(ctx, comment.Thread{
		APIURL: j.Getenv("GITHUB_API_URL"), GraphQLURL: j.Getenv("GITHUB_GRAPHQL_URL"), Token: j.token(),
		Repository: j.repository(), PullRequest: pull.Number, Head: pull.Head.SHA, ID: id,
	}, report)
	switch {
	case errors.Is(err, comment.ErrSuperseded):
		j.noteSuperseded()
	case err != nil:
		return "", fmt.Errorf("cannot post the comment: %w", err)
	case url != "":
		j.runner.Infof("Comment: %s", logText(plain.Line(url)))
	}
	return url, nil
}

func (j *job) noteSuperseded() {
	j.runner.Noticef("The pull request has a newer commit, so the comment is left to the run for that one.")
}

// outputs are one line each, so no value can start another.
func outputs(report diff.Report, path, url string) string {
	counts := summary.Count(report.Targets...)
	var out strings.Builder
	fmt.Fprintf(&out, "changed=%t\n", summary.Changed(report))
	fmt.Fprintf(&out, "creates=%d\nupdates=%d\nrecreates=%d\n", counts.Creates, counts.Updates, counts.Recreates)
	fmt.Fprintf(&out, "deletes=%d\nrejected=%d\n", counts.Deletes, counts.Rejected)
	fmt.Fprintf(&out, "report=%s\ncomment-url=%s\n", plain.Line(path), plain.Line(url))
	return out.String()
}

// appendTo adds to the file that a variable names, if it is set. go-githubactions would panic
// where it is not, or cannot be written.
func (j *job) appendTo(variable, text string) error {
	path := j.Getenv(variable)
	if path == "" {
		return nil
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err == nil {
		_, err = file.WriteString(text)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("cannot write to %s: %w", variable, err)
	}
	return nil
}
