package forge

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const requestTimeout = 30 * time.Second

// HTTPClient returns a client that sends a header with a credential to the endpoints' servers, and to
// no other. The forges' own libraries would send it along any redirect.
// Nil roots stand for the system's certificate authorities.
func HTTPClient(roots *x509.CertPool, header, credential string, endpoints ...*url.URL) *http.Client {
	next := &http.Transport{
		Proxy: http.ProxyFromEnvironment, IdleConnTimeout: requestTimeout,
		TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true,
	}
	return &http.Client{Transport: authorizer{header, credential, endpoints, next}, Timeout: requestTimeout}
}

// Bearer returns the Authorization header for a token. Without a token it is empty, and is not sent.
func Bearer(token string) string {
	if token == "" {
		return ""
	}
	return "Bearer " + token
}

type authorizer struct {
	header, credential string
	endpoints          []*url.URL
	next               http.RoundTripper
}

func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Del(a.header)
	isEndpoint := slices.ContainsFunc(a.endpoints, func(endpoint *url.URL) bool {
		return request.URL.Scheme == endpoint.Scheme && request.URL.Host == endpoint.Host
	})
	if isEndpoint && a.credential != "" {
		request.Header.Set(a.header, a.credential)
	}
	return a.next.RoundTrip(request)
}

const (
	mostTries = 6
	// optionalTries is for calls that diffbot can do without.
	optionalTries = 3
	longestRetry  = 200 * time.Second
)

// ErrGaveUp marks a passing fault that outlasted the tries. It keeps an outer [Retry] from multiplying them.
var ErrGaveUp = errors.New("gave up")

// Retry repeats an operation while it fails with a server fault, a lost connection or a rate
// limit. It waits as long as the forge asks, unless that is longer than it would try at all.
func Retry[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	return retry(ctx, mostTries, operation)
}

// RetryBriefly is [Retry] for a call that diffbot can do without.
func RetryBriefly[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	return retry(ctx, optionalTries, operation)
}

func retry[T any](ctx context.Context, tries uint, operation func() (T, error)) (T, error) {
	pace := &pacer{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: time.Minute,
	}}
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := operation()
		pace.last = retriable(err)
		if pace.last == nil {
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pace), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(longestRetry))
	if pace.last != nil {
		err = fmt.Errorf("%w: %w", ErrGaveUp, err)
	}
	return result, err
}

// retriable returns the failed call in err if it is worth another try, or else nil.
func retriable(err error) *Error {
	call, ok := errors.AsType[*Error](err)
	mayPass := ok && (call.Cause == Transient || call.Cause == RateLimited)
	if !mayPass || errors.Is(err, ErrGaveUp) {
		return nil
	}
	return call
}

// A pacer backs off exponentially, unless the forge says how long to wait.
type pacer struct {
	backoff.ExponentialBackOff
	last *Error
}

func (p *pacer) NextBackOff() time.Duration {
	next := p.ExponentialBackOff.NextBackOff()
	switch {
	case p.last.Wait > 0:
		return p.last.Wait
	case p.last.Cause == RateLimited: // these last a minute or more
		return 10 * next
	}
	return next
}
