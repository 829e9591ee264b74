package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// Concurrency is the most requests that are in flight to one server.
const Concurrency = 64

const (
	maxTries       = 4
	maxThrottled   = 12
	attemptTimeout = 40 * time.Second // Above the 30 s that a webhook may take.
	// After this many requests in a row have failed for good, the server counts as down.
	downAfter = 2 * Concurrency
)

// retryTransport repeats requests that met a passing fault. Reads and dry runs are safe to repeat.
type retryTransport struct {
	next http.RoundTripper
	*retrier
}

// A retrier is what all requests to one server share: how many may be in flight, and its health.
type retrier struct {
	mu                        sync.Mutex
	freed                     *sync.Cond
	limit, inFlight, failures int
}

func newRetrier() *retrier {
	r := &retrier{limit: Concurrency}
	r.freed = sync.NewCond(&r.mu)
	return r
}

func (t retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		var err error
		body, err = io.ReadAll(request.Body)
		err = errors.Join(err, request.Body.Close())
		if err != nil {
			return nil, err
		}
	}
	pause := backoff.NewExponentialBackOff()
	pause.InitialInterval, pause.MaxInterval = 150*time.Millisecond, 3*time.Second
	for try := 1; ; try++ {
		response, err := t.attempt(request, body)
		wait, tries := pause.NextBackOff(), triesFor(response, err)
		if response != nil {
			if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
				wait = max(wait, time.Duration(seconds)*time.Second)
			}
			// Left in place, it would make client-go multiply our retries.
			response.Header.Del("Retry-After")
		}
		if !t.again(try, tries) {
			// client-go would repeat all these tries ten times over for an error that it knows.
			if utilnet.IsProbableEOF(err) || utilnet.IsConnectionReset(err) || utilnet.IsHTTP2ConnectionLost(err) {
				err = errors.New("the connection was dropped")
			}
			return response, err
		}
		select {
		case <-time.After(wait):
		case <-request.Context().Done():
			return nil, context.Cause(request.Context())
		}
	}
}

// attempt reads the whole reply, so that a connection that drops halfway is retried too.
func (t retryTransport) attempt(request *http.Request, body []byte) (response *http.Response, err error) {
	t.acquire()
	defer func() { t.release(response != nil && response.StatusCode == http.StatusTooManyRequests) }()
	ctx, cancel := context.WithTimeout(request.Context(), attemptTimeout)
	defer cancel()
	request = request.Clone(ctx)
	if len(body) > 0 {
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	response, err = t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	reply, err := io.ReadAll(response.Body)
	err = errors.Join(err, response.Body.Close())
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(reply))
	return response, nil
}

func triesFor(response *http.Response, err error) int {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return 1
	case errors.Is(err, context.DeadlineExceeded):
		return 2
	case err != nil:
		return maxTries
	}
	switch response.StatusCode {
	case http.StatusTooManyRequests:
		return maxThrottled
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return maxTries
	case http.StatusInternalServerError:
		// A 500 is also how the server refuses an unknown field, which no retry mends.
		if response.Header.Get("Retry-After") != "" {
			return maxTries
		}
	}
	return 1
}

// again reports whether a request that may be tried so many times gets another try.
func (r *retrier) again(try, tries int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case tries == 1:
		r.failures = 0
	case try < tries && r.failures < downAfter:
		return true
	default:
		r.failures++
	}
	return false
}

func (r *retrier) acquire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.inFlight >= r.limit {
		r.freed.Wait()
	}
	r.inFlight++
}

// release halves the limit when the server asks to slow down, and lets it creep back otherwise.
func (r *retrier) release(throttled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inFlight--
	if throttled {
		r.limit = max(1, r.limit/2)
	} else {
		r.limit = min(Concurrency, r.limit+1)
	}
	r.freed.Broadcast()
}
