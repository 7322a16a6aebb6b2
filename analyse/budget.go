package analyse

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/brink/brink/boundary"
)

// DefaultTime is what the chain may take unless told otherwise.
const DefaultTime = 5 * time.Minute

// MinBudget is the fewest runs that say anything.
const MinBudget = 30

// timeUsed leaves room for runs that cost more elsewhere in the box, for stages
// that cannot keep every job busy, and for the fits.
const timeUsed = 0.6

// portions gives each stage's share of the budget, and the runs beyond which it gains little.
var portions = map[Stage]struct {
	share float64
	most  int
}{
	Check:    {0.10, 1000},
	Sloppy:   {0.20, 2500},
	Explore:  {0.30, 1500},
	Boundary: {0.15, boundary.UsualBudget},
	Tip:      {0.25, 1000},
}

// maxBudget is the budget at which every stage has all that it can use.
const maxBudget = 13_000

// divideTime fixes the budget and each stage's share of it.
func (c *chain) divideTime(ctx context.Context) (err error) {
	if c.Budget = c.Settings.Budget; c.Budget == 0 {
		if c.Budget, err = c.runsIn(ctx, cmp.Or(c.Settings.Time, DefaultTime)); err != nil {
			return err
		}
	}
	if c.Budget < MinBudget {
		return fmt.Errorf("a budget of %d runs is too small; it must be at least %d", c.Budget, MinBudget)
	}
	c.Shares = map[Stage]int{}
	for stage, p := range portions {
		c.Shares[stage] = int(min(p.share*float64(c.Budget), float64(p.most)))
	}
	return nil
}

// runsIn is the number of runs that fit in a time. It is rounded down to one of a
// few steps a decade, so that a repeat usually gets the same and finds its runs stored.
func (c *chain) runsIn(ctx context.Context, limit time.Duration) (int, error) {
	if limit < 0 {
		return 0, fmt.Errorf("the time is %v; it must be positive", limit)
	}
	// The first run may include starting a worker, so the quickest of a few counts.
	quickest, spent := time.Duration(math.MaxInt64), time.Duration(0)
	for n := 0; n < 3 && spent < limit/20; n++ {
		_, took, err := c.runner.Timed(ctx, c.model.Request(c.Setup, c.Setup.Values, 0))
		if err != nil {
			return 0, err
		}
		quickest, spent = min(quickest, max(took, time.Microsecond)), spent+took
	}
	runs := timeUsed * float64(limit-spent) / float64(quickest) * float64(c.runner.Jobs())
	if runs < MinBudget {
		needed := time.Duration(1.2 * MinBudget / timeUsed * float64(quickest) / float64(c.runner.Jobs()))
		return 0, fmt.Errorf("a run takes %v, so %v is too short; allow at least %v, or make runs shorter", quickest.Round(time.Millisecond), limit, needed.Round(time.Second)+time.Second)
	}
	budget := MinBudget
	for decade := 1; budget < maxBudget; decade *= 10 {
		for _, step := range []int{10, 15, 20, 30, 50, 70} {
			if float64(step*decade) > runs {
				return budget, nil
			}
			budget = max(budget, step*decade)
		}
	}
	return maxBudget, nil
}
