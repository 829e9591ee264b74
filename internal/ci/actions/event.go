package actions

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/org/diffbot/comment/forge"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/source/git"
)

// A payload is the parts of any event that diffbot reads.
type payload struct {
	Number      int                `json:"number"`
	PullRequest *forge.PullRequest `json:"pull_request"`
	Repository  forge.Repository   `json:"repository"`
	Ref         string             `json:"ref"`
	Before      string             `json:"before"`
	After       string             `json:"after"`
	HeadCommit  struct {
		ID string `json:"id"`
	} `json:"head_commit"`
	Issue struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	MergeGroup struct {
		BaseSHA string `json:"base_sha"`
		HeadSHA string `json:"head_sha"`
		HeadRef string `json:"head_ref"`
	} `json:"merge_group"`
	WorkflowRun workflowRun `json:"workflow_run"`
}

type workflowRun struct {
	HeadSHA        string              `json:"head_sha"`
	HeadBranch     string              `json:"head_branch"`
	HeadRepository forge.Repository    `json:"head_repository"`
	PullRequests   []forge.PullRequest `json:"pull_requests"`
}

func readPayload(path string) (payload, error) {
	var p payload
	if path == "" {
		return p, errors.New("GITHUB_EVENT_PATH is not set: outside GitHub, Gitea or Forgejo Actions and GitLab CI, use diffbot diff")
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err != nil {
		return p, fmt.Errorf("cannot read the event: %w", err)
	}
	if p.PullRequest != nil && p.PullRequest.Number == 0 {
		p.PullRequest.Number = p.Number
	}
	return p, nil
}

// Event implements [ci.Provider].
func (j *Job) Event(ctx context.Context) (ci.Event, error) {
	p, err := readPayload(j.vars("GITHUB_EVENT_PATH"))
	if err != nil {
		return ci.Event{}, err
	}
	pulls := pulls{j.vars, j.host}
	var pull forge.PullRequest
	switch name := j.vars("GITHUB_EVENT_NAME"); {
	case p.PullRequest != nil:
		pull, err = pulls.completed(ctx, *p.PullRequest)
		if err != nil {
			return ci.Event{PullRequest: p.PullRequest.Number}, err
		}
	case name == "issue_comment" && p.Issue.PullRequest != nil:
		pull, err = pulls.get(ctx, p.Issue.Number)
	case name == "workflow_run":
		pull, err = pulls.ofRun(ctx, p.WorkflowRun)
	case name == "merge_group":
		group := p.MergeGroup
		queued := queuedNumber(group.HeadRef)
		return ci.Event{Queued: queued, Base: group.BaseSHA, Head: group.HeadSHA, Fork: pulls.queuedFromFork(ctx, queued)}, nil
	case name == "push":
		return pushed(p)
	default:
		err = fmt.Errorf("this %s event is about no pull request, merge group or push, so there are no two commits to compare", name)
	}
	if err != nil {
		return ci.Event{}, err
	}
	if pull.Number <= 0 {
		return ci.Event{}, errors.New("the event does not give the pull request's number")
	}
	return ci.Event{
		PullRequest: pull.Number, Head: pull.Head.SHA, Base: pull.Base.SHA, BaseBranch: pull.Base.Ref, Fork: pulls.fromFork(pull),
	}, nil
}

func pushed(p payload) (ci.Event, error) {
	push := ci.Event{Base: ci.CommitOrNone(p.Before), Head: ci.CommitOrNone(p.After), BaseBranch: p.Repository.DefaultBranch}
	if push.Head == "" {
		return push, errors.New("this push leaves no commit to compare")
	}
	if strings.HasPrefix(p.Ref, "refs/tags/") { // After may be the ID of an annotated tag
		push.Head = cmp.Or(p.HeadCommit.ID, p.After)
	}
	return push, nil
}

const checkoutAdvice = "run actions/checkout first, and without its input path, since the checkout must be at the top of the workspace"

// Commits implements [ci.Provider]. It goes by the event, because several events check out the
// default branch and not what they are about.
func (j *Job) Commits(ctx context.Context, event ci.Event) (ci.Commits, error) {
	repo, err := git.Open(ctx, j.vars.workspace())
	if errors.Is(err, git.ErrNoRepository) {
		return ci.Commits{}, fmt.Errorf("%w: %s", err, checkoutAdvice)
	}
	if err != nil {
		return ci.Commits{}, err
	}
	origin := git.Fetcher{Repo: repo, ServerURL: j.vars("GITHUB_SERVER_URL"), Token: j.vars.token()}
	if event.PullRequest == 0 {
		return ci.Pushed(ctx, origin, event)
	}
	// The merge commit is what merging will give. Its first parent is the base: the event's own may be stale.
	if j.host.mergeRefs {
		merge := mergeCommit(ctx, origin, event)
		if base := mergedInto(ctx, repo, merge, event.Head); base != "" {
			return ci.Between(ctx, origin, base, merge)
		}
	}
	return ci.SinceBranching(ctx, origin, event)
}

// mergeCommit returns the commit that should merge a pull request. There is none after a conflict,
// and a workflow that checks out the head asks for none.
func mergeCommit(ctx context.Context, origin git.Fetcher, pull ci.Event) string {
	checkedOut, _ := origin.Repo.Resolve(ctx, "HEAD")
	if checkedOut == pull.Head || mergedInto(ctx, origin.Repo, checkedOut, pull.Head) != "" {
		return checkedOut
	}
	merge, _ := origin.Ref(ctx, fmt.Sprintf("refs/pull/%d/merge", pull.PullRequest))
	return merge
}

// mergedInto returns the commit that merge joins head to, or "" if it is no such merge.
func mergedInto(ctx context.Context, repo *git.Repo, merge, head string) string {
	parents, err := repo.Parents(ctx, merge)
	if err == nil && len(parents) == 2 && parents[1] == head {
		return parents[0]
	}
	return ""
}
