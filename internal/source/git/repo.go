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
	"regexp"
	"strings"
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
