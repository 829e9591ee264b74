package git

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Resolve returns the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	out, err := r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
	if ctx.Err() != nil {
		return "", err
	}
	if err != nil || strings.HasPrefix(out, "^") {
		return "", fmt.Errorf("unknown revision %q: no such commit, branch or tag in this checkout", revision)
	}
	return strings.TrimSpace(out), nil
}

// Tag returns the commit of a tag, if the checkout has it.
func (r *Repo) Tag(ctx context.Context, name string) (commit string, ok bool) {
	ref := "refs/tags/" + strings.TrimPrefix(name, "refs/tags/")
	if _, err := r.run(ctx, "show-ref", "--verify", "--quiet", "--", ref); err != nil {
		return "", false
	}
	commit, err := r.Resolve(ctx, ref)
	return commit, err == nil
}

// IsBranch reports whether the checkout knows a branch of that name, here or on a remote.
func (r *Repo) IsBranch(ctx context.Context, name string) bool {
	name = strings.TrimPrefix(name, "refs/heads/")
	out, _ := r.run(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
	for ref := range strings.FieldsSeq(out) {
		remote, isRemote := strings.CutPrefix(ref, "refs/remotes/")
		_, branch, _ := strings.Cut(remote, "/")
		if ref == "refs/heads/"+name || isRemote && branch == name {
			return true
		}
	}
	return false
}

// DefaultBase returns the merge base of a commit and the default branch.
func (r *Repo) DefaultBase(ctx context.Context, head string) (string, error) {
	for _, branch := range []string{"origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk"} {
		tip, err := r.Resolve(ctx, branch)
		if err != nil {
			continue
		}
		out, err := r.run(ctx, "merge-base", "--end-of-options", tip, head)
		if err != nil {
			return "", fmt.Errorf("%.12s and %.12s have no common ancestor in this checkout", tip, head)
		}
		return strings.TrimSpace(out), nil
	}
	return "", errors.New("cannot tell which branch is the default one: name a revision with --base")
}
