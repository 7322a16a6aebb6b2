package trader

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"sync"
)

// A window is cut into spans, which loses nothing because news has no memory. In
// a span every agent first draws how many items of good and of bad news it gets.
// Most cannot reach a threshold in any order of that news, and move in one
// stride. The others are queued by their number of events and replayed event by
// event, a vector at a time.
const (
	maxSpanNews  = 8   // mean items of one sign in a span
	maxSpanDecay = 0.3 // γ times the length of a span
	maxCount     = 40  // items of one sign; more has a chance below 2⁻³²
	ladderTop    = 15  // the highest count that the vector search tells apart

	rowLanes   = 16 // agents side by side at every vector width
	tileRows   = 32 // one bit each in a lane's word of flags
	tileAgents = tileRows * rowLanes
	queueSize  = 4 * rowLanes
)

// span holds the constants of one span.
type span struct {
	good, bad news
	exponent  float32 // γ times the length
	decay     float32 // exp(−exponent)
}

// news is the law of the items of one sign in a span.
type news struct {
	// A random int32 above ladder[k] means more than k items.
	ladder [maxCount + 1]int32
	jump   float32
	// What is left of one jump at the end of the span has this mean, and the
	// variance of grain times a whole number from 0 to 255.
	mean, grain float32
}

func newSpan(p parameters, good, bad, length float64) span {
	c := p.gamma * length
	// Mean and variance of exp(−cu) for uniform u. The series avoids cancellation.
	mean := 1.0
	if c > 0 {
		mean = -math.Expm1(-c) / c
	}
	variance := mean * mean * c * c / 12 * (1 - c*c/60)
	grain := math.Sqrt(variance * 12 / (256*256 - 1))
	side := func(rate, jump float64) news {
		return news{ladder: poissonLadder(rate * length), jump: float32(jump), mean: float32(jump * mean), grain: float32(jump * grain)}
	}
	return span{good: side(good, p.epsPlus), bad: side(bad, p.epsMinus), exponent: float32(c), decay: float32(math.Exp(-c))}
}

func poissonLadder(mean float64) (ladder [maxCount + 1]int32) {
	chance, total := math.Exp(-mean), 0.0
	for k := range ladder {
		total += chance
		chance *= mean / float64(k+1)
		ladder[k] = int32(min(int64(total*(1<<32)+0.5)-1<<31-1, math.MaxInt32))
	}
	ladder[maxCount] = math.MaxInt32
	return ladder
}

// count finishes the search that the kernel stops at ladderTop.
func (n *news) count(draw, from int32) int32 {
	for from >= ladderTop && draw > n.ladder[from] {
		from++
	}
	return from
}

// draws holds a tile's random numbers for one sign, and the counts they give.
// The spare row lets a whole row be sliced at any lane.
type draws struct{ random, count [tileAgents + rowLanes]int32 }

// event is the wait for the next item of news and its jump, for a vector of agents.
type event struct{ wait, jump [rowLanes]float32 }

// queue holds agents that might trade and have the same number of events.
type queue struct {
	size            int
	agent           [queueSize]int32
	x               [queueSize]float32
	good            [queueSize]int32 // items of good news
	keyGood, keyBad [queueSize]int32 // the agent's draws, which seed its replay
	buys, sells     [queueSize]int32
}

// engine is the random source and scratch space of one run.
type engine struct {
	good, bad   draws
	generator   [4][rowLanes]uint32 // a xoshiro128++ state for each lane
	atRisk      [rowLanes]uint32    // by lane, a bit for each row
	events      [2*maxCount + 1]event
	queues      [2*maxCount + 1]queue
	span        span
	market      market // kept so that short runs reuse its memory
	seeds       rand.ChaCha8
	buys, sells int
}

var engines = sync.Pool{New: func() any { return new(engine) }}

func newEngine(seed uint64) *engine {
	e := engines.Get().(*engine)
	var key [32]byte
	for i := range 8 {
		key[i] = byte(seed >> (8 * i))
	}
	e.seeds.Seed(key)
	return e
}

func (e *engine) release() {
	if cap(e.market.x) > 1<<20 {
		e.market = market{}
	}
	engines.Put(e)
}

// window advances the market by one window at the given rates of news. An agent's
// random numbers depend only on the seed, the window and its place, so runs at
// nearby parameters stay close.
func (e *engine) window(ctx context.Context, m *market, p parameters, good, bad float64) error {
	for i := range e.generator {
		for lane := 0; lane < rowLanes; lane += 2 {
			r := e.seeds.Uint64()
			e.generator[i][lane], e.generator[i][lane+1] = uint32(r), uint32(r>>32)
		}
	}
	spans := max(1, math.Ceil(p.dt*max(good/maxSpanNews, bad/maxSpanNews, p.gamma/maxSpanDecay)))
	e.span = newSpan(p, good, bad, p.dt/spans)
	e.buys, e.sells = 0, 0
	for range int(spans) {
		if err := ctx.Err(); err != nil {
			return err
		}
		e.advance(m.x)
	}
	exposure := float64(len(m.x)) * p.dt
	m.buyRate, m.sellRate = float64(e.buys)/exposure, float64(e.sells)/exposure
	return nil
}

// advance takes every agent through one span.
func (e *engine) advance(x []float32) {
	padded := x[:cap(x)]
	for first := 0; first < len(x); first += tileAgents {
		tile := padded[first:min(first+tileAgents, len(padded))]
		drawCounts(&e.good, &e.generator, &e.span.good, len(tile))
		drawCounts(&e.bad, &e.generator, &e.span.bad, len(tile))
		stride(e, tile)
		e.enqueue(x, first)
	}
	for events := range e.queues {
		if e.queues[events].size > 0 {
			e.drain(x, events)
		}
	}
	clear(padded[len(x):])
}

// enqueue files the agents that stride left alone in the tile starting at first.
func (e *engine) enqueue(x []float32, first int) {
	for lane := 0; lane < rowLanes; lane += 2 {
		// Two lanes at once halve the mispredicted loop exits.
		for flags := uint64(e.atRisk[lane]) | uint64(e.atRisk[lane+1])<<32; flags != 0; flags &= flags - 1 {
			bit := uint(bits.TrailingZeros64(flags))
			i := (bit%tileRows*rowLanes + bit/tileRows + uint(lane)) % tileAgents
			agent := first + int(i)
			if agent >= len(x) {
				continue
			}
			keyGood, keyBad := e.good.random[i], e.bad.random[i]
			good := e.span.good.count(keyGood, e.good.count[i])
			events := int(good + e.span.bad.count(keyBad, e.bad.count[i]))
			q := &e.queues[events]
			k := uint(q.size) % queueSize
			q.agent[k], q.x[k], q.good[k], q.keyGood[k], q.keyBad[k] = int32(agent), x[agent], good, keyGood, keyBad
			if q.size++; q.size == queueSize {
				e.drain(x, events)
			}
		}
	}
}

// drain replays the agents queued with the given number of events.
func (e *engine) drain(x []float32, events int) {
	q := &e.queues[events]
	replay(e, q, events)
	var buys, sells int32
	for k, agent := range q.agent[:q.size] {
		x[agent] = q.x[k]
		buys, sells = buys+q.buys[k], sells+q.sells[k]
	}
	e.buys, e.sells, q.size = e.buys+int(buys), e.sells+int(sells), 0
}
