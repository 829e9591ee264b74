package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/plain"
)

// Post publishes a saved report, and returns an exit status that says only whether it could.
// The file is untrusted: neither it nor pr, if not 0, can lead to a pull request whose head is
// not the event's commit.
func (j *Job) Post(ctx context.Context, file string, pr int, commentID string) int {
	err := j.post(ctx, file, pr, commentID)
	switch {
	case errors.Is(err, comment.ErrSuperseded):
		j.Log(ci.Notice, ci.Superseded)
	case err != nil:
		_, _ = fmt.Fprintln(j.stderr, "diffbot: "+logText(plain.Line(err.Error())))
		return summary.ExitFailed
	}
	return summary.ExitOK
}

func (j *Job) post(ctx context.Context, file string, pr int, commentID string) error {
	report, err := load(file)
	if err != nil {
		return err
	}
	if j.vars.token() == "" {
		return errors.New("no token: set GITHUB_TOKEN to one with " + j.host.permission)
	}
	if j.vars.repository() == "" {
		return errors.New("no repository: set GITHUB_REPOSITORY to owner/name")
	}
	pull, err := pulls{j.vars, j.host}.destination(ctx, pr, report.PullRequest)
	if err != nil {
		return err
	}
	report = report.WithOutcomes()
	// The fork made the run's HTML page and chose the outcome, so there is no link to the one and no label for the other.
	draft := comment.Draft{Report: report, ID: commentID, Links: j.Links()}
	if report.Error == "" {
		draft.Accepted, err = ci.Accepted(ctx, j, pull.Number)
	}
	if err != nil {
		j.Log(ci.Warning, "The labels cannot be read, so the comment does not say whether the change is accepted: "+err.Error())
	}
	summaryErr := j.vars.appendTo("GITHUB_STEP_SUMMARY", draft.Summary())
	url, commentErr := ci.Comment(ctx, j, ci.Event{PullRequest: pull.Number, Head: pull.Head.SHA}, draft)
	if forge.Denied(commentErr) {
		commentErr = errors.New(j.host.likelyCause(commentErr))
	}
	return errors.Join(summaryErr, commentErr, j.vars.appendTo("GITHUB_OUTPUT", outputs(report, files{json: file}, url)))
}

// destination checks the pull request that the user chose, or else the one that the file claims.
func (p pulls) destination(ctx context.Context, chosen, claimed int) (forge.PullRequest, error) {
	run, err := p.triggeringRun(ctx)
	number := cmp.Or(chosen, claimed)
	listed, isListed := p.listedAt(run, number)
	switch {
	case err != nil:
		return forge.PullRequest{}, err
	case number < 0:
		return forge.PullRequest{}, fmt.Errorf("%d is not the number of a pull request", number)
	case run.HeadSHA == "" && chosen == 0:
		return forge.PullRequest{}, errors.New("there is no event to check the report's pull request against: name one with --pr")
	case run.HeadSHA == "":
		return forge.PullRequest{Number: chosen}, nil
	case isListed:
		return listed, nil
	case number == 0:
		return p.ofRun(ctx, run)
	}
	pull, err := p.get(ctx, number)
	switch {
	case err != nil, run.isAt(pull):
		return pull, err
	case run.wasAt(pull):
		return pull, comment.ErrSuperseded
	}
	return pull, fmt.Errorf("nothing was posted: the event's commit, %.12s, is not the head of pull request %d from the same branch",
		run.HeadSHA, number)
}

// triggeringRun describes the event's commit as a workflow run, whatever the event is.
func (p pulls) triggeringRun(ctx context.Context) (workflowRun, error) {
	fallback := workflowRun{HeadSHA: p.vars("GITHUB_SHA")}
	if p.vars("GITHUB_EVENT_PATH") == "" {
		return fallback, nil
	}
	e, err := readPayload(p.vars("GITHUB_EVENT_PATH"))
	switch {
	case err != nil:
		return workflowRun{}, err
	case e.WorkflowRun.HeadSHA != "":
		return e.WorkflowRun, nil
	case e.PullRequest != nil && (e.PullRequest.Head.SHA != "" || e.PullRequest.Number > 0):
		pull, err := p.completed(ctx, *e.PullRequest)
		return workflowRun{pull.Head.SHA, pull.Head.Ref, pull.Head.Repo, []forge.PullRequest{pull}}, err
	case fallback.HeadSHA == "":
		return workflowRun{}, errors.New("the event names no commit to check the pull request against")
	}
	return fallback, nil
}
