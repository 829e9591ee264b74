package actions

import (
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/source/git"
)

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
