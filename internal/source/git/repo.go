// Package git reads revisions through the git program, without touching the user's checkout.
//
// [Open] finds a [Repo], which resolves revisions and lists what changed between two.
// [Repo.Tree] gives a commit as a file system that reads each file only when it is asked for,
// and [Tree.Working] the working tree. A [Fetcher] completes a shallow checkout, and a [Clone]
// takes single revisions of another repository.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// ErrNoRepository means that a folder is not inside a Git checkout.
var ErrNoRepository = errors.New("not inside a Git repository")

var foreignOwner = regexp.MustCompile(`(?:dubious ownership in repository at|unsafe repository) \(?('.*')`)

// A Repo is a Git repository on disk.
type Repo struct {
	program
	// Offline keeps a submodule from fetching a commit that it lacks.
	Offline bool
}

// Open returns the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := program{dir, append(os.Environ(), "LC_ALL=C")}.run(ctx, "rev-parse", "--show-toplevel")
	switch {
	case err == nil:
		return &Repo{program: program{Root: strings.TrimSuffix(out, "\n")}}, nil
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%w: the git program is not installed", ErrNoRepository)
	case strings.Contains(err.Error(), "not a git repository"):
		return nil, ErrNoRepository
	}
	// Git would run programs that the owner's configuration names, so only the user may lift this.
	if found := foreignOwner.FindStringSubmatch(err.Error()); found != nil {
		const advice = "another user owns the checkout, so Git refuses it. If you trust it, run: git config --global --add safe.directory"
		return nil, fmt.Errorf("%s %s", advice, found[1])
	}
	return nil, err
}

// Remotes returns the URLs of the repository's remotes.
func (r *Repo) Remotes(ctx context.Context) []string {
	// Git fails when there is none.
	out, _ := r.run(ctx, "config", "--get-regexp", `^remote\..*\.url$`)
	var urls []string
	for line := range strings.Lines(out) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		urls = append(urls, url)
	}
	return urls
}

const submoduleFetchLimit = time.Minute

var errNotCheckedOut = errors.New("it is not checked out")

// submodule returns the repository that is checked out at a path. A symlink on the way could lead to any other.
func (r *Repo) submodule(name string) (*Repo, error) {
	root := filepath.Join(r.Root, name)
	resolved, _ := filepath.EvalSymlinks(root)
	if _, err := os.Lstat(filepath.Join(root, ".git")); err != nil || resolved != root {
		return nil, errNotCheckedOut
	}
	return &Repo{program{Root: root, env: withoutRepository(r.environ())}, r.Offline}, nil
}

// submoduleAt returns a submodule that has a commit, which a shallow one must fetch first.
func (r *Repo) submoduleAt(ctx context.Context, name, commit string) (*Repo, error) {
	submodule, err := r.submodule(name)
	if err != nil {
		return nil, err
	}
	if r.Offline {
		if _, err := submodule.Resolve(ctx, commit); err != nil {
			return nil, fmt.Errorf("commit %.12s is not in the checkout, and fetching is turned off", commit)
		}
		return submodule, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, submoduleFetchLimit, fmt.Errorf("no answer in %v", submoduleFetchLimit))
	defer cancel()
	return submodule, Fetcher{Repo: submodule}.Commit(ctx, commit)
}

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
