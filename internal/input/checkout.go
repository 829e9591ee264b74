package input

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
)

// A checkout is a Git repository on disk, with the revisions that a run has opened.
type checkout struct {
	*git.Repo
	base, head *git.Tree
	// headCommit is empty for a working tree with uncommitted edits.
	baseCommit, headCommit string

	// open reads a commit for as long as the run lasts, whichever build first asks for it.
	open   func(commit string) (*git.Tree, error)
	others once.Map[string, *git.Tree]
	mu     sync.Mutex
	opened []*git.Tree
}

func newCheckout(ctx context.Context, repo *git.Repo) *checkout {
	c := &checkout{Repo: repo}
	c.open = func(commit string) (*git.Tree, error) {
		files, err := repo.Tree(ctx, commit)
		if err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.opened = append(c.opened, files)
		return files, nil
	}
	return c
}

// openRevisions opens the base and the head, and returns the paths in which they differ.
func (c *checkout) openRevisions(ctx context.Context, options Options) ([]string, error) {
	tip, err := c.Resolve(ctx, cmp.Or(options.Head, "HEAD"))
	if err != nil {
		return nil, err
	}
	base, err := c.findBase(ctx, options, tip)
	if err != nil {
		return nil, err
	}
	c.baseCommit, c.headCommit = base, tip
	c.base, err = c.open(base)
	if err != nil {
		return nil, err
	}
	if options.Head != "" {
		c.head, err = c.open(tip)
		if err != nil {
			return nil, err
		}
		return c.Changed(ctx, base, tip)
	}
	changed, err := c.Changed(ctx, base, "")
	if err != nil {
		return nil, err
	}
	c.head = c.base.Working(c.Root, changed)
	uncommitted := changed
	if base != tip {
		uncommitted, err = c.Changed(ctx, tip, "")
	}
	if len(uncommitted) > 0 {
		c.headCommit = ""
	}
	return changed, err
}

func (c *checkout) findBase(ctx context.Context, options Options, tip string) (string, error) {
	if options.Base != "" {
		return c.Resolve(ctx, options.Base)
	}
	base, err := c.DefaultBase(ctx, tip)
	if err != nil && options.HeadOnly {
		return tip, nil
	}
	return base, err
}

// Files implements [History].
func (c *checkout) Files(_ context.Context, commit string) (fs.FS, error) {
	return c.others.Get(commit, func() (*git.Tree, error) { return c.open(commit) })
}

func (c *checkout) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, files := range c.opened {
		files.Close()
	}
}

// relative turns a path as the user gave it into one from the top of the repository.
func (c *checkout) relative(options Options, given string) (string, error) {
	name, err := filepath.Rel(c.Root, options.absolute(given))
	if err != nil || !filepath.IsLocal(name) {
		return "", errors.New("it is outside the repository; compare it with a folder by --base-dir")
	}
	return name, nil
}

func (c *checkout) path(options Options, given string) Path {
	name, err := c.relative(options, given)
	if err != nil {
		return Path{Name: given, Err: err}
	}
	resolved, _, err := tree.Resolve(c.head, name, nil)
	return Path{Name: name, Ignored: err == nil && !c.head.Has(resolved) && !c.base.Has(resolved)}
}
