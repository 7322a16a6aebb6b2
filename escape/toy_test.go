package escape

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/brink/brink/model"
)

// chain is a Markov chain on the whole numbers, whose waiting times solve a linear system.
type chain struct {
	moves    func(x int) map[int]float64 // the chance of each jump; the rest stays put
	start    int
	low, top int // the thresholds
	restarts bool
	ends     func(x int, rng *rand.Rand) model.Outcome // if set, ends a run unless OK
	table    map[int][5]float64                        // cumulative chances of the jumps −2 to 2
}

func (c chain) ready() chain {
	c.table = map[int][5]float64{}
	for x := c.low - 2; x <= c.top+2; x++ {
		var row [5]float64
		moves, total := c.moves(x), 0.0
		moves[0] = 1 - moves[-2] - moves[-1] - moves[1] - moves[2]
		for k := range row {
			total += moves[k-2]
			row[k] = total
		}
		c.table[x] = row
	}
	return c
}

func (c chain) Describe() model.Description {
	return model.Description{
		Name:       "chain",
		Parameters: []model.Parameter{{Name: "dt", Value: 0.5}},
		Outputs:    []model.Output{{Name: "x"}},
		Exits:      []model.Stop{{Output: "x", Level: float64(c.top)}, {Output: "x", Level: float64(c.low), Below: true}},
		Steps:      400, BurnIn: 40, TimeStep: "dt", Restarts: c.restarts, Lifts: []string{"x"},
	}
}

func (c chain) Run(_ context.Context, req model.Request) (model.Run, error) {
	x, rng := c.start, rand.New(rand.NewPCG(req.Seed, 1))
	if req.Start != nil {
		x = int(int32(binary.LittleEndian.Uint32(req.Start)))
	} else if req.Lift != nil {
		x = int(req.Lift.Outputs["x"])
	}
	run, series := model.Run{Outcome: model.OK}, make([]float64, 0, 16)
	for stopped := false; !stopped && len(series) < req.Steps; {
		if c.ends != nil {
			if run.Outcome = c.ends(x, rng); run.Outcome != model.OK {
				break
			}
		}
		row, u, k := c.table[x], rng.Float64(), 0
		for k < 4 && u >= row[k] {
			k++
		}
		x += k - 2
		series = append(series, float64(x))
		for _, stop := range req.Stop {
			stopped = stopped || stop.Met(float64(x))
		}
	}
	run.Steps, run.Series = len(series), [][]float64{series}
	if req.KeepState {
		run.State = binary.LittleEndian.AppendUint32(nil, uint32(x))
	}
	return run, nil
}

// exact is the mean wait from x, in the model's time, and the chance of leaving at the top.
func (c chain) exact(x int) (mean, share float64) {
	n := c.top - c.low - 1
	a, b := mat.NewDense(n, n, nil), mat.NewDense(n, 2, nil)
	for i := range n {
		b.Set(i, 0, 0.5)
		for jump, p := range c.moves(c.low + 1 + i) {
			a.Set(i, i, a.At(i, i)+p)
			if j := i + jump; j >= n {
				b.Set(i, 1, b.At(i, 1)+p)
			} else if j >= 0 {
				a.Set(i, j, a.At(i, j)-p)
			}
		}
	}
	var solution mat.Dense
	if err := solution.Solve(a, b); err != nil {
		return math.Inf(1), math.NaN() // too rare for double precision
	}
	return solution.At(x-c.low-1, 0), solution.At(x-c.low-1, 1)
}

// inPotential jumps by one or two, by Metropolis's rule.
func inPotential(low, top int, v func(x float64) float64) chain {
	return chain{low: low, top: top, restarts: true, moves: func(x int) map[int]float64 {
		moves := map[int]float64{}
		for _, jump := range []int{-2, -1, 1, 2} {
			moves[jump] = 0.25 * min(math.Exp(v(float64(x))-v(float64(x+jump))), 1)
		}
		return moves
	}}.ready()
}

// well has a barrier of the given height at 8 and a wall below.
func well(height float64) chain {
	return inPotential(-9, 12, func(x float64) float64 { return height * (3*x*x/64 - 2*x*x*x/512) })
}

// twoWays has barriers at ±6, the upper one a little the lower.
func twoWays(height float64) chain {
	return inPotential(-9, 9, func(x float64) float64 { return height*(2*x*x/36-x*x*x*x/1296) - 0.06*x })
}

// trapped has a second well, at 12, on the way out.
func trapped(depth float64) chain {
	return inPotential(-9, 21, func(x float64) float64 {
		switch {
		case x < 0:
			return x * x
		case x < 6:
			return 4 * (1 - math.Cos(math.Pi*x/6))
		}
		return 8 - depth/2*(1+math.Cos(math.Pi*x/6))
	})
}

// delayed starts far from a shallow well, so its law is a long delay and then an exponential.
func delayed() chain {
	c := inPotential(-150, 12, func(x float64) float64 {
		if x < -2 {
			return -1.5*x - 2.5
		}
		return 2 * (3*x*x/64 - 2*x*x*x/512)
	})
	c.start = -120
	return c
}
