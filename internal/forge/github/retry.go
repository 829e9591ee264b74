package github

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
	longestRetry  = 3 * time.Minute
)

// errGaveUp keeps an outer Retry from multiplying the tries of an inner one.
var errGaveUp = errors.New("gave up")

// Retry repeats an operation while it fails with a server fault, a lost connection or a rate
// limit. It waits as long as GitHub asks, unless that is longer than it would try at all.
func Retry[T any](ctx context.Context, operation func() (T, error)) (T, error) {
	return retry(ctx, mostTries, operation)
}

func retry[T any](ctx context.Context, tries uint, operation func() (T, error)) (T, error) {
	pace := &pacer{ExponentialBackOff: backoff.ExponentialBackOff{
		InitialInterval: 500 * time.Millisecond, Multiplier: 2, RandomizationFactor: 0.2, MaxInterval: time.Minute,
	}}
	retriable := false
	result, err := backoff.Retry(ctx, func() (T, error) {
		result, err := operation()
		if retriable = errors.As(err, &pace.last) && pace.last.temporary() && !errors.Is(err, errGaveUp); !retriable {
			return result, backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(pace), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(longestRetry))
	if retriable {
		err = fmt.Errorf("%w: %w", errGaveUp, err)
	}
	return result, err
}

// A pacer backs off exponentially, unless GitHub says how long to wait.
type pacer struct {
	backoff.ExponentialBackOff
	last *callError
}

func (p *pacer) NextBackOff() time.Duration {
	next := p.ExponentialBackOff.NextBackOff()
	switch {
	case p.last.wait > 0:
		return p.last.wait
	case p.last.rateLimited: // these last a minute or more
		return 10 * next
	}
	return next
}
