package ci

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/diffbot/internal/forge/github"
	"github.com/org/diffbot/internal/git"
)

type commits struct{ base, head, baseTip string }

var errNoBase = errors.New("the push has nothing to be compared with")

// commits returns the two commits to compare, and fetches them if it must. It goes by the event,
// because several events check out the default branch and not what they are about.
func (j *job) commits(ctx context.Context, s subject) (commits, error) {
	repo, err := git.Open(ctx, j.workspace())
	if err != nil {
		return commits{}, fmt.Errorf("%w: run actions/checkout first, and without its input path, since the checkout must be at the top of the workspace", err)
	}
	origin := git.Fetcher{Repo: repo, ServerURL: j.Getenv("GITHUB_SERVER_URL"), Token: j.token()}
	switch {
	case s.pull.Number != 0:
		return pullCommits(ctx, origin, s.pull)
	case s.base != "":
		return commits{s.base, s.head, s.base}, errors.Join(origin.Commit(ctx, s.base), origin.Commit(ctx, s.head))
	}
	return newBranchCommits(ctx, origin, s)
}

// pullCommits prefers GitHub's merge commit, which is what merging will give, against its first
// parent. The event's own base may be stale. Without a merge commit, as after a conflict, it
// compares the head with the commit that it branched from.
func pullCommits(ctx context.Context, origin git.Fetcher, pull github.PullRequest) (commits, error) {
	head := pull.Head.SHA
	merge, _ := origin.Repo.Resolve(ctx, "HEAD")
	if merge != head && mergedInto(ctx, origin.Repo, merge, head) == "" {
		merge, _ = origin.Ref(ctx, fmt.Sprintf("refs/pull/%d/merge", pull.Number))
	}
	if base := mergedInto(ctx, origin.Repo, merge, head); base != "" {
		return commits{base, merge, base}, origin.Commit(ctx, base)
	}

	if err := origin.Commit(ctx, head); err != nil {
		return commits{}, err
	}
	var bases []string
	baseErr := origin.Commit(ctx, pull.Base.SHA)
	if baseErr == nil {
		bases = append(bases, pull.Base.SHA)
	}
	if tip, err := branchTip(ctx, origin, pull.Base.Ref); err == nil {
		bases = append(bases, tip)
	}
	// Once the pull request is merged, the tip holds its head, and only the event's base tells what changed.
	for n := len(bases); n > 0; n-- {
		if base, err := origin.ForkPoint(ctx, head, bases[:n]...); err != nil || base != head {
			return commits{base, head, bases[len(bases)-1]}, err
		}
	}
	return commits{}, cmp.Or(baseErr, errors.New("the pull request's head is already part of its base branch"))
}

// mergedInto returns the commit that merge joins head to, or "" if it is no such merge.
func mergedInto(ctx context.Context, repo *git.Repo, merge, head string) string {
	if parents, err := repo.Parents(ctx, merge); err == nil && len(parents) == 2 && parents[1] == head {
		return parents[0]
	}
	return ""
}

func newBranchCommits(ctx context.Context, origin git.Fetcher, s subject) (commits, error) {
	if err := origin.Commit(ctx, s.head); err != nil {
		return commits{}, err
	}
	tip, err := branchTip(ctx, origin, cmp.Or(s.defaultBranch, "main"))
	if err != nil {
		return commits{}, err
	}
	base, err := origin.ForkPoint(ctx, s.head, tip)
	if err == nil && base == s.head {
		err = errNoBase
	}
	return commits{base, s.head, tip}, err
}

func branchTip(ctx context.Context, origin git.Fetcher, branch string) (string, error) {
	tip, err := origin.Ref(ctx, "refs/heads/"+branch)
	if err != nil {
		if known, knownErr := origin.Repo.Resolve(ctx, "refs/remotes/origin/"+branch); knownErr == nil {
			return known, nil
		}
	}
	return tip, err
}
