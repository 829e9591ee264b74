package actions

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/org/diffbot/comment/forge"
)

// pulls finds the pull requests of the job's repository.
type pulls struct {
	vars variables
	host host
}

func (p pulls) get(ctx context.Context, number int) (forge.PullRequest, error) {
	client, err := p.host.connect(p.vars)
	if err != nil {
		return forge.PullRequest{}, err
	}
	pull, err := client.PullRequest(ctx, number)
	if err != nil {
		return pull, fmt.Errorf("cannot read pull request %d: %w", number, err)
	}
	return pull, nil
}

// completed asks for the commits of a pull request that an event gives by number alone.
func (p pulls) completed(ctx context.Context, pull forge.PullRequest) (forge.PullRequest, error) {
	if pull.Number <= 0 || pull.Head.SHA != "" {
		return pull, nil
	}
	return p.get(ctx, pull.Number)
}

// listedAt returns the pull request of this repository that the event itself shows at the run's
// commit. Number 0 stands for any.
func (p pulls) listedAt(run workflowRun, number int) (forge.PullRequest, bool) {
	for _, pull := range run.PullRequests {
		base := pull.Base.Repo.Name()
		ours := base == "" || strings.EqualFold(base, p.vars.repository())
		isAskedFor := pull.Number > 0 && (number == 0 || number == pull.Number)
		if ours && isAskedFor && run.isAt(pull) {
			return pull, true
		}
	}
	return forge.PullRequest{}, false
}

// ofRun finds the pull request that a workflow ran for. The event lists none for a fork.
func (p pulls) ofRun(ctx context.Context, run workflowRun) (forge.PullRequest, error) {
	for _, listed := range run.PullRequests {
		// The list may hold pull requests to other repositories, whose numbers mean nothing here.
		if pull, err := p.get(ctx, listed.Number); err == nil && run.isAt(pull) {
			return pull, nil
		}
	}
	client, err := p.host.connect(p.vars)
	if err != nil {
		return forge.PullRequest{}, err
	}
	owner, _, _ := strings.Cut(run.HeadRepository.FullName, "/")
	open, err := client.PullRequestsFrom(ctx, owner, run.HeadBranch)
	if err != nil {
		return forge.PullRequest{}, fmt.Errorf("cannot find the pull request of commit %.12s: %w", run.HeadSHA, err)
	}
	for _, pull := range open {
		if run.isAt(pull) {
			return pull, nil
		}
	}
	return forge.PullRequest{}, fmt.Errorf("no open pull request has commit %.12s as its head", run.HeadSHA)
}

func (p pulls) fromFork(pull forge.PullRequest) bool {
	return pull.Head.Repo.FullName == "" || !strings.EqualFold(pull.Head.Repo.FullName, p.vars.repository())
}

var queueBranch = regexp.MustCompile(`/pr-(\d+)-[0-9a-f]+$`)

// queuedNumber returns the pull request that a merge queue's branch is named after, or 0.
func queuedNumber(ref string) int {
	match := queueBranch.FindStringSubmatch(ref)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

func (p pulls) queuedFromFork(ctx context.Context, number int) bool {
	if number == 0 {
		return true
	}
	pull, err := p.get(ctx, number)
	return err != nil || p.fromFork(pull)
}

// isAt checks more than the commit, since anyone can push another's commit to a fork of their own.
func (r workflowRun) isAt(pull forge.PullRequest) bool {
	agree := func(a, b string) bool { return a == "" || b == "" || a == b }
	return r.HeadSHA != "" && r.HeadSHA == pull.Head.SHA &&
		agree(r.HeadRepository.Name(), pull.Head.Repo.Name()) && agree(r.HeadBranch, pull.Head.Ref)
}

// wasAt reports whether the run was for an earlier commit of the pull request's branch.
func (r workflowRun) wasAt(pull forge.PullRequest) bool {
	return r.HeadBranch != "" && r.HeadBranch == pull.Head.Ref &&
		r.HeadRepository.FullName != "" && r.HeadRepository.FullName == pull.Head.Repo.FullName
}
