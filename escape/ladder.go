package escape

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// Levels are placed by a first pass that takes no part in the estimate.
const (
	surveyRuns    = 8
	firstQuantile = 0.85 // of the resting heights, where the first level goes
	ladderTrials  = 48
	stageChance   = 0.27               // near the best trade of variance against the number of levels
	maxTrials     = ladderTrials << 10 // to get past one level
	maxLevels     = 80
	// A side whose rate is below this share of the others' is not followed further.
	negligible = 1e-3
	// Below this rate per step, a level that is hard to pass is not worth more trials.
	hopeless = 1e-15
)

// survey finds the basin and the first level of each side, from runs at rest.
func (s *study) survey(legs []leg) ([]*side, error) {
	var sides []*side
	for i, t := range s.Thresholds {
		sd := &side{study: s, threshold: t, name: s.names[i], ceiling: math.Inf(1)}
		var heights, drifts []float64
		for _, l := range legs {
			values := s.values(l, t.Output)
			resting := values[min(max(s.setup.BurnIn, len(values)/4), len(values)/2):]
			if !l.cutOff() {
				resting = values[len(values)/4 : 3*len(values)/4]
			} else if half := len(resting) / 2; half > 0 {
				drifts = append(drifts, stat.Mean(resting[half:], nil)-stat.Mean(resting[:half], nil))
			}
			for _, y := range resting {
				heights = append(heights, sd.height(y))
			}
		}
		if len(heights) < 10*surveyRuns {
			return nil, &trouble{why: "the runs were too short to show a resting state; use --method brute if they escape at once, or else raise --budget"}
		}
		if drifting(drifts, stat.StdDev(heights, nil)) {
			return nil, &trouble{restless: true, why: fmt.Sprintf("%s is still drifting after the burn-in, and forward flux needs a resting state; raise --burn-in, or use --method brute", t.Output)}
		}
		slices.Sort(heights)
		sd.basin = stat.Quantile(0.5, stat.Empirical, heights, nil)
		sd.levels = []float64{max(stat.Quantile(firstQuantile, stat.Empirical, heights, nil), math.Nextafter(sd.basin, math.Inf(1)))}
		if heights[len(heights)-1] == sd.basin {
			sd.levels, sd.rate = nil, 3/float64(len(heights)) // it never moved this way
			sd.ceiling = sd.rate
		}
		sides = append(sides, sd)
	}
	return sides, nil
}

// drifting reports whether runs agree that an output moved, by enough of its spread
// to change the rate of escape. At rest they do so at most once in a thousand surveys.
func drifting(changes []float64, spread float64) bool {
	n := float64(len(changes))
	if n < 2 {
		return false
	}
	mean, sd := stat.MeanStdDev(changes, nil)
	chance := stats.Student(n-1, 0.001) * sd / math.Sqrt(n)
	return math.Abs(mean) > max(chance, spread/20)
}

// climber is a side whose ladder is being built, with points at its last level.
type climber struct {
	*side
	points []point
	trials int     // for the next attempt to add a level
	limit  float64 // on the chance of passing the last level, after an attempt failed
}

// prospect is the most that the side's rate of escape can be, roughly.
func (c *climber) prospect() float64 { return c.rate * c.limit }

func (c *climber) stuck() bool { return c.levels == nil || c.trials > maxTrials }

func (c *climber) finished() bool { return !c.stuck() && c.levels[len(c.levels)-1] >= c.top() }

// buildLadders places the levels. It always extends the side that is likeliest so
// far, so that little is spent on a side that does not matter. It returns the sides
// that do, the likeliest first.
func (s *study) buildLadders(ctx context.Context, sides []*side) (kept []*side, err error) {
	rng := s.stream(forLadders, 0)
	var open []*climber
	for _, sd := range sides {
		c := &climber{side: sd, trials: ladderTrials, limit: 1}
		if open = append(open, c); !c.stuck() {
			if err := c.begin(ctx, rng); err != nil {
				return nil, err
			}
		}
	}
	found := 0.0
	for len(open) > 0 {
		slices.SortStableFunc(open, func(a, b *climber) int { return cmp.Compare(b.prospect(), a.prospect()) })
		c := open[0]
		switch {
		case c.prospect() < negligible*found, c.limit < 1 && c.prospect() < ladderMargin*negligible*found:
			open = open[1:] // a limit is already cautious, so it needs no margin
		case c.finished():
			kept, found, open = append(kept, c.side), found+c.rate, open[1:]
		case len(c.levels) >= maxLevels || c.limit < 1 && c.prospect() < hopeless:
			return nil, &trouble{why: "escapes are too rare to measure; move the threshold or the parameter nearer"}
		case c.stuck() || c.limit < 1 && s.left() < s.budget/2:
			reached := slices.Max(append([]float64{c.basin}, c.levels...))
			return nil, &trouble{why: fmt.Sprintf("no trial got past %s = %.4g on the way to %s; leave out that threshold if the model cannot reach it, or use --method brute if it does so in one leap",
				c.threshold.Output, c.height(reached), c.name)}
		case s.left() < s.budget/2:
			return nil, &trouble{why: "escapes are so rare that half the budget went on placing levels; raise --budget, or move the parameter nearer to the tipping point"}
		default:
			if err := c.extend(ctx, rng); err != nil {
				return nil, err
			}
		}
	}
	return kept, nil
}

// begin gathers points at the first level.
func (c *climber) begin(ctx context.Context, rng *rand.Rand) error {
	const chains = 8
	seeds, points, steps := drawSeeds(rng, chains), make([][]point, chains), make([]int, chains)
	err := c.each(ctx, chains, func(ctx context.Context, i int) error {
		rng := rand.New(rand.NewPCG(seeds[i], 0))
		p, _, err := c.settle(ctx, point{}, rng)
		if err == nil {
			points[i], steps[i], err = c.depart(ctx, p, ladderTrials/chains/2, rng)
		}
		return err
	})
	if c.points = slices.Concat(points...); err == nil && len(c.points) == 0 {
		return &trouble{why: "the runs escaped before they came to rest; use --method brute"}
	}
	total := 0
	for _, n := range steps {
		total += n
	}
	if err == nil {
		c.rate = float64(len(c.points)) / float64(total)
		c.ceiling, c.stateBytes = c.rate, len(c.points[0].state)
	}
	return err
}

// extend tries to add a level. Trials run until they come home, the level goes where
// the right share of them peaked, and those are run again to save their states there.
func (c *climber) extend(ctx context.Context, rng *rand.Rand) error {
	seeds, peaks := drawSeeds(rng, c.trials), make([]float64, c.trials)
	err := c.each(ctx, c.trials, func(ctx context.Context, i int) error {
		from := c.points[i%len(c.points)]
		to, l, err := c.until(ctx, from, seeds[i], false, c.home())
		peaks[i] = max(from.height, to.height)
		for _, y := range c.values(l, c.threshold.Output) {
			peaks[i] = max(peaks[i], c.height(y))
		}
		return err
	})
	if err != nil {
		return err
	}
	level, ok := nextLevel(peaks, c.levels[len(c.levels)-1], c.top())
	if !ok {
		const mostExpected = 6.3 // the 95% limit on a Poisson mean, given 2 or fewer
		c.limit, c.trials = mostExpected/float64(c.trials), 4*c.trials
		return nil
	}
	c.limit, c.trials = 1, ladderTrials
	return c.climb(ctx, level, seeds, peaks)
}

// nextLevel is the height above last that stageChance of the peaks reach, or as
// many as there are.
func nextLevel(peaks []float64, last, top float64) (level float64, ok bool) {
	above := slices.DeleteFunc(slices.Sorted(slices.Values(peaks)), func(p float64) bool { return p <= last })
	if len(above) < 3 {
		return 0, false
	}
	wanted := min(int(stageChance*float64(len(peaks))), len(above))
	if above[len(above)-(wanted+1)/2] >= top {
		return top, true // a level just short of the threshold would add little
	}
	return above[len(above)-wanted], true
}

func (c *climber) climb(ctx context.Context, level float64, seeds []uint64, peaks []float64) error {
	points := make([]point, len(seeds))
	err := c.each(ctx, len(seeds), func(ctx context.Context, i int) (err error) {
		points[i].height = math.Inf(-1)
		if peaks[i] >= level && level < c.top() {
			points[i], _, err = c.until(ctx, c.points[i%len(c.points)], seeds[i], true, c.atLeast(level), c.home())
		}
		return err
	})
	c.points = slices.DeleteFunc(points, func(p point) bool { return p.height < level })
	if err == nil && level < c.top() && len(c.points) == 0 {
		return fmt.Errorf("%s gave different runs for one seed, so forward flux cannot place its levels; use --method brute", c.model.Name)
	}
	reached := slices.DeleteFunc(slices.Clone(peaks), func(p float64) bool { return p < level })
	chance := float64(len(reached)) / float64(len(peaks))
	c.levels, c.chances, c.rate = append(c.levels, level), append(c.chances, chance), c.rate*chance
	if slices.Min(c.chances) >= stageChance/2 {
		c.ceiling = c.rate
	}
	return err
}

// sharedStructure is the structure seed of forward flux, which follows one system.
func (s *study) sharedStructure() uint64 { return cmp.Or(s.Structure, s.setup.Seed, model.MaxSeed) }
