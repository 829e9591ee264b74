package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/go-retryablehttp"

	"github.com/org/diffbot/internal/source/tree"
)

// A page is a response with the status 200 or 304.
type page struct {
	body      []byte
	header    http.Header
	unchanged bool
}

// downloadOnce shares a download among all who ask for it with the same login.
func (f *Fetcher) downloadOnce(ctx context.Context, address string, login *basicLogin, offline bool) (File, error) {
	key := request[string]{fmt.Sprint(address, " ", login), offline}
	file, err := share(ctx, f, &f.downloads, key, func(ctx context.Context) (File, error) {
		file, err := f.download(ctx, address, login, offline)
		file.fromPrivateAddress = reachedPrivate(ctx)
		return file, err
	})
	if file.fromPrivateAddress {
		markPrivate(ctx)
	}
	return file, err
}

// A validator says which content of an address the cache holds, and when the server last confirmed it.
type validator struct {
	ETag, Digest string
	Checked      time.Time
}

// download asks the server whether the cache's copy still holds, and takes that copy if the server is down.
func (c *client) download(ctx context.Context, address string, login *basicLogin, offline bool) (File, error) {
	target, err := parseHTTP(address)
	if err != nil {
		return File{}, err
	}
	known, content, cached := c.recallFile(ctx, address)
	if offline && cached && !c.fork {
		return File{Content: content, Stale: &Stale{known.Checked, errTurnedOff}}, nil
	}
	if offline {
		return File{}, ErrOffline
	}
	header := http.Header{}
	if cached && known.ETag != "" {
		header.Set("If-None-Match", known.ETag)
	}
	got, err := c.get(ctx, login.client(c.transport), target, header)
	if cached && unavailable(err) {
		slog.DebugContext(ctx, "read from the cache instead", "url", Redact(address), "cause", err)
		return File{Content: content, Stale: &Stale{known.Checked, err}}, nil
	}
	if err != nil {
		return File{}, err
	}
	slog.DebugContext(ctx, "downloaded", "url", Redact(address), "bytes", len(got.body), "unchanged", got.unchanged)
	if !got.unchanged {
		content = got.body
		known = validator{ETag: got.header.Get("ETag"), Digest: digestOf(content)}
	}
	if login != nil || holdsLogin(target) {
		return File{Content: content}, nil
	}
	if !got.unchanged {
		c.cache.put(ctx, contentKey(address), content)
	}
	known.Checked = time.Now()
	text, _ := json.Marshal(known) // It holds nothing that JSON lacks.
	c.cache.put(ctx, validatorKey(address), text)
	return File{Content: content}, nil
}

func (c *client) recallFile(ctx context.Context, address string) (known validator, content []byte, found bool) {
	text, found := c.cache.get(ctx, validatorKey(address))
	if !found || json.Unmarshal(text, &known) != nil {
		return validator{}, nil, false
	}
	content, found = c.cache.get(ctx, contentKey(address))
	// Another run may have written one of the two meanwhile.
	return known, content, found && digestOf(content) == known.Digest
}

func contentKey(address string) string   { return "file " + address }
func validatorKey(address string) string { return "validator " + address }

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

// get reads a page, and tries again if the connection breaks. The transport does so after a status that is likely to pass.
func (c *client) get(ctx context.Context, client *http.Client, target *url.URL, header http.Header) (page, error) {
	try := func() (page, error) {
		got, err := c.getOnce(ctx, client, target, header)
		if err == nil || errors.Is(err, syscall.ECONNRESET) || errors.Is(err, io.ErrUnexpectedEOF) {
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

const (
	mostRetries = 4
	longestWait = time.Minute
)

// firstWait doubles with each try. It is a variable for the sake of the tests.
var firstWait = 250 * time.Millisecond

// withRetries sends a request again after a 429 or a server error, and honours Retry-After. As a
// transport, it also covers the ping and the token request that the registry library sends.
func withRetries(next http.RoundTripper) http.RoundTripper {
	keepRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &retryablehttp.RoundTripper{Client: &retryablehttp.Client{
		// The outer client follows redirects, so that a login is checked against each host.
		HTTPClient:   &http.Client{Transport: next, CheckRedirect: keepRedirect},
		RetryMax:     mostRetries,
		RetryWaitMin: firstWait,
		RetryWaitMax: longestWait,
		Backoff:      retryablehttp.DefaultBackoff,
		CheckRetry:   worthWaitingFor,
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
}

func worthWaitingFor(ctx context.Context, response *http.Response, _ error) (bool, error) {
	if response == nil || !statusError(response.StatusCode).temporary() {
		return false, nil
	}
	wait := retryablehttp.DefaultBackoff(firstWait, longestWait, mostRetries-1, response)
	deadline, limited := ctx.Deadline()
	inTime := !limited || wait < time.Until(deadline)
	return wait <= longestWait && inTime, nil
}
