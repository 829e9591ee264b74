package input

import (
	"context"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
)

// A Repository is the files of two revisions.
type Repository struct {
	Base, Head fs.FS
	// Changed are the paths in which they differ, and Unread the submodules whose files could not be read.
	Changed, Unread []string
	// URLs are those by which deployers may name this repository.
	URLs []string
	// Named are the paths that the user gave, if any.
	Named []Path
	// History is nil where there are no other revisions.
	History History
}

// A Path is one that the user gave, from the top of the repository.
type Path struct {
	Name string
	// Err says why it cannot be compared. Name is then as it was given.
	Err error
	// Ignored means that it is on disk, and Git ignores it.
	Ignored bool
}

// History gives the revisions of a repository that sources are pinned to.
type History interface {
	Tag(ctx context.Context, name string) (commit string, ok bool)
	IsBranch(ctx context.Context, name string) bool
	Resolve(ctx context.Context, revision string) (string, error)
	Files(ctx context.Context, commit string) (fs.FS, error)
}

func openRepository(ctx context.Context, options Options, repo *git.Repo) (Change, error) {
	repo.Offline = options.Offline
	c := Change{options: options, checkout: newCheckout(ctx, repo)}
	changed, err := c.checkout.openRevisions(ctx, options)
	c.Report.Base, c.Report.Head = c.checkout.baseCommit, c.checkout.headCommit
	if err != nil {
		return c, err
	}
	if options.ConfigFrom == "" {
		c.Config, err = config.Load(c.checkout.head)
	} else {
		c, err = withTrustedConfig(ctx, c, slices.ContainsFunc(changed, config.IsFile))
	}
	if err != nil {
		return c, err
	}
	if options.likeKubectl() {
		c.Comparisons, err = kubectlAtRevisions(options, c.checkout)
		return c, err
	}
	c.Repository = &Repository{
		Base: c.checkout.base, Head: c.checkout.head, Changed: changed, History: c.checkout,
		Unread: slices.Concat(c.checkout.base.Unread(), c.checkout.head.Unread()),
		URLs:   slices.Concat(repo.Remotes(ctx), c.Config.Aliases, options.Aliases),
	}
	for _, given := range options.Paths {
		c.Repository.Named = append(c.Repository.Named, c.checkout.path(options, given))
	}
	return c, nil
}

// withTrustedConfig does not take the pull request's own file, by which it could hide its changes.
func withTrustedConfig(ctx context.Context, c Change, edited bool) (Change, error) {
	trusted, err := c.checkout.Files(ctx, c.options.ConfigFrom)
	if err != nil {
		return c, err
	}
	c.Config, err = config.Load(trusted)
	if !edited {
		return c, err
	}
	proposed, headErr := config.Load(c.checkout.head)
	if headErr != nil {
		c.Report.Error = "the edited configuration is not valid: " + headErr.Error()
	}
	follows := "The report follows the base branch's version."
	if err != nil && headErr == nil {
		// A broken file must not block the change that mends it. Masking more is all that the new one may do.
		follows = "The base branch's version is not valid, so only the masks of both were used: " + err.Error() + "."
		c.Config = config.Config{Mask: slices.Concat(config.SalvageMasks(trusted), proposed.Mask)}
		c.configBroken = true
		err = nil
	}
	c.Report.Remarks = append(c.Report.Remarks, "This change edits "+config.FileName+". "+follows)
	return c, err
}

// kubectlAtRevisions takes -f or -k at two revisions.
func kubectlAtRevisions(options Options, at *checkout) ([]Comparison, error) {
	var parts []Part
	for _, given := range options.named() {
		name, err := at.relative(options, given)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", given, err)
		}
		part := Part{Name: name}
		if tree.Exists(at.base, name) {
			part.Base = &Place{Files: at.base, Source: options.source(name)}
		}
		if tree.Exists(at.head, name) || part.Base == nil {
			part.Head = &Place{Files: at.head, Source: options.source(name)}
		}
		parts = append(parts, part)
	}
	return options.comparisons(parts), nil
}

// Finish returns the report with a remark on the files that builds have read although Git ignores them.
func (c Change) Finish(report diff.Report) diff.Report {
	if c.checkout == nil {
		return report
	}
	if ignored := c.checkout.base.Ignored(); len(ignored) > 0 {
		remark := "Git ignores these files, so both sides were built with the same copy: " + plain.List(ignored) + "."
		report.Remarks = append(report.Remarks, remark)
	}
	return report
}
