package render

import (
	"context"
	"errors"
	"time"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/directory"
	"github.com/org/diffbot/render/kustomize"
	"github.com/org/diffbot/render/worker"
)

// Jsonnet and a chart's templates can loop for ever, where the other formats only take long.
const programTime = 30 * time.Second

var filesTask = worker.Define("files", buildFilesInWorker).Cached(filesResult.mayKeep)

func init() { filesTask.Register() }

// A filesResult ends a job. A plain folder can have both manifests and an error.
type filesResult struct {
	kustomize.Result
	// Undefined is as in [Output].
	Undefined []string
	// NeedsCapabilities means that the job has a chart, and must be done again with them.
	NeedsCapabilities bool
	Err               *Error
}

func (r filesResult) mayKeep() bool { return r.Err == nil && !r.Manifests.HaveSecret() }

// buildFiles builds a kustomization or plain files.
func (b *builder) buildFiles(ctx context.Context, files fetch.Files) (Output, error) {
	source := b.Source
	job := kustomize.Job{Source: source, NoCharts: b.NoCharts}
	built, err := b.runFiles(ctx, files, job)
	isOutage := b.downloads.outage
	if isOutage && built.Err != nil && !built.Err.Unavailable {
		// A remote entry that cannot be reached costs only the objects that it may give or edit. The error stays.
		job.WithoutRemotes = true
		if rest, err := b.runFiles(ctx, files, job); err == nil {
			built.Result = rest.Result
		}
	}
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	if err != nil {
		return Output{}, errorIn(source.From, &Error{File: source.Path, Message: err.Error(), Interrupted: worker.IsInterruption(err)})
	}
	result := Output{Manifests: built.Manifests, Files: built.Files, LacksLocal: built.LacksLocal, Undefined: built.Undefined, Warnings: built.Warnings}
	if len(built.Charts) == 1 {
		result.Chart = &built.Charts[0]
	}
	if source.From != (fetch.Ref{}) {
		result.Files = nil
		for _, m := range result.Manifests {
			m.Origin = manifest.Origin{}
		}
	}
	if built.Err != nil {
		built.Err.Interrupted = isOutage
		return result, errorIn(source.From, built.Err)
	}
	return result, nil
}

// runFiles does a job in a worker, and again with more if it turns out to have a chart.
func (b *builder) runFiles(ctx context.Context, files fetch.Files, job kustomize.Job) (filesResult, error) {
	source := b.Source
	access := b.access(files.FS)
	access.ExpectedFiles = b.ExpectedFiles
	usedLogin := access.Private
	// The name of an entry would confirm a guess at a decrypted value, which a variable can bring into any build.
	access.Private = func() bool { return usedLogin() || b.hasDecrypted() }
	run := func() (filesResult, error) {
		task := filesTask
		mayHaveJsonnet := source.Format == deployer.FormatDirectory && source.Directory.Jsonnet != nil
		if job.Capabilities != nil || mayHaveJsonnet {
			task = task.Within(programTime)
		}
		return task.Run(ctx, b.renderer.workers, access, job)
	}
	built, err := run()
	if built.NeedsCapabilities {
		job.Capabilities = new(b.capabilities(ctx))
		built, err = run()
		// Only now is it known which files the charts' values are from.
		job.Decrypted = b.decrypted(func() []string { return append([]string{source.Path}, built.Files...) })
		if len(job.Decrypted.Own)+len(job.Decrypted.Other) > 0 {
			built, err = run()
		}
	}
	return built, err
}

func buildFilesInWorker(parent *worker.Parent, job kustomize.Job) filesResult {
	read, err := readFiles(parent, job)
	if errors.Is(err, kustomize.ErrNeedsCapabilities) {
		return filesResult{NeedsCapabilities: true}
	}
	if len(read.Manifests) > manifest.MaxObjects {
		return filesResult{Err: errorAt(job.Source.Path, manifest.ErrTooMany)}
	}
	result := filesResult{Result: read}
	if job.Source.Substitution != nil {
		var invalid *Error
		result.Manifests, result.Undefined, invalid = substitute(read.Manifests, *job.Source.Substitution)
		if err == nil && invalid != nil {
			err = invalid
		}
	}
	if err := checkAll(result.Manifests); err != nil {
		return filesResult{Err: errorAt(job.Source.Path, err)}
	}
	if err != nil {
		result.Err = errorAt(job.Source.Path, err)
	}
	return result
}

func readFiles(parent *worker.Parent, job kustomize.Job) (kustomize.Result, error) {
	own := parent.Tree(0)
	source := job.Source
	dir, isDir, _ := own.Resolve(source.Path)
	switch {
	case !isDir && (source.Format == deployer.FormatKustomize || source.Directory.LikeArgoCD):
		return kustomize.Result{}, errors.New("it is a file, and must be a folder")
	case source.Format != deployer.FormatKustomize:
		return directory.Read(parent, job)
	case source.Kustomize.Generate && kustomize.Find(own, dir) == "":
		source.Path = dir
		var err error
		job.Resources, err = directory.List(own, source)
		if err != nil {
			return kustomize.Result{}, err
		}
	}
	return kustomize.Build(parent, job, dir)
}

func checkAll(manifests []*manifest.Manifest) error {
	for _, m := range manifests {
		if err := manifest.Check(m.Object); err != nil {
			return err
		}
	}
	return nil
}
