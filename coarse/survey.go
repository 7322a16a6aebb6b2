package coarse

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/continuation"
	"github.com/brink/brink/model"
)

const (
	intervals = 16 // of the survey's grid
	maxSheets = 8
)

// sheet is a stable branch.
type sheet struct {
	stages []*stage // in order of the parameter
	edges  [2]*edge // below and above; nil where the branch does not jump
}

// edge is where a sweep left a sheet.
type edge struct {
	Jump
	heading float64 // of the parameter: 1 or −1
	// anchor is a stage well short of the edge and brink the last before it.
	anchor, brink *stage
	approach      []*stage // the whole sheet, from the brink backwards
	landing       *stage   // where the state went; nil if it did not settle
	onto          *sheet
	// met is where a march from the other side ended, and crossed says that it came all the way.
	met     *continuation.Steady
	crossed bool
}

func (a *analysis) grid(node int) float64 {
	if node == intervals {
		return a.Range.Max
	}
	return a.Range.Min + a.width()*float64(node)/intervals
}

func (a *analysis) node(p float64) int {
	return int(math.Round(intervals * (a.Range.Clamp(p) - a.Range.Min) / a.width()))
}

// survey finds the stable branches that the model's own start leads to, at both
// ends of the range and at the parameter's value, and those that they jump to.
func (a *analysis) survey(ctx context.Context) error {
	var tried, left []*stage
	for _, node := range []int{0, intervals, a.node(a.setup.Values[a.index]), intervals / 2} {
		if slices.ContainsFunc(tried, func(s *stage) bool { return s.p == a.grid(node) }) || len(tried) == 3 && a.sheets != nil {
			continue
		}
		first, s, err := a.begin(ctx, a.grid(node))
		if err != nil {
			return err
		}
		if first.settled && (!s.settled || !a.alike(first, s)) {
			left = append(left, first)
		}
		tried = append(tried, s)
		if s.settled && !a.lingers(s) {
			if _, err := a.sheetOf(ctx, s); err != nil {
				return err
			}
		}
	}
	if a.sheets != nil {
		a.doubtIfLeft(left)
		return nil
	}
	why := "it was still changing at the end, or wandering like a random walk; lengthen the runs, or try"
	if s := tried[0]; s.outcome != model.OK {
		why = fmt.Sprintf("the outcome was %q (%s); try", s.outcome, cmp.Or(s.detail, "no detail"))
	}
	return fmt.Errorf("%s settled at none of the %d values of %s tried: at %v %s a range that includes a steady state", a.model.Name, len(tried), a.Parameter, tried[0].p, why)
}

// doubtIfLeft allows for a branch that noise tipped before it could be swept: a
// start rested there and then left, and no sweep saw a jump that would explain it.
func (a *analysis) doubtIfLeft(left []*stage) {
	if slices.ContainsFunc(a.sheets, func(sh *sheet) bool { return sh.edges != [2]*edge{} }) {
		return
	}
	for _, s := range left {
		if a.known(s) == nil {
			a.doubt("At %s = %.4g a run rested and then moved on, so noise may have tipped a branch before it could be followed. Try a range that starts further from the tipping point, or more --steps if runs are slow to settle.", a.Parameter, s.p)
			return
		}
	}
}

// known returns the sheet that has a stage like s, if any.
func (a *analysis) known(s *stage) *sheet {
	for _, sh := range a.sheets {
		if slices.ContainsFunc(sh.stages, func(t *stage) bool { return t.p == s.p && a.alike(s, t) }) {
			return sh
		}
	}
	return nil
}

// lingers reports whether s is on a known sheet, past where noise tipped the sweep.
func (a *analysis) lingers(s *stage) bool {
	return slices.ContainsFunc(a.sheets, func(sh *sheet) bool {
		return slices.ContainsFunc(sh.edges[:], func(e *edge) bool {
			return e != nil && e.heading*(s.p-e.brink.p) > 0 && a.alike(s, e.brink) &&
				floats.EqualFunc(s.sd, e.brink.sd, func(x, y float64) bool { return max(x, y) <= 4*min(x, y) })
		})
	})
}

func (a *analysis) alike(s, t *stage) bool {
	for k := range s.mean {
		if math.Abs(s.mean[k]-t.mean[k]) > a.noise(s, t, k)+0.01*a.span(k) {
			return false
		}
	}
	return true
}

// sheetOf returns the sheet through a settled stage, sweeping it first if it is new.
func (a *analysis) sheetOf(ctx context.Context, origin *stage) (*sheet, error) {
	if sh := a.known(origin); sh != nil {
		return sh, nil
	}
	if len(a.sheets) == maxSheets {
		a.doubt("There are more than %d stable branches; the one at %s = %.4g was not followed. Try a narrower range.", maxSheets, a.Parameter, origin.p)
		return nil, nil
	}
	sh := &sheet{stages: []*stage{origin}}
	var err error
	for side, direction := range []int{-1, 1} {
		if sh.edges[side], err = a.sweep(ctx, sh, origin, direction); err != nil {
			return nil, err
		}
	}
	a.sheets = append(a.sheets, sh)
	var starts []*stage // of marches
	for _, e := range sh.edges {
		if e != nil {
			a.chooseAnchor(sh, e)
			starts = append(starts, e.anchor, e.brink)
		}
	}
	for _, s := range sh.stages {
		if !slices.Contains(starts, s) && s != origin {
			s.end.state = nil // states may be large
		}
	}
	for _, e := range sh.edges {
		if e != nil && e.landing != nil {
			if e.onto, err = a.sheetOf(ctx, e.landing); err != nil {
				return nil, err
			}
		}
	}
	return sh, nil
}

func (sh *sheet) add(s *stage) {
	i, _ := slices.BinarySearchFunc(sh.stages, s.p, func(t *stage, p float64) int { return cmp.Compare(t.p, p) })
	sh.stages = slices.Insert(sh.stages, i, s)
}

// sweep adds stages to the sheet along the grid until the range ends or the state jumps.
func (a *analysis) sweep(ctx context.Context, sh *sheet, origin *stage, direction int) (*edge, error) {
	before, at, tip := origin, origin, origin
	for node := a.node(origin.p) + direction; node >= 0 && node <= intervals; node += direction {
		var err error
		inner := node > 0 && node < intervals
		if tip, err = a.settle(ctx, tip, a.grid(node)); err == nil && !inner {
			tip, err = a.confirm(ctx, tip) // just past a fold a run lingers, and no later stage would show it
		}
		if err != nil {
			return nil, err
		}
		if !tip.settled && tip.end.values != nil && inner {
			continue // slow, or on its way somewhere
		}
		if !tip.settled || a.abrupt(before, at, tip) {
			if e, err := a.narrow(ctx, sh, at, tip); e != nil || err != nil {
				return e, err
			}
		}
		sh.add(tip)
		if a.known(tip) != nil {
			break
		}
		before, at = at, tip
	}
	return nil, nil
}

// abrupt reports whether an output changed much more from at to next than from before to at.
func (a *analysis) abrupt(before, at, next *stage) bool {
	for k := range at.mean {
		if math.Abs(next.mean[k]-at.mean[k]) > 1.5*math.Abs(at.mean[k]-before.mean[k])+a.noise(at, next, k) {
			return true
		}
	}
	return false
}

// narrow bisects between two stages. A gap that halves with the interval is a
// slope; one that stays is a jump, and gives an edge.
func (a *analysis) narrow(ctx context.Context, sh *sheet, stays, leaves *stage) (*edge, error) {
	e := &edge{heading: math.Copysign(1, leaves.p-stays.p)}
	gap, chance := func(_, _ *stage) float64 { return 0 }, 0.0
	if leaves.settled {
		e.landing = leaves
		k := a.clearest(stays, leaves)
		gap = func(s, t *stage) float64 { return math.Abs(s.mean[k] - t.mean[k]) }
		chance = a.noise(stays, leaves, k)
	}
	beyond := leaves // the nearest settled stage on the far side, if there is one
	first, closing := gap(stays, leaves), false
	for halvings := 0; halvings < 3 || halvings < 10 && (closing || len(sh.stages) < 3); halvings++ {
		mid, err := a.settle(ctx, stays, (stays.p+leaves.p)/2)
		if err != nil {
			return nil, err
		}
		wide := gap(stays, beyond)
		switch {
		case !mid.settled:
			leaves = mid
		case gap(stays, mid) > gap(mid, beyond):
			leaves, beyond = mid, mid
		default:
			sh.add(mid)
			stays = mid
		}
		if gap(stays, beyond) < max(0.6*wide, 0.1*first, chance) {
			return nil, nil
		}
		closing = gap(stays, beyond) < 0.8*wide // as it does beside a fold, by the square root
	}
	e.brink, e.Jump = stays, Jump{From: stays.p, To: leaves.p, Outcome: leaves.outcome}
	if e.landing == nil {
		return e, nil
	}
	later, err := a.confirm(ctx, e.landing)
	if err == nil && !later.settled {
		e.landing = nil
	}
	return e, err
}

// clearest is the output that differs most between two stages, against its noise.
func (a *analysis) clearest(s, t *stage) int {
	best, most := 0, 0.0
	for k := range s.mean {
		if signal := math.Abs(s.mean[k]-t.mean[k]) / a.noise(s, t, k); signal > most {
			best, most = k, signal
		}
	}
	return best
}

// chooseAnchor picks the stage about one grid step short of an edge. Averages
// nearer than that are bent by noise, so the march takes over from there.
func (a *analysis) chooseAnchor(sh *sheet, e *edge) {
	distance := 0.7 * a.width() / intervals
	if sh.edges[0] != nil && sh.edges[1] != nil {
		distance = min(distance, (last(sh.stages).p-sh.stages[0].p)/4)
	}
	e.approach = slices.Clone(sh.stages)
	if e.heading > 0 {
		slices.Reverse(e.approach)
	}
	for _, e.anchor = range e.approach {
		if e.heading*(e.brink.p-e.anchor.p) >= distance {
			break
		}
	}
}

// trend is the change of output k on the way to an edge, over the shortest stretch
// that shows it clearly. If none does, it is that over the whole sheet.
func (a *analysis) trend(e *edge, k int) (change float64, evident bool) {
	for _, s := range e.approach {
		if change = e.brink.mean[k] - s.mean[k]; math.Abs(change) > a.noise(s, e.brink, k) {
			return change, true
		}
	}
	return change, false
}

// trusted returns the stages between the sheet's anchors.
func (sh *sheet) trusted() []*stage {
	return slices.DeleteFunc(slices.Clone(sh.stages), func(s *stage) bool {
		return slices.ContainsFunc(sh.edges[:], func(e *edge) bool { return e != nil && e.heading*(s.p-e.anchor.p) > 0 })
	})
}
