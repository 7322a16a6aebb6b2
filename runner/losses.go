package runner

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/brink/brink/model"
)

// Loss describes the runs that had one outcome other than OK.
type Loss struct {
	Outcome model.Outcome `json:"outcome"`
	Runs    int           `json:"runs"`
	// Where holds bounds that all these runs meet and that too few of the others
	// meet for that to be chance. It is empty if there are none.
	Where []Bound `json:"where"`
	// Examples are some of the runs, the same ones on every replay.
	Examples []model.Record `json:"examples"`
}

// Bound is a limit on one parameter.
type Bound struct {
	Parameter string  `json:"parameter"`
	Level     float64 `json:"level"`
	Below     bool    `json:"below"` // at most Level, rather than at least
}

// Limits on what is kept, so that memory does not grow with the number of runs.
const (
	maxExamples   = 20
	sampledPoints = 512 // of the runs that ended well
	maxOutcomes   = 20  // a model may name its own; further ones count as otherOutcome
	maxBounds     = 3

	otherOutcome model.Outcome = "other"
)

// losses follows where runs end badly. It keeps only counts, extremes and samples
// chosen by hash, none of which depend on the order in which runs finish.
type losses struct {
	turnedAway atomic.Uint64 // the complement of the greatest hash that could still join good

	mu     sync.Mutex
	good   sample[[]float64]
	groups map[model.Outcome]*lostGroup
}

type lostGroup struct {
	runs      int
	low, high []float64
	examples  sample[lostRun]
}

type lostRun struct {
	req model.Request
	run model.Run
}

// sample holds the items with the least hashes.
type sample[T any] struct {
	hashes []uint64
	items  []T
}

// offer calls item only if the hash earns it a place.
func (s *sample[T]) offer(hash uint64, size int, item func() T) {
	if i, held := slices.BinarySearch(s.hashes, hash); !held && i < size {
		n := min(len(s.hashes), size-1)
		s.hashes, s.items = slices.Insert(s.hashes[:n], i, hash), slices.Insert(s.items[:n], i, item())
	}
}

func (l *losses) add(req model.Request, run model.Run) {
	hash := req.Hash()
	if run.Outcome == model.OK && hash > ^l.turnedAway.Load() {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if run.Outcome == model.OK {
		l.good.offer(hash, sampledPoints, func() []float64 { return slices.Clone(req.Values) })
		if len(l.good.hashes) == sampledPoints {
			l.turnedAway.Store(^l.good.hashes[sampledPoints-1])
		}
		return
	}
	g := l.group(run.Outcome, req.Values)
	g.runs++
	for i, v := range req.Values {
		g.low[i], g.high[i] = min(g.low[i], v), max(g.high[i], v)
	}
	g.examples.offer(hash^endingHash(run), maxExamples, func() lostRun {
		return lostRun{
			model.Request{Values: slices.Clone(req.Values), Seed: req.Seed},
			model.Run{Outcome: run.Outcome, Detail: run.Detail, Steps: run.Steps, Failure: run.Failure},
		}
	})
}

// endingHash tells apart runs that share their values and seed, as bursts from
// different states do. Otherwise the first to end would be the example.
func endingHash(run model.Run) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, run.Steps, run.Detail)
	if run.Failure != nil {
		fmt.Fprint(hash, run.Failure.Replay)
	}
	return hash.Sum64()
}

func (l *losses) group(outcome model.Outcome, values []float64) *lostGroup {
	if l.groups[outcome] == nil && len(l.groups) >= maxOutcomes {
		outcome = otherOutcome
	}
	if l.groups == nil {
		l.groups = map[model.Outcome]*lostGroup{}
	}
	if l.groups[outcome] == nil {
		l.groups[outcome] = &lostGroup{low: slices.Clone(values), high: slices.Clone(values)}
	}
	return l.groups[outcome]
}

// Losses describes the runs delivered so far that did not end well, the commonest
// outcome first. Call it when no run is under way.
func (r *Runner) Losses() []Loss {
	l := &r.losses
	l.mu.Lock()
	defer l.mu.Unlock()
	good := r.Done()
	for _, g := range l.groups {
		good -= g.runs
	}
	var all []Loss
	for _, outcome := range slices.Sorted(maps.Keys(l.groups)) {
		g := l.groups[outcome]
		loss := Loss{Outcome: outcome, Runs: g.runs, Where: g.locate(r.description, l.good.items, good)}
		for _, example := range g.examples.items {
			loss.Examples = append(loss.Examples, r.description.Record(example.req, example.run))
		}
		all = append(all, loss)
	}
	slices.SortStableFunc(all, func(a, b Loss) int { return cmp.Compare(b.Runs, a.Runs) })
	return all
}

// locate picks bounds one by one, each the one that shuts out most of the good
// runs that are left. Points is a sample of all good runs.
func (g *lostGroup) locate(d model.Description, points [][]float64, good int) []Bound {
	var where []Bound
	weight, lost := float64(good)/float64(len(points)), float64(g.runs)
	for len(where) < maxBounds {
		var best Bound
		inside := points
		for i, p := range d.Parameters {
			for _, b := range []Bound{{p.Name, g.low[i], false}, {p.Name, g.high[i], true}} {
				meeting := slices.DeleteFunc(slices.Clone(points), func(x []float64) bool { return x[i] != b.Level && (x[i] < b.Level) != b.Below })
				if len(meeting) < len(inside) {
					best, inside = b, meeting
				}
			}
		}
		// If runs were lost at random, all would fall in this share of the runs with
		// probability share^lost, for each of the bounds tried. Adding two to the
		// sampled count allows for the sample's own error.
		share := (lost + weight*float64(len(inside)) + 2*max(weight-1, 0)) / (lost + weight*float64(len(points)))
		chance := math.Pow(share, lost) * float64(2*len(d.Parameters))
		if 10*len(inside) >= 9*len(points) || chance > 0.01 {
			break
		}
		where, points = append(where, best), inside
	}
	return where
}
