package store

import (
	"cmp"
	"os"
	"slices"
)

// place is where some bytes stand among a model's files.
type place struct {
	file           string
	offset, length int
}

// index finds the records of one generation. The zero index is empty.
type index struct {
	places    map[Key][]place
	glances   map[uint64]struct{}
	witnesses map[int]witness // the best earlier run of each length
	last      uint64          // the greatest order
	succeeded bool            // some earlier run did not fail
}

type witness struct {
	heading
	place
}

func (x *index) add(h heading, p place) {
	if x.places == nil {
		x.places, x.glances, x.witnesses = map[Key][]place{}, map[uint64]struct{}{}, map[int]witness{}
	}
	x.places[h.key] = append(x.places[h.key], p)
	x.glances[h.glance] = struct{}{}
	x.last = max(x.last, h.order)
}

// scan adds the intact records of a file.
func (x *index) scan(f storedFile) {
	file, err := os.Open(f.path())
	if err != nil {
		return // removed by another process since it was listed
	}
	defer file.Close()
	scanFrames(file, int(f.size), func(offset int, frame []byte) {
		w := witness{place: place{f.name, offset, len(frame)}}
		c := codec{buf: frame[frameHeader:], reading: true}
		if c.heading(&w.heading); c.damaged {
			return
		}
		x.add(w.heading, w.place)
		x.succeeded = x.succeeded || w.worth > worthless
		if w.worth >= weak && w.worth >= x.witnesses[w.steps].worth {
			x.witnesses[w.steps] = w
		}
	})
}

func (x *index) witness(steps int) (place, bool) {
	var best witness
	distance := func(w witness) int { return max(w.steps-steps, steps-w.steps) }
	for _, w := range x.witnesses {
		if cmp.Or(w.worth-best.worth, distance(best)-distance(w), best.steps-w.steps) > 0 {
			best = w
		}
	}
	return best.place, best.worth >= weak
}

// load indexes the newest generation in which a run succeeded, and removes the
// others. Failures alone are not kept: nothing could show that they still hold.
func (s *Store) load() error {
	files, err := listFiles(s.dir)
	if err != nil {
		return err
	}
	var generations []int
	for _, f := range files {
		generations = append(generations, f.generation)
	}
	slices.Sort(generations)
	for _, generation := range slices.Backward(slices.Compact(generations)) {
		s.index, s.generation = index{}, generation
		for _, f := range files {
			if f.generation == generation && f.kind != bulkKind {
				s.scan(f)
			}
		}
		if s.succeeded {
			break
		}
	}
	if !s.succeeded {
		s.index = index{last: s.last}
	}
	for _, f := range files {
		if f.generation != s.generation || !s.succeeded {
			_ = f.remove() // if it is in use, a later Open will
		}
	}
	return nil
}
