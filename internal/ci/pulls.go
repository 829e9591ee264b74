package ci

import (
	"context"
	"fmt"
	"strings"

	"github.com/org/diffbot/internal/forge/github"
)

func (j *job) pullRequest(ctx context.Context, number int) (github.PullRequest, error) {
	client, err := j.github()
	if err != nil {
		return github.PullRequest{}, err
	}
	pull, err := client.PullRequest(ctx, number)
	if err != nil {
		return pull, fmt.Errorf("cannot read pull request %d: %w", number, err)
	}
	return pull, nil
}

// completed asks for the commits of a pull request that an event gives by number alone.
func (j *job) completed(ctx context.Context, pull github.PullRequest) (github.PullRequest, error) {
	if pull.Number <= 0 || pull.Head.SHA != "" {
		return pull, nil
	}
	return j.pullRequest(ctx, pull.Number)
}

// listedAt returns the pull request of this repository that the event itself shows at the run's
// commit. Number 0 stands for any.
func (j *job) listedAt(run workflowRun, number int) (github.PullRequest, bool) {
	for _, pull := range run.PullRequests {
		base := pull.Base.Repo.Name()
		if pull.Number > 0 && (number == 0 || number == pull.Number) && (base == "" || strings.EqualFold(base, j.repository())) && run.isAt(pull) {
			return pull, true
		}
	}
	return github.PullRequest{}, false
}

// pullRequestOf finds the pull request that a workflow ran for. The event lists none for a fork.
func (j *job) pullRequestOf(ctx context.Context, run workflowRun) (github.PullRequest, error) {
	for _, listed := range run.PullRequests {
		// The list may hold pull requests to other repositories, whose numbers mean nothing here.
		if pull, err := j.pullRequest(ctx, listed.Number); err == nil && run.isAt(pull) {
			return pull, nil
		}
	}
	client, err := j.github()
	if err != nil {
		return github.PullRequest{}, err
	}
	owner, _, _ := strings.Cut(run.HeadRepository.FullName, "/")
	pulls, err := client.PullRequestsFrom(ctx, owner, run.HeadBranch)
	if err != nil {
		return github.PullRequest{}, fmt.Errorf("cannot find the pull request of commit %.12s: %w", run.HeadSHA, err)
	}
	for _, pull := range pulls {
		if run.isAt(pull) {
			return pull, nil
		}
	}
	return github.PullRequest{}, fmt.Errorf("no open pull request has commit %.12s as its head", run.HeadSHA)
}

// isAt checks more than the commit, since anyone can push another's commit to a fork of their own.
func (r workflowRun) isAt(pull github.PullRequest) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return r.HeadSHA != "" && r.HeadSHA == pull.Head.SHA &&
		agree(r.HeadRepository.Name(), pull.Head.Repo.Name()) && agree(r.HeadBranch, pull.Head.Ref)
}

// wasAt reports whether the run was for an earlier commit of the pull request's branch.
func (r workflowRun) wasAt(pull github.PullRequest) bool {
	return r.HeadBranch != "" && r.HeadBranch == pull.Head.Ref &&
		r.HeadRepository.FullName != "" && r.HeadRepository.FullName == pull.Head.Repo.FullName
}
