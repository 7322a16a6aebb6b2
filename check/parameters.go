package check

import (
	"fmt"
	"slices"

	"github.com/brink/brink/internal/words"
)

func (c *checker) namesWhere(keep func(Effect) bool) (names []string) {
	for _, e := range c.Parameters {
		if keep(e) {
			names = append(names, e.Name)
		}
	}
	return names
}

func (c *checker) responding(r Response) []string {
	return c.namesWhere(func(e Effect) bool { return e.Response == r })
}

func (c *checker) judgeParameters() {
	if len(c.Parameters) == 0 {
		return
	}
	if whole := c.namesWhere(func(e Effect) bool { return e.WholeOnly }); whole != nil {
		c.add(Types, Flaw, whole, `The model fails on fractions of %s, but takes whole numbers. Give each such parameter type = "integer".`, someOf(whole))
	}
	c.judgeEffects()

	var stretches []string
	for _, e := range c.Parameters {
		if e.Response == Stepped {
			from, to := e.flatStretch()
			stretches = append(stretches, fmt.Sprintf("%s goes from %s to %s", e.Name, words.Digits(from, 4), words.Digits(to, 4)))
		}
	}
	if stretches != nil {
		c.add(Steps, Caution, c.responding(Stepped), "For some seed, the run stays exactly the same when %s, though other moves change it. "+
			"The response comes in steps, or too few digits are printed; a derivative needs a move wider than a step.", someOf(stretches))
	}
	if rough := c.responding(Rough); rough != nil {
		c.add(Smoothness, Caution, rough, "Differences between runs with the same seed do not settle as the move shrinks, for %s. "+
			"Comparing runs step by step would measure noise, so use sloppy with --loss behaviour.", someOf(rough))
	} else if c.responding(Smooth) != nil && stretches == nil {
		c.add(Smoothness, Pass, nil, "Runs with the same seed change in proportion to a small move.")
	}
}

func (c *checker) judgeEffects() {
	none := c.responding(None)
	if none != nil {
		c.add(Effects, Caution, none, "No move of %s changed any output at all. The value may not reach the model, or may matter only at other values of the rest.", someOf(none))
	}
	unclear := c.namesWhere(func(e Effect) bool { return !e.Clear && e.Response != None && !e.WholeOnly })
	if unclear != nil {
		c.add(Effects, Caution, unclear, "The effect of %s is not resolved: no move changed the statistics by clearly more than a new seed does. More seeds or longer runs would show a weak effect.", someOf(unclear))
	}
	if !slices.ContainsFunc(c.Parameters, func(e Effect) bool { return !e.Clear || e.Response == None }) {
		c.add(Effects, Pass, nil, "Every parameter has an effect.")
	}
}

// flatStretch finds the widest stretch of a stepped response over which some run
// stays the same.
func (e Effect) flatStretch() (from, to float64) {
	points := append(slices.Clone(e.Moves[:len(smallMoves)]), Move{Value: e.Value, Distances: make([]float64, pairedSeeds)})
	for i, far := range points {
		for _, near := range slices.Backward(points[i+1:]) {
			for s, distance := range far.Distances {
				if distance == near.Distances[s] {
					return near.Value, far.Value
				}
			}
		}
	}
	return e.Value, e.Value
}
