package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/worker"
)

// open returns the files that a ref names. Its error is an [*Error] or the context's cause.
func (r *Renderer) open(ctx context.Context, request Request, ref fetch.Ref) (fetch.Files, error) {
	var files fetch.Files
	var err error
	switch {
	case ref == fetch.Ref{}:
		return fetch.Files{FS: request.Files}, nil
	case ref.URL != "":
		files, err = r.fetch(ctx, request, ref)
	case request.Pinned == nil:
		err = errors.New("no other revision is at hand")
	default:
		files.Version = ref.Revision
		files.FS, err = request.Pinned(ctx, ref.Revision)
	}
	if ctx.Err() != nil {
		return fetch.Files{}, context.Cause(ctx)
	}
	if errors.As(err, new(*fetch.UnsupportedError)) {
		return fetch.Files{}, &Error{Message: secret.DropCredentials(fmt.Sprintf("%s: %v", describe(ref), err))}
	}
	if err != nil {
		cause := fmt.Sprintf("%s cannot be fetched: %v", describe(ref), request.explain(err))
		return fetch.Files{}, unavailable(secret.DropCredentials(cause))
	}
	return files, nil
}

func (r *Renderer) fetch(ctx context.Context, request Request, ref fetch.Ref) (fetch.Files, error) {
	files, err := r.fetcher.Open(ctx, ref, request.NoRemote != "")
	request.downloads.record(ref, files, err)
	if files.Private || fetch.Redact(ref.URL) != ref.URL {
		r.usedLogin.Store(true)
	}
	return files, err
}

// access lets a job read some trees, and fetch what the request allows.
func (r *Renderer) access(request Request, trees ...fs.FS) *worker.Access {
	return &worker.Access{
		Failed:  request.failed,
		Trees:   trees,
		Cache:   r.fetcher.Cache(),
		Private: r.usedLogin.Load,
		Mount: func(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
			files, err := r.fetch(ctx, request, ref)
			return files.FS, request.explain(err)
		},
		Download: func(ctx context.Context, url string) ([]byte, error) {
			if fetch.Redact(url) != url {
				r.usedLogin.Store(true)
			}
			file, err := r.fetcher.Download(ctx, url, request.NoRemote != "")
			request.downloads.recordStale(fetch.Redact(url), file.Stale)
			request.downloads.recordOutage(err)
			return file.Content, request.explain(err)
		},
	}
}

// explain gives the request's own reason for a download that was not tried.
func (r Request) explain(err error) error {
	if errors.Is(err, fetch.ErrOffline) {
		return errors.New(r.NoRemote)
	}
	return err
}

// Downloads say what a build fetched: its source, and what that names, such as bases and dependencies.
type Downloads struct {
	// Served are the refs that were opened, and NotFound those that their repository says it lacks.
	Served, NotFound []fetch.Ref
	// Warnings are about what came from the cache and may be out of date.
	Warnings []finding.Warning
	Remarks  []string

	// outage means that a download failed with no answer on whether its files exist.
	outage bool
}

// Join returns the downloads of two builds.
func (d Downloads) Join(other Downloads) Downloads {
	return Downloads{
		Served:   slices.Concat(d.Served, other.Served),
		NotFound: slices.Concat(d.NotFound, other.NotFound),
		Warnings: slices.Concat(d.Warnings, other.Warnings),
		Remarks:  slices.Concat(d.Remarks, other.Remarks),
	}
}

// NewlyMissing reports whether a build asks for a chart or a tag that does not exist, from a repository that serves
// the base. Without that proof, the repository may only be hiding it from a stranger.
func (d Downloads) NewlyMissing(base Downloads) bool {
	return slices.ContainsFunc(d.NotFound, func(ref fetch.Ref) bool {
		return !slices.Contains(base.NotFound, ref) && slices.ContainsFunc(base.Served, ref.SameRepository)
	})
}

// record does nothing on nil.
func (d *Downloads) record(ref fetch.Ref, files fetch.Files, err error) {
	if d == nil {
		return
	}
	if errors.As(err, new(*fetch.NotFoundError)) {
		d.NotFound = append(d.NotFound, ref)
	}
	if err != nil {
		d.recordOutage(err)
		return
	}
	d.Served = append(d.Served, ref)
	d.recordStale(ref.String(), files.Stale)
	if files.WrongDigest {
		const format = "The index.yaml of %s gives a wrong digest for %s %s. Neither Helm nor Flux checks it, so the chart was rendered as it is served."
		d.Remarks = append(d.Remarks, fmt.Sprintf(format, fetch.Redact(ref.URL), ref.Chart, files.Version))
	}
}

func (d *Downloads) recordOutage(err error) {
	isAnswer := errors.Is(err, fs.ErrNotExist) || errors.As(err, new(*fetch.NotFoundError)) || errors.As(err, new(*fetch.UnsupportedError))
	if d != nil && err != nil && !isAnswer {
		d.outage = true
	}
}

func (d *Downloads) recordStale(name string, stale *fetch.Stale) {
	if d != nil && stale != nil {
		cause := secret.DropCredentials(fmt.Sprint(stale.Cause))
		d.Warnings = append(d.Warnings, finding.StaleCache.Warn(secret.DropCredentials(name), cause, stale.Age()))
	}
}
