package render

import (
	"context"
	"io/fs"
	"slices"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/kustomize"
	"github.com/org/diffbot/render/worker"
)

// buildChart gives the result's Chart even if its templates fail, as they may for want of an API.
func (b *builder) buildChart(ctx context.Context, files fetch.Files) (Output, error) {
	if b.NoCharts != "" {
		return Output{}, unavailable(b.NoCharts)
	}
	job := chartJob(b.Source, files)
	job.Capabilities = b.capabilities(ctx)
	job.Decrypted = b.decrypted(func() []string { return slices.Concat(helm.Inputs(b.Files, b.Source)) })
	rendered, err := helm.Render(ctx, b.renderer.workers, b.chartAccess(files.FS), &b.renderer.crds, job)
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	failure := rendered.Err
	if err != nil {
		failure = &Error{Message: err.Error(), Unavailable: job.Chart.Guessed, Interrupted: worker.IsInterruption(err)}
	}
	result := Output{Manifests: rendered.Manifests, Chart: rendered.Info, Warnings: rendered.Warnings}
	if failure == nil {
		return result, nil
	}
	if failure.File == "" && job.InRepository && !failure.Unavailable {
		failure.File = job.Path
	}
	return result, failure
}

func chartJob(source deployer.Source, files fetch.Files) helm.Job {
	job := helm.Job{
		Path:         source.Path,
		Repository:   1,
		Packaged:     source.From.Kind == fetch.HelmRepository || source.From.Kind == fetch.OCI,
		InRepository: source.From == fetch.Ref{},
		Tag:          files.Version,
		Digest:       files.Digest,
	}
	if job.Packaged {
		job.Archive = files.Archive
	}
	if source.Chart != nil {
		job.Chart = *source.Chart
	}
	return job
}

func (r Request) capabilities(ctx context.Context) helm.Capabilities {
	if r.Capabilities == nil {
		return helm.Capabilities{}
	}
	return r.Capabilities(ctx)
}

// chartAccess has two trees: the chart's, and the repository under review. That can be mounted at a commit too.
func (b *builder) chartAccess(files fs.FS) *worker.Access {
	access := b.access(files, b.Files)
	fetchRef := access.Mount
	access.Mount = func(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
		if ref.URL != "" {
			return fetchRef(ctx, ref)
		}
		own, err := b.open(ctx, ref)
		return own.FS, err
	}
	return access
}

// openChart prepares a job for a request that [Renderer.Render] has not seen. It reports whether there is a chart.
func (r *Renderer) openChart(ctx context.Context, request Request) (helm.Job, *worker.Access, bool) {
	b := &builder{renderer: r, Request: request}
	if b.NoCharts != "" {
		return helm.Job{}, nil, false
	}
	files, err := b.open(ctx, b.Source.From)
	if err != nil {
		return helm.Job{}, nil, false
	}
	files = inArtifact(files, b.Source.Artifact)
	isChart := kustomize.FormatOf(files.FS, b.Source) == deployer.FormatChart
	return chartJob(b.Source, files), b.chartAccess(files.FS), isChart
}

// UnusedValues returns the keys that have no effect on the head's chart, and that the change adds, edits
// or brings a chart that ignores. The base of a new release has no source. In case of doubt it names none.
func (r *Renderer) UnusedValues(ctx context.Context, base, head Request) []string {
	after, access, ok := r.openChart(ctx, head)
	if !ok {
		return nil
	}
	after.Capabilities = head.capabilities(ctx)
	var before *helm.Job
	if base.Source.Chart != nil {
		job, baseAccess, ok := r.openChart(ctx, base)
		if !ok {
			return nil
		}
		job.Capabilities = base.capabilities(ctx)
		job.Tree += len(access.Trees)
		job.Repository += len(access.Trees)
		access.Trees = append(access.Trees, baseAccess.Trees...)
		before = &job
	}
	if base.mayHaveSecretValues() || head.mayHaveSecretValues() {
		// The name of an entry would confirm a guess at them.
		access.Cache = nil
	}
	keys, _ := helm.UnusedValues(ctx, r.workers, access, before, after)
	return keys
}
