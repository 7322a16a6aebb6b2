// Package recent keeps what a model made for its last few runs, such as a graph or
// a solution, for the runs that need the same.
package recent

import (
	"context"
	"slices"
	"sync"
)

// A cache keeps this much, and always the value used last.
const maxBytes, maxValues = 64 << 20, 512

// Cache is safe for concurrent use, and its zero value is empty.
type Cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries []*entry[K, V] // the most recently used first
}

type entry[K comparable, V any] struct {
	key    K
	bytes  int
	making chan struct{} // holds a token while a run reads or makes the value
	value  *V
}

// Get returns the value for key, which takes about so many bytes. If it is not
// kept, one caller makes it while the others wait. Errors are not kept.
func (c *Cache[K, V]) Get(ctx context.Context, key K, bytes int, create func() (*V, error)) (*V, error) {
	e := c.use(key, bytes)
	select {
	case e.making <- struct{}{}:
		defer func() { <-e.making }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if e.value == nil {
		value, err := create()
		if err != nil {
			return nil, err
		}
		e.value = value
	}
	return e.value, nil
}

func (c *Cache[K, V]) use(key K, bytes int) *entry[K, V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	used := &entry[K, V]{key: key, bytes: bytes, making: make(chan struct{}, 1)}
	if i := slices.IndexFunc(c.entries, func(e *entry[K, V]) bool { return e.key == key }); i >= 0 {
		used = c.entries[i]
		c.entries = slices.Delete(c.entries, i, i+1)
	}
	c.entries = slices.Insert(c.entries, 0, used)
	total := 0
	for i, e := range c.entries {
		if total += e.bytes; i > 0 && (total > maxBytes || i == maxValues) {
			c.entries = slices.Delete(c.entries, i, len(c.entries))
			break
		}
	}
	return used
}
