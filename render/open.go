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
func (b *builder) open(ctx context.Context, ref fetch.Ref) (fetch.Files, error) {
	var files fetch.Files
	var err error
	switch {
	case ref == fetch.Ref{}:
		return fetch.Files{FS: b.Files}, nil
	case ref.URL != "":
		files, err = b.fetch(ctx, ref)
	case b.Pinned == nil:
		err = errors.New("no other revision is at hand")
	default:
		files.Version = ref.Revision
		files.FS, err = b.Pinned(ctx, ref.Revision)
	}
	if ctx.Err() != nil {
		return fetch.Files{}, context.Cause(ctx)
	}
	if errors.As(err, new(*fetch.UnsupportedError)) {
		return fetch.Files{}, &Error{Message: secret.DropCredentials(fmt.Sprintf("%s: %v", describe(ref), err))}
	}
	if err != nil {
		cause := fmt.Sprintf("%s cannot be fetched: %v", describe(ref), b.explain(err))
		return fetch.Files{}, unavailable(secret.DropCredentials(cause))
	}
	return files, nil
}

func (b *builder) fetch(ctx context.Context, ref fetch.Ref) (fetch.Files, error) {
	files, err := b.renderer.fetcher.Open(ctx, ref, b.NoRemote != "")
	b.downloads.record(ref, files, err)
	if files.Private || fetch.Redact(ref.URL) != ref.URL {
		b.renderer.usedLogin.Store(true)
	}
	return files, err
}

// access lets a job read some trees, and fetch what the request allows.
func (b *builder) access(trees ...fs.FS) *worker.Access {
	return &worker.Access{
		Failed:  b.noteUnread,
		Trees:   trees,
		Cache:   b.renderer.fetcher.Cache(),
		Private: b.renderer.usedLogin.Load,
		Mount: func(ctx context.Context, ref fetch.Ref) (fs.FS, error) {
			files, err := b.fetch(ctx, ref)
			return files.FS, b.explain(err)
		},
		Download: func(ctx context.Context, url string) ([]byte, error) {
			if fetch.Redact(url) != url {
				b.renderer.usedLogin.Store(true)
			}
			file, err := b.renderer.fetcher.Download(ctx, url, b.NoRemote != "")
			b.downloads.recordStale(fetch.Redact(url), file.Stale)
			b.downloads.recordOutage(err)
			return file.Content, b.explain(err)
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
