package pipeline

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/internal/manifest"
	"github.com/org/diffbot/internal/predict"
)

// List returns the paths of the roots that a change affects, or of all that its head has.
func List(ctx context.Context, options Options, everything bool) ([]string, error) {
	ctx, r := start(ctx, options)
	defer r.close()
	units, err := r.units(ctx, selection(everything))
	paths := []string{}
	for _, u := range units {
		paths = append(paths, u.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// Jobs renders the named paths, or else all roots, without judging them. It returns those that built.
func Jobs(ctx context.Context, options Options) ([]predict.Job, error) {
	ctx, r := start(ctx, options)
	defer r.close()
	r.keepObjects = true
	units, err := r.units(ctx, all)
	if err != nil {
		return nil, err
	}
	r.each("Building", units, func(u *unit) { r.render(ctx, u) })
	var jobs []predict.Job
	for _, u := range units {
		if u.Error != "" {
			err = errors.Join(err, errors.New(u.Error))
		}
		jobs = append(jobs, withSchemasLoaded(u.job))
	}
	return jobs, err
}

// withSchemasLoaded looks up a job's CRDs while the repository is still open.
func withSchemasLoaded(job predict.Job) predict.Job {
	crds := map[schema.GroupVersionKind]*manifest.Object{}
	for _, o := range slices.Concat(job.Base.Objects, job.Head.Objects) {
		if gvk := o.GroupVersionKind(); !manifest.BuiltIn(gvk.Group) && crds[gvk] == nil {
			crds[gvk] = job.Head.Schema(gvk)
		}
	}
	job.Base.Schema = nil
	job.Head.Schema = func(gvk schema.GroupVersionKind) *manifest.Object { return crds[gvk] }
	return job
}
