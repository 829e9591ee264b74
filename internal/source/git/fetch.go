package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

var (
	commitID      = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	commitIDStart = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

// IsCommitID reports whether a revision is the full ID of a commit.
func IsCommitID(revision string) bool { return commitID.MatchString(revision) }

// MayBeCommitID reports whether a revision looks like the ID of a commit, or like its start.
func MayBeCommitID(revision string) bool { return commitIDStart.MatchString(revision) }

// A Fetcher completes a shallow checkout from a remote. It moves no branch and no file.
type Fetcher struct {
	Repo *Repo
	// Token is offered to ServerURL, and to no other, if the checkout's own credentials fail.
	ServerURL, Token string
	// User goes with Token, and is x-access-token if empty.
	User string
	// Remote is a name or a URL, and is origin if empty.
	Remote string
}

// Parents returns a commit's parents, also where a shallow clone has cut them off.
func (r *Repo) Parents(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "cat-file", "commit", "--end-of-options", commit)
	header, _, _ := strings.Cut(out, "\n\n")
	var parents []string
	for line := range strings.Lines(header) {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, strings.TrimSpace(parent))
		}
	}
	return parents, err
}

// Commit fetches a commit unless it is there already.
func (f Fetcher) Commit(ctx context.Context, commit string) error {
	if !IsCommitID(commit) {
		return fmt.Errorf("%q is not the ID of a commit", commit)
	}
	if _, err := f.Repo.Resolve(ctx, commit); err == nil {
		return nil
	}
	var options []string
	if f.shallow(ctx) { // a depth would make a full clone shallow
		options = []string{"--depth=1"}
	}
	if err := f.fetch(ctx, options, commit); err != nil {
		return fmt.Errorf("commit %.12s is not in the checkout and cannot be fetched: %w", commit, err)
	}
	return nil
}

// Ref fetches the commit that a full ref, such as refs/heads/main, is at now.
func (f Fetcher) Ref(ctx context.Context, ref string) (string, error) {
	out, err := f.remote(ctx, "ls-remote", "--end-of-options", cmp.Or(f.Remote, "origin"), ref)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(out) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			return commit, f.Commit(ctx, commit)
		}
	}
	return "", fmt.Errorf("origin has no %s", ref)
}

// ForkPoint returns the newest commit that head shares with any of bases, and fetches as much
// history as it takes to be sure.
func (f Fetcher) ForkPoint(ctx context.Context, head string, bases ...string) (string, error) {
	commits := append([]string{head}, bases...)
	find := func() (string, error) {
		out, err := f.Repo.run(ctx, append([]string{"merge-base", "--end-of-options"}, commits...)...)
		return strings.TrimSpace(out), err
	}
	for _, more := range []string{"--deepen=32", "--deepen=512", "--unshallow"} {
		if !f.shallow(ctx) {
			break
		}
		if point, err := find(); err == nil && f.uncutSince(ctx, point, commits) {
			return point, nil
		}
		if err := f.fetch(ctx, []string{more}, commits...); err != nil {
			return "", fmt.Errorf("the checkout is too shallow to find where %.12s branched off, and more cannot be fetched: %w", head, err)
		}
	}
	point, err := find()
	if err != nil {
		return "", fmt.Errorf("%.12s has no common ancestor with its base", head)
	}
	return point, nil
}

// uncutSince is false if history ends between point and commits, where a newer common commit could hide.
func (f Fetcher) uncutSince(ctx context.Context, point string, commits []string) bool {
	ends, err := f.Repo.run(ctx, append([]string{"rev-list", "--max-parents=0", "--end-of-options", "^" + point}, commits...)...)
	return err == nil && ends == ""
}

func (f Fetcher) shallow(ctx context.Context) bool {
	out, _ := f.Repo.run(ctx, "rev-parse", "--is-shallow-repository")
	return strings.TrimSpace(out) == "true"
}

func (f Fetcher) fetch(ctx context.Context, options []string, commits ...string) error {
	args := append([]string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"}, options...)
	_, err := f.remote(ctx, append(append(args, "--end-of-options", cmp.Or(f.Remote, "origin")), commits...)...)
	return err
}

// remote passes the token in the environment, where neither a process list nor a file shows it.
func (f Fetcher) remote(ctx context.Context, args ...string) (string, error) {
	out, err := f.Repo.run(ctx, args...)
	if err == nil || f.Token == "" || f.ServerURL == "" {
		return out, err
	}
	key := "http." + strings.TrimRight(f.ServerURL, "/") + "/.extraheader"
	login := base64.StdEncoding.EncodeToString([]byte(cmp.Or(f.User, "x-access-token") + ":" + f.Token))
	// The empty value drops the checkout's own header.
	return f.Repo.with(key+"=", key+"=Authorization: Basic "+login).run(ctx, args...)
}
