// Package once remembers the results of slow calls.
package once

import "sync"

// A Map holds one result for each key. The zero value is ready, and safe for concurrent use.
type Map[K comparable, V any] struct {
	mu    sync.Mutex
	calls map[K]func() (V, error)
}

// Get returns the result of the first call for a key, and waits for it if it is under way.
func (m *Map[K, V]) Get(key K, call func() (V, error)) (V, error) {
	m.mu.Lock()
	if m.calls == nil {
		m.calls = map[K]func() (V, error){}
	}
	if m.calls[key] == nil {
		m.calls[key] = sync.OnceValues(call)
	}
	first := m.calls[key]
	m.mu.Unlock()
	return first()
}
