// Package once remembers the results of slow calls.
package once

import "sync"

// A Map holds one result for each key. The zero value is ready, and safe for concurrent use.
type Map[K comparable, V any] struct{ calls sync.Map }

// Get returns the result of the first call for a key, and waits for it if it is under way.
func (m *Map[K, V]) Get(key K, call func() (V, error)) (V, error) {
	first, _ := m.calls.LoadOrStore(key, sync.OnceValues(call))
	return first.(func() (V, error))()
}

// Value is [Map.Get] for a call that cannot fail.
func (m *Map[K, V]) Value(key K, call func() V) V {
	value, _ := m.Get(key, func() (V, error) { return call(), nil })
	return value
}
