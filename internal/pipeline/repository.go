package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/git"
	"github.com/org/diffbot/internal/plain"
)

// A repository is the two revisions that a run compares.
type repository struct {
	*git.Repo
	base, head *git.Tree
	changed    []string
	change     *discover.Change
	// roots counts all roots that are not excluded, affected or not.
	roots int
	// unnamed are the affected roots that the given paths leave out.
	unnamed []discover.Target
	// configBroken means that the trusted configuration could not be read.
	configBroken bool
}

func (r *run) repositoryUnits(ctx context.Context, repo *git.Repo, which selection) ([]*unit, error) {
	r.progress("Finding the roots")
	r.repo = &repository{Repo: repo}
	if err := r.openRevisions(ctx, which); err != nil {
		return nil, err
	}
	if err := r.readConfig(ctx); err != nil {
		return nil, err
	}
	r.repo.change = discover.NewChange(r.repo.base, r.repo.head, r.repo.changed, repo.Remotes(ctx), r.build)
	switch {
	case r.likeKubectl():
		return r.kubectlUnit()
	case len(r.Paths) > 0:
		return r.namedUnits(ctx, which), nil
	case which == affected && !r.repo.change.MayAffect():
		return nil, nil
	}
	return r.discoveredUnits(ctx, which), nil
}

func (r *run) openRevisions(ctx context.Context, which selection) error {
	repo := r.repo
	tip, err := repo.Resolve(ctx, cmp.Or(r.Head, "HEAD"))
	if err != nil {
		return err
	}
	base := tip
	if r.Base != "" {
		base, err = repo.Resolve(ctx, r.Base)
	} else if found, noBase := repo.DefaultBase(ctx, tip); noBase == nil || which == affected {
		base, err = found, noBase
	}
	if err != nil {
		return err
	}
	r.report.Base, r.report.Head = base, tip
	if repo.base, err = r.openTree(ctx, base); err != nil {
		return err
	}
	if r.Head != "" {
		if repo.changed, err = repo.Changed(ctx, base, tip); err == nil {
			repo.head, err = r.openTree(ctx, tip)
		}
		return err
	}
	if repo.changed, err = repo.Changed(ctx, base, ""); err != nil {
		return err
	}
	repo.head = repo.base.Working(repo.Root, repo.changed)
	uncommitted := repo.changed
	if base != tip {
		uncommitted, err = repo.Changed(ctx, tip, "")
	}
	if len(uncommitted) > 0 {
		r.report.Head = ""
	}
	return err
}

func (r *run) openTree(ctx context.Context, commit string) (*git.Tree, error) {
	files, err := r.repo.Tree(ctx, commit)
	if err == nil {
		r.cleanups = append(r.cleanups, files.Close)
	}
	return files, err
}

// readConfig does not, in CI, take the pull request's own file, by which it could hide its changes.
func (r *run) readConfig(ctx context.Context) (err error) {
	if r.ConfigFrom == "" {
		r.config, err = config.Load(r.repo.head)
		return err
	}
	trusted := r.repo.base
	if r.ConfigFrom != r.report.Base {
		if trusted, err = r.openTree(ctx, r.ConfigFrom); err != nil {
			return err
		}
	}
	edited := slices.ContainsFunc(r.repo.changed, config.IsFile)
	r.config, err = config.Load(trusted)
	if !edited {
		return err
	}
	proposed, headErr := config.Load(r.repo.head)
	if headErr != nil {
		r.report.Error = "the edited configuration is not valid: " + headErr.Error()
	}
	follows := "The report follows the base branch's version."
	if err != nil && headErr == nil {
		// A broken file must not block the change that mends it. Masking more is all that the new one may do.
		follows = "The base branch's version is not valid, so only the masks of both were used: " + err.Error() + "."
		r.config, r.repo.configBroken, err = config.Config{Mask: slices.Concat(config.SalvageMasks(trusted), proposed.Mask)}, true, nil
	}
	r.report.Remarks = append(r.report.Remarks, "This change edits "+config.FileName+". "+follows)
	return err
}

func (r *run) noteIgnoredFiles() {
	if r.repo == nil {
		return
	}
	if ignored := r.repo.base.Ignored(); len(ignored) > 0 {
		r.report.Remarks = append(r.report.Remarks, "Git ignores these files, so both sides were built with the same copy: "+plain.List(ignored)+".")
	}
}
