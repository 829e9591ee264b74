package once_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/org/diffbot/internal/once"
)

func TestConcurrentCallersShareOneCallForEachKey(t *testing.T) {
	const keys = 4
	var results once.Map[int, int]
	var calls atomic.Int32
	var callers sync.WaitGroup
	for i := range 10 * keys {
		callers.Go(func() {
			key := i % keys
			got, err := results.Get(key, func() (int, error) {
				calls.Add(1)
				return key, nil
			})
			if got != key || err != nil {
				t.Errorf("key %d gives %d, %v", key, got, err)
			}
		})
	}
	callers.Wait()
	if calls.Load() != keys {
		t.Errorf("%d calls for %d keys", calls.Load(), keys)
	}
}

func TestACallMayAskForAnotherKeyAndItsErrorIsRemembered(t *testing.T) {
	var results once.Map[string, int]
	failure := errors.New("failure")
	_, first := results.Get("outer", func() (int, error) {
		return results.Get("inner", func() (int, error) { return 0, failure })
	})
	_, second := results.Get("outer", func() (int, error) { return 1, nil })
	if !errors.Is(first, failure) || !errors.Is(second, failure) {
		t.Errorf("got %v, then %v", first, second)
	}
}
