package forge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
)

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
