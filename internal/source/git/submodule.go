package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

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
