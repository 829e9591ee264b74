package ci

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/org/diffbot/internal/source/git"
)

// Commits are the two sides of a change, both present in a checkout.
type Commits struct {
	// Dir is the top of the checkout.
	Dir        string
	Base, Head string
	// BaseTip is the newest known commit of the branch that Head is to join. It is Base, unless Base
	// is where Head branched off. The author chooses that one, so only BaseTip may grant permissions.
	BaseTip string
}

var errNoBase = errors.New("the push has nothing to be compared with")

// CommitOrNone returns "" for the ID of all zeros, which in a push means that the branch did not or does not exist.
func CommitOrNone(id string) string {
	if strings.Trim(id, "0") == "" {
		return ""
	}
	return id
}

// Between fetches two commits that an event names.
func Between(ctx context.Context, origin git.Fetcher, base, head string) (Commits, error) {
	return Commits{origin.Repo.Root, base, head, base}, errors.Join(origin.Commit(ctx, base), origin.Commit(ctx, head))
}

// Pushed compares a push with the previous commit, or on a new branch with the commit where it left the base branch.
func Pushed(ctx context.Context, origin git.Fetcher, push Event) (Commits, error) {
	if push.Base != "" {
		return Between(ctx, origin, push.Base, push.Head)
	}
	if err := origin.Commit(ctx, push.Head); err != nil {
		return Commits{}, err
	}
	tip, err := branchTip(ctx, origin, cmp.Or(push.BaseBranch, "main"))
	if err != nil {
		return Commits{}, err
	}
	base, err := origin.ForkPoint(ctx, push.Head, tip)
	if err == nil && base == push.Head {
		err = errNoBase
	}
	return Commits{origin.Repo.Root, base, push.Head, tip}, err
}

// SinceBranching compares a pull request's head with the commit that it branched from.
func SinceBranching(ctx context.Context, origin git.Fetcher, pull Event) (Commits, error) {
	if err := origin.Commit(ctx, pull.Head); err != nil {
		return Commits{}, err
	}
	var bases []string
	baseErr := origin.Commit(ctx, pull.Base)
	if baseErr == nil {
		bases = append(bases, pull.Base)
	}
	if tip, err := branchTip(ctx, origin, pull.BaseBranch); err == nil {
		bases = append(bases, tip)
	}
	// Once the pull request is merged, the tip holds its head, and only the event's base tells what changed.
	for n := len(bases); n > 0; n-- {
		base, err := origin.ForkPoint(ctx, pull.Head, bases[:n]...)
		if err != nil || base != pull.Head {
			return Commits{origin.Repo.Root, base, pull.Head, bases[len(bases)-1]}, err
		}
	}
	return Commits{}, cmp.Or(baseErr, errors.New("the pull request's head is already part of its base branch"))
}

// branchTip fetches the newest commit of a branch. If that fails, the one that the checkout knows will do.
func branchTip(ctx context.Context, origin git.Fetcher, branch string) (string, error) {
	tip, err := origin.Ref(ctx, "refs/heads/"+branch)
	if err != nil {
		if known, knownErr := origin.Repo.Resolve(ctx, "refs/remotes/origin/"+branch); knownErr == nil {
			return known, nil
		}
	}
	return tip, err
}
