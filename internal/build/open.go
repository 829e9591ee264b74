package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/org/diffbot/internal/fetch"
	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/worker"
)

// open returns the files that a ref names. Its error is an [*Unavailable], or the context's cause.
func (b *Builder) open(ctx context.Context, request Request, ref fetch.Ref) (fetch.Files, error) {
	var files fetch.Files
	var err error
	switch {
	case ref == fetch.Ref{}:
		return fetch.Files{FS: request.Files}, nil
	case ref.URL != "":
		files, err = b.fetch(ctx, request, ref)
	case request.Pinned == nil:
		err = errors.New("no other revision is at hand")
	default:
		files.Version = ref.Revision
		files.FS, err = request.Pinned(ctx, ref.Revision)
	}
	if ctx.Err() != nil {
		return fetch.Files{}, context.Cause(ctx)
	}
	if err != nil {
		cause := fmt.Sprintf("%s cannot be fetched: %v", describe(ref), request.explain(err))
		return fetch.Files{}, &Unavailable{Cause: secret.DropCredentials(cause)}
	}
	return files, nil
}

func (b *Builder) fetch(ctx context.Context, request Request, ref fetch.Ref) (fetch.Files, error) {
	files, err := b.fetcher.Open(ctx, ref, request.NoRemote != "")
	if files.Private || fetch.Redact(ref.URL) != ref.URL {
		b.usedLogin.Store(true)
	}
	return files, err
}

// access lets a job read some trees, and fetch what the request allows.
func (b *Builder) access(request Request, trees ...fs.FS) *worker.Access {
	return &worker.Access{
		Failed:  request.failed,
		Trees:   trees,
		Cache:   b.fetcher.Cache(),
		Private: b.usedLogin.Load,
		Mount: func(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
			files, err := b.fetch(ctx, request, ref)
			return files.FS, request.explain(err)
		},
		Download: func(ctx context.Context, url string) ([]byte, error) {
			if fetch.Redact(url) != url {
				b.usedLogin.Store(true)
			}
			content, err := b.fetcher.Download(ctx, url, request.NoRemote != "")
			return content, request.explain(err)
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
