package fetch

import (
	"context"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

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
