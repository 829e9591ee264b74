package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/discover"
	"github.com/org/diffbot/internal/git"
	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/render"
)

// A unit is one target on its way through the stages.
type unit struct {
	diff.Target
	// base and head render the sides. Each is nil where there is nothing.
	base, head source
	// found is what the repository says about it. discovered means that nobody named it.
	found      discover.Target
	discovered bool
	// bystander means that it is not reported, only searched for moves. assignedTo is its configured context.
	bystander  bool
	assignedTo string
	job        predict.Job
	// manifests are the head's files, which read reads.
	manifests []string
	read      func(name string) ([]byte, error)
	// baseBroken means that nothing is known of some or all of the base.
	baseBroken bool
}

// A source renders one side of a unit.
type source func(context.Context) (render.Result, error)

// A selection says which roots to take when no path is named.
type selection bool

const (
	affected selection = false
	all      selection = true
)

// units works out what to compare, and how to judge it.
func (r *run) units(ctx context.Context, which selection) ([]*unit, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	units, err := r.findUnits(ctx, which)
	if err == nil {
		// A search that was cut short may have missed roots.
		err = context.Cause(ctx)
	}
	if err != nil {
		return nil, err
	}
	for _, u := range units {
		if err := r.configure(u); err != nil {
			return nil, err
		}
	}
	return units, nil
}

func (r *run) findUnits(ctx context.Context, which selection) ([]*unit, error) {
	revisions := r.Base != "" || r.Head != ""
	if r.BaseDir != "" || r.likeKubectl() && !revisions {
		return r.pathUnits(ctx)
	}
	repo, err := git.Open(ctx, r.Dir)
	switch {
	case err == nil:
		return r.repositoryUnits(ctx, repo, which)
	case !errors.Is(err, git.ErrNoRepository):
		return nil, err
	case len(r.Paths) > 0 && !revisions && (r.defaultMode() != diff.ModeSandbox || which == all):
		return r.pathUnits(ctx)
	}
	return nil, fmt.Errorf("%w, so there is no base revision: name a PATH and compare it with a folder by --base-dir", err)
}

// likeKubectl reports whether the objects are given by -f or -k.
func (r *run) likeKubectl() bool { return len(r.Files) > 0 || r.Kustomization != "" }

// named returns the paths that are given in any way.
func (r *run) named() []string {
	if r.Kustomization != "" {
		return []string{r.Kustomization}
	}
	return slices.Concat(r.Paths, r.Files)
}

// check refuses options that contradict each other.
func (r *run) check() error {
	_, selectorErr := labels.Parse(r.Selector)
	switch {
	case r.Mode != "" && !slices.Contains(config.Modes, r.Mode):
		return fmt.Errorf("unknown mode %q: use %s", r.Mode, strings.Join(config.Modes, ", "))
	case r.KubeVersion != "" && !slices.Contains(r.Sandboxes.Versions, r.KubeVersion):
		return fmt.Errorf("the sandbox cannot emulate Kubernetes %q, only %s", r.KubeVersion, strings.Join(r.Sandboxes.Versions, ", "))
	case len(r.Files) > 0 && r.Kustomization != "" || r.likeKubectl() && len(r.Paths) > 0:
		return errors.New("give the objects in one way only: as a PATH, with -f, or with -k")
	case r.BaseDir != "" && (r.Base != "" || r.Head != ""):
		return errors.New("--base-dir compares folders, so it cannot go with --base or --head")
	case r.BaseDir != "" && len(r.named()) != 1:
		return errors.New("--base-dir needs exactly one PATH to compare with")
	case (r.Base != "" || r.Head != "") && slices.Contains(r.named(), stdinName):
		return errors.New("standard input has no revisions, so it cannot go with --base or --head")
	case selectorErr != nil:
		return fmt.Errorf("--selector: %w", selectorErr)
	case r.Timeout < 0:
		return errors.New("--timeout must be positive")
	}
	return nil
}

// joined renders several sources as one, as kubectl does with several -f.
func joined(sources []source) source {
	if sources = slices.DeleteFunc(sources, func(s source) bool { return s == nil }); len(sources) == 0 {
		return nil
	}
	return func(ctx context.Context) (all render.Result, first error) {
		all.Unresolved = map[*manifest.Object][]string{}
		for _, source := range sources {
			result, err := source(ctx)
			if all.Objects, all.Manifests = append(all.Objects, result.Objects...), append(all.Manifests, result.Manifests...); first == nil {
				first = err
			}
			maps.Copy(all.Unresolved, result.Unresolved)
		}
		return all, first
	}
}

// failing is a source that has only a fault to give.
func failing(file, message string) source {
	return func(context.Context) (render.Result, error) {
		return render.Result{}, &render.Error{File: file, Message: message}
	}
}
