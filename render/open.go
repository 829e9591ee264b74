package render

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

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
