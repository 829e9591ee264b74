package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/internal/forge/github"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/summary"
)

// Post publishes a saved report, and returns an exit status that says only whether it could.
// The file is untrusted: neither it nor pr, if not 0, can lead to a pull request whose head is
// not the event's commit.
func Post(ctx context.Context, env Env, file string, pr int, commentID string) int {
	job := newJob(env)
	switch err := job.post(ctx, file, pr, commentID); {
	case errors.Is(err, comment.ErrSuperseded):
		job.noteSuperseded()
	case err != nil:
		_, _ = fmt.Fprintln(env.Stderr, "diffbot: "+logText(plain.Line(err.Error())))
		return summary.ExitFailed
	}
	return summary.ExitOK
}

func (j *job) post(ctx context.Context, file string, pr int, commentID string) error {
	report, err := load(file)
	if err != nil {
		return err
	}
	if j.token() == "" {
		return errors.New("no token: set GITHUB_TOKEN to one with the permission pull-requests: write")
	}
	if j.repository() == "" {
		return errors.New("no repository: set GITHUB_REPOSITORY to owner/name")
	}
	pull, err := j.destination(ctx, pr, report.PullRequest)
	if err != nil {
		return err
	}
	return j.publish(ctx, report, file, pull, inputs{commentID: commentID}, func(err error) error { return err })
}

// destination checks the pull request that the user chose, or else the one that the file claims.
func (j *job) destination(ctx context.Context, chosen, claimed int) (github.PullRequest, error) {
	run, err := j.triggeringRun(ctx)
	number := cmp.Or(chosen, claimed)
	listed, isListed := j.listedAt(run, number)
	switch {
	case err != nil:
		return github.PullRequest{}, err
	case number < 0:
		return github.PullRequest{}, fmt.Errorf("%d is not the number of a pull request", number)
	case run.HeadSHA == "" && chosen == 0:
		return github.PullRequest{}, errors.New("there is no event to check the report's pull request against: name one with --pr")
	case run.HeadSHA == "":
		return github.PullRequest{Number: chosen}, nil
	case isListed:
		return listed, nil
	case number == 0:
		return j.pullRequestOf(ctx, run)
	}
	pull, err := j.pullRequest(ctx, number)
	switch {
	case err != nil, run.isAt(pull):
		return pull, err
	case run.wasAt(pull):
		return pull, comment.ErrSuperseded
	}
	return pull, fmt.Errorf("nothing was posted: the event's commit, %.12s, is not the head of pull request %d from the same branch", run.HeadSHA, number)
}

// triggeringRun describes the event's commit as a workflow run, whatever the event is.
func (j *job) triggeringRun(ctx context.Context) (workflowRun, error) {
	fallback := workflowRun{HeadSHA: j.Getenv("GITHUB_SHA")}
	if j.Getenv("GITHUB_EVENT_PATH") == "" {
		return fallback, nil
	}
	e, err := j.event()
	switch {
	case err != nil:
		return workflowRun{}, err
	case e.WorkflowRun.HeadSHA != "":
		return e.WorkflowRun, nil
	case e.PullRequest != nil && (e.PullRequest.Head.SHA != "" || e.PullRequest.Number > 0):
		pull, err := j.completed(ctx, *e.PullRequest)
		return workflowRun{pull.Head.SHA, pull.Head.Ref, pull.Head.Repo, []github.PullRequest{pull}}, err
	case fallback.HeadSHA == "":
		return workflowRun{}, errors.New("the event names no commit to check the pull request against")
	}
	return fallback, nil
}
