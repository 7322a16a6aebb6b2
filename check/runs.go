package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
)

// repeat is how a run compares with itself, made again.
type repeat struct {
	compared     bool // neither failed
	output, step int  // where they part; step is 0 if they do not
}

// judgeSeeds compares the runs at the user's values with their repeats, and with each other.
func (c *checker) judgeSeeds(again []repeat) {
	compared := 0
	for i, r := range again {
		if !r.compared || c.base[i].steps == 0 {
			continue
		}
		if r.step > 0 {
			c.noisy = true
			c.add(Repeats, Flaw, nil, "The same seed gives different runs: two with seed %d part at step %d, in %s. "+
				"Draw every random number from the seed, those of libraries and of the starting state too. Until then, results will not repeat and stored runs cannot be reused.",
				c.base[i].seed, r.step, c.Setup.Outputs[r.output])
			return
		}
		compared++
	}
	if compared == 0 {
		c.add(Repeats, Caution, nil, "Whether a seed repeats is not resolved, since too few runs gave any values.")
		return
	}
	c.repeats = true
	c.add(Repeats, Pass, nil, "A seed gives the same run twice.")

	first := slices.IndexFunc(c.base, func(s sample) bool { return s.steps > 0 })
	for i, s := range c.base {
		if _, step := firstDifference(c.Series[first], c.Series[i]); step > 0 && !s.failed {
			c.noisy = true
		}
	}
	switch {
	case c.noisy && c.model.Deterministic:
		c.add(SeedsDiffer, Flaw, nil, "The model is declared deterministic, but seeds give different runs. Remove that declaration, or analyses will take noise for signal.")
	case c.noisy:
		c.add(SeedsDiffer, Pass, nil, "Different seeds give different runs.")
	case c.model.Deterministic:
		c.add(SeedsDiffer, Pass, nil, "The model is deterministic, as it declares.")
	default:
		c.add(SeedsDiffer, Caution, nil, "Every seed gives the same run. If the model has randomness, the seed does not reach it, and error bars will be too narrow. "+
			"If it has none, declaring deterministic = true under [model] saves runs.")
	}
}

// place says where a run was made.
func (c *checker) place(s sample) string {
	for i, v := range s.values {
		if v != c.Setup.Values[i] {
			return fmt.Sprintf("at %s = %s", c.model.Parameters[i].Name, words.Digits(v, 4))
		}
	}
	return fmt.Sprintf("at your values with seed %d", s.seed)
}

func matching(samples []sample, keep func(sample) bool) []sample {
	return slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !keep(s) })
}

// judgeEndings reports the runs that failed, stopped early or stood still.
func (c *checker) judgeEndings() {
	all := slices.Concat(c.base, c.moved)
	if failed := matching(all, func(s sample) bool { return s.failed }); len(failed) > 0 {
		c.add(Failures, Flaw, nil, "%d of %s failed, the first %s (%s: %s). Mend the simulator, or narrow the range.",
			len(failed), words.Count(len(all), "run"), c.place(failed[0]), failed[0].outcome, cmp.Or(failed[0].detail, "no cause given"))
	} else {
		c.add(Failures, Pass, nil, "No run crashed or timed out.")
	}

	stopped := func(s sample) bool { return !s.failed && s.outcome != model.OK && s.outcome != model.NotFinite }
	still := matching(c.base, func(s sample) bool { return 1 < s.still && s.still < s.steps/2 })
	switch here, elsewhere := matching(c.base, stopped), matching(c.moved, stopped); {
	case len(here) > 0:
		c.add(Lengths, Flaw, nil, "%d of %s at your values stopped early, %s of %d (%s: %s). Such runs give no statistics.",
			len(here), words.Count(len(c.base), "run"), stepRange(here, func(s sample) int { return s.steps }), c.Setup.Steps,
			here[0].outcome, cmp.Or(here[0].detail, "no cause given"))
	case len(elsewhere) > 0:
		c.add(Lengths, Caution, nil, "Runs at your values reach their last step, but %d of %d elsewhere stopped early, the first %s (%s).",
			len(elsewhere), len(c.moved), c.place(elsewhere[0]), elsewhere[0].outcome)
	default:
		c.add(Lengths, Pass, nil, "No run stopped early.")
	}
	if len(still) > 0 && c.noisy {
		c.add(Lengths, Caution, nil, "%d of %s at your values came to a standstill, %s. Their statistics describe only the final state.",
			len(still), words.Count(len(c.base), "run"), stepRange(still, func(s sample) int { return s.still }))
	}
}

func stepRange(samples []sample, step func(sample) int) string {
	first, last := step(samples[0]), step(samples[0])
	for _, s := range samples {
		first, last = min(first, step(s)), max(last, step(s))
	}
	if first == last {
		return fmt.Sprint("at step ", first)
	}
	return fmt.Sprintf("at a step that depends on the seed, from %d to %d", first, last)
}

// judgeOutputs reports the outputs that are not always finite or never vary, and recommends those that are of use.
func (c *checker) judgeOutputs() {
	all := matching(slices.Concat(c.base, c.moved), func(s sample) bool { return s.steps > 0 })
	if len(all) == 0 {
		return
	}
	var constant []string
	finite := true
	for k, name := range c.Setup.Outputs {
		if bad := matching(all, func(s sample) bool { return s.notFinite[k] > 0 }); len(bad) > 0 {
			finite = false
			c.add(Finite, Flaw, []string{name}, "%s is infinite or NaN in %d of %s, first %s from step %d. "+
				"Analyses lose each such run, so guard the output or leave it out.", name, len(bad), words.Count(len(all), "run"), c.place(bad[0]), bad[0].notFinite[k])
		} else if !slices.ContainsFunc(all, func(s sample) bool { return s.sd[k] != 0 || s.mean[k] != all[0].mean[k] }) {
			constant = append(constant, name)
		} else if !slices.Contains(c.Wandering, name) {
			c.Recommended.Outputs = append(c.Recommended.Outputs, name)
		}
	}
	// The model may say so itself, or the output may be one that only a rule reads.
	if bad := matching(slices.Concat(c.base, c.moved), func(s sample) bool { return s.outcome == model.NotFinite }); finite && len(bad) > 0 {
		c.add(Finite, Flaw, nil, "Values were not finite in %s, first %s (%s). Analyses lose each such run.", words.Count(len(bad), "run"), c.place(bad[0]), bad[0].detail)
	} else if finite {
		c.add(Finite, Pass, nil, "All values after the burn-in are finite.")
	}
	if len(constant) > 0 {
		c.add(Outputs, Caution, constant, "After the burn-in, every run gave the same constant for %s.", someOf(constant))
	} else {
		c.add(Outputs, Pass, nil, "Every output varies.")
	}
}

func someOf(names []string) string { return words.Some(names, 8) }
