package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/diffbot/internal/tree"
)

// A page is a response with the status 200 or 304.
type page struct {
	body      []byte
	header    http.Header
	unchanged bool
}

// downloadOnce shares a download among all who ask for it with the same login.
func (f *Fetcher) downloadOnce(ctx context.Context, address string, login *basicLogin, offline bool) ([]byte, error) {
	key := request[string]{fmt.Sprint(address, " ", login), offline}
	return share(ctx, f, &f.downloads, key, func(ctx context.Context) ([]byte, error) {
		return f.download(ctx, address, login, offline)
	})
}

// download asks the server whether the cache's copy still holds, and takes that copy if the server is down.
func (c *client) download(ctx context.Context, address string, login *basicLogin, offline bool) ([]byte, error) {
	target, err := parseHTTP(address)
	if err != nil {
		return nil, err
	}
	key := "file " + address
	entry, cached := c.cache.Get(key)
	etag, body, _ := bytes.Cut(entry, []byte("\n"))
	if offline && cached {
		return body, nil
	}
	if offline {
		return nil, ErrOffline
	}
	header := http.Header{}
	if len(etag) > 0 {
		header.Set("If-None-Match", string(etag))
	}
	got, err := c.get(ctx, login.client(c.guard), target, header)
	if cached && (got.unchanged || unavailable(err)) {
		slog.DebugContext(ctx, "read from the cache", "url", Redact(address), "unchanged", got.unchanged)
		return body, nil
	}
	if err != nil {
		return nil, err
	}
	slog.DebugContext(ctx, "downloaded", "url", Redact(address), "bytes", len(got.body))
	if login == nil && !holdsLogin(target) {
		c.cache.Put(key, append([]byte(got.header.Get("ETag")+"\n"), got.body...))
	}
	return got.body, nil
}

func parseHTTP(address string) (*url.URL, error) {
	target, err := url.Parse(address)
	if err != nil || target.Host == "" {
		return nil, errBadURL
	}
	if target.Scheme != "http" && target.Scheme != "https" {
		return nil, fmt.Errorf("a URL that starts with %s:// cannot be downloaded", target.Scheme)
	}
	return target, nil
}

// holdsLogin counts any query, since that is where a signed URL has its token.
func holdsLogin(address *url.URL) bool { return address.User != nil || address.RawQuery != "" }

// get reads a page, and tries again after an error that is likely to pass.
func (c *client) get(ctx context.Context, client *http.Client, target *url.URL, header http.Header) (page, error) {
	try := func() (page, error) {
		got, err := c.getOnce(ctx, client, target, header)
		status, _ := errors.AsType[statusError](err)
		if err == nil || status.temporary() || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.ErrUnexpectedEOF) {
			return got, err
		}
		return got, backoff.Permanent(err)
	}
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = 200 * time.Millisecond
	got, err := backoff.Retry(ctx, try, backoff.WithBackOff(waits), backoff.WithMaxTries(3))
	if err != nil {
		return page{}, downloadError(err)
	}
	return got, nil
}

func (c *client) getOnce(ctx context.Context, client *http.Client, target *url.URL, header http.Header) (page, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return page{}, errBadURL
	}
	if header != nil {
		request.Header = header.Clone()
	}
	request.Header.Set("User-Agent", "diffbot")
	response, err := client.Do(request)
	if err != nil {
		return page{}, err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotModified && header.Get("If-None-Match") != "":
		return page{unchanged: true}, nil
	case response.StatusCode != http.StatusOK:
		return page{}, statusError(response.StatusCode)
	case response.ContentLength > tree.MaxFileSize:
		return page{}, tree.ErrTooLarge
	}
	body, err := tree.ReadAll(response.Body)
	if err != nil && !errors.Is(err, tree.ErrTooLarge) {
		err = c.guard.failed(target, err)
	}
	return page{body: body, header: response.Header}, err
}

// identityEncoding keeps the client from unzipping an archive, whose digest is that of the zipped bytes.
var identityEncoding = http.Header{"Accept-Encoding": {"identity"}}
