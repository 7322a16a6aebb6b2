package recent

import (
	"errors"
	"slices"
	"sync"
	"testing"
)

func TestTheLeastRecentlyUsedGoesFirst(t *testing.T) {
	var c Cache[int, int]
	var made []int
	for _, key := range []int{1, 2, 1, 3, 1, 2} {
		got, err := c.Get(t.Context(), key, maxBytes/2, func() (*int, error) {
			made = append(made, key)
			return &key, nil
		})
		if err != nil || *got != key {
			t.Fatalf("key %d gave %v, %v", key, got, err)
		}
	}
	if want := []int{1, 2, 3, 2}; !slices.Equal(made, want) {
		t.Errorf("made %v, want %v", made, want)
	}
}

func TestAValueIsMadeOnceButAnErrorIsNotKept(t *testing.T) {
	var c Cache[string, int]
	var calls int
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			_, _ = c.Get(t.Context(), "large", 2*maxBytes, func() (*int, error) {
				if calls++; calls == 1 {
					return new(int), errors.New("interrupted")
				}
				return new(int), nil
			})
		})
	}
	if group.Wait(); calls != 2 {
		t.Errorf("made %d times, want a failure and a success", calls)
	}
}
