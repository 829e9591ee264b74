package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/git"
	"github.com/org/diffbot/internal/source/tree"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/helm"
	"github.com/org/diffbot/render/kustomize"
)

// A Request is one source to build.
type Request struct {
	// Files is the repository under review, at the revision being built.
	Files fs.FS
	// Pinned returns the same repository at a commit.
	Pinned func(ctx context.Context, commit string) (fs.FS, error)
	Source deployer.Source
	// ExpectedFiles is about how many files the source reads, or 0 if that is unknown. It only helps to plan the work.
	ExpectedFiles int
	// NoRemote says why nothing may be fetched, though the cache still serves. NoCharts says why charts
	// are switched off. Each is empty where it does not hold.
	NoRemote, NoCharts string
	// Capabilities describes the server. It is called only for a chart.
	Capabilities func(ctx context.Context) helm.Capabilities
}

// An Output is what a source builds to.
type Output struct {
	// Manifests are in the order in which kubectl would apply them.
	Manifests []*manifest.Manifest
	// Files are those of the request that objects were read from.
	Files []string
	// LacksLocal means that a download which failed has cost objects of local files too.
	LacksLocal bool
	// Undefined names the variables that became empty for want of a value and a default.
	Undefined []string
	// Chart is set if the source is one.
	Chart    *helm.Info
	Warnings []finding.Warning
	// Downloads is set even if the build fails.
	Downloads Downloads
}

// Render renders a source. The error is an [*Error], [fs.ErrNotExist] for a path that is
// missing, or the context's cause. A plain folder with a broken file gives its other manifests too.
func (r *Renderer) Render(ctx context.Context, request Request) (Output, error) {
	b := &builder{renderer: r, Request: request}
	result, err := b.build(ctx)
	result.Downloads = b.downloads
	return result, err
}

// A builder works on one request.
type builder struct {
	Request
	renderer  *Renderer
	downloads Downloads
	// unread is the error for a submodule that a job asked for, and that is not checked out.
	unread error
}

func (b *builder) build(ctx context.Context) (Output, error) {
	source := b.Source
	if source.Format == deployer.FormatGenerated {
		return Output{Manifests: withMetadata(source.Generated, source)}, nil
	}
	if source.Format == deployer.FormatChart && b.NoCharts != "" {
		return Output{}, unavailable(b.NoCharts)
	}
	files, err := b.open(ctx, source.From)
	if err != nil {
		return Output{}, err
	}
	// From here on, the path is clean, the format is known and the files are those of the artifact.
	files = inArtifact(files, source.Artifact)
	b.Source.Artifact = nil
	b.Source.Path = path.Clean(source.Path)
	b.Source.Format = kustomize.FormatOf(files.FS, b.Source)
	result, err := b.buildFormat(ctx, files)
	if err != nil && b.unread != nil && ctx.Err() == nil {
		// The deployer has the submodule, so the input is not to blame.
		return Output{Files: result.Files}, unavailable(b.unread.Error())
	}
	result.Manifests = withMetadata(result.Manifests, source)
	return result, err
}

// noteUnread is told of each file that could not be read.
func (b *builder) noteUnread(err error) {
	if errors.Is(err, git.ErrUnread) {
		b.unread = err
	}
}

// inArtifact returns those of some files that an artifact holds. With a nil artifact, those are all of them.
func inArtifact(files fetch.Files, artifact *deployer.Artifact) fetch.Files {
	if artifact != nil {
		files.FS = kustomize.Artifact(files.FS, artifact)
		files.Archive = ""
	}
	return files
}

func (b *builder) buildFormat(ctx context.Context, files fetch.Files) (Output, error) {
	source := b.Source
	_, _, err := tree.Resolve(files.FS, source.Path, nil)
	switch {
	case errors.Is(err, tree.ErrMissing):
		return Output{}, &fs.PathError{Op: "render", Path: source.Path, Err: fs.ErrNotExist}
	case err != nil:
		b.noteUnread(err)
		return Output{}, errorIn(source.From, &Error{File: source.Path, Message: errors.Unwrap(err).Error()})
	case source.Format == deployer.FormatChart:
		return b.buildChart(ctx, files)
	}
	return b.buildFiles(ctx, files)
}

// withMetadata returns manifests with the source's labels and annotations, and changes none of those it is given.
func withMetadata(manifests []*manifest.Manifest, source deployer.Source) []*manifest.Manifest {
	if len(source.Labels) == 0 && len(source.Annotations) == 0 {
		return manifests
	}
	copies := make([]*manifest.Manifest, len(manifests))
	for i, m := range manifests {
		metadata := maps.Clone(manifest.Map(m.Object.Object, "metadata"))
		for field, added := range map[string]map[string]string{"labels": source.Labels, "annotations": source.Annotations} {
			if len(added) > 0 && metadata != nil {
				metadata[field] = overridden(manifest.Map(metadata, field), added)
			}
		}
		copied := *m
		copied.Object = &manifest.Object{Object: maps.Clone(m.Object.Object)}
		copied.Object.Object["metadata"] = metadata
		copies[i] = &copied
	}
	return copies
}

// An Error is why the input does not build: a Message, with the File and the Line where they are known. It quotes no secret.
type Error = build.Error

// IsUnavailable reports whether a build failed for want of something that the deployer may well have, such as a download.
func IsUnavailable(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Unavailable
}

// IsFault reports whether a build failed for its input, and not for an outage, a limit or a time-out.
func IsFault(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && !failure.Unavailable && !failure.Interrupted
}

func unavailable(cause string) *Error { return &Error{Message: cause, Unavailable: true} }

// errorIn keeps the path of a file from elsewhere from being taken for one of the repository.
func errorIn(from fetch.Ref, err *Error) *Error {
	if from == (fetch.Ref{}) {
		return err
	}
	return &Error{Message: fmt.Sprintf("in %s: %v", describe(from), err), Unavailable: err.Unavailable, Plugin: err.Plugin, Interrupted: err.Interrupted}
}

func describe(ref fetch.Ref) string {
	if ref.URL == "" {
		return "this repository at " + ref.Revision
	}
	return ref.String()
}

// errorAt puts an error down to a path, unless it names a file itself.
func errorAt(name string, err error) *Error {
	located, ok := errors.AsType[*Error](err)
	if !ok {
		located = &Error{Message: err.Error()}
	}
	located.File = cmp.Or(located.File, name)
	located.Message = secret.DropCredentials(located.Message)
	return located
}
