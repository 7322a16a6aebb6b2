package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/internal/words"
)

// Limits on a setup, far above real use, so that a slip is refused before it
// exhausts memory.
const (
	MaxSeed    = 1<<31 - 1   // seeds fit a C int, which every language accepts
	MaxSeeds   = 1_000_000   // runs at one point
	MaxSamples = 100_000_000 // steps times outputs in one run, if there is memory for them
)

// sampleWords is the memory that a run's number takes while it is read and described.
const sampleWords = 5

// LongestSteps is the length of the longest run that an analysis may choose for itself.
// It is the same on every machine, and fits in 1 GB.
func (s Setup) LongestSteps() int { return max(10_000_000/len(s.Outputs), 1) }

// Setup holds the choices that every analysis shares: the user's point in
// parameter space and how runs are made.
type Setup struct {
	Values  []float64 `json:"-"` // one per parameter
	Outputs []string  `json:"outputs"`
	Steps   int       `json:"steps"`
	BurnIn  int       `json:"burn_in"`
	Seeds   int       `json:"seeds"` // runs at each point; zero lets the analysis choose
	Seed    uint64    `json:"seed"`  // of the study; every other seed follows from it
}

// Setup returns the model's defaults.
func (d Description) Setup() Setup {
	s := Setup{Steps: d.Steps, BurnIn: d.BurnIn, Seeds: d.Seeds, Seed: 1}
	for _, p := range d.Parameters {
		s.Values = append(s.Values, p.Value)
	}
	for _, o := range d.Outputs {
		if !o.Secondary {
			s.Outputs = append(s.Outputs, o.Name)
		}
	}
	return s
}

// Set changes one parameter of s, if the model accepts the value.
func (d Description) Set(s *Setup, name string, value float64) error {
	i, err := d.ParameterIndex(name)
	if err != nil {
		return err
	}
	if err := d.Parameters[i].Check(value); err != nil {
		return err
	}
	s.Values = slices.Clone(s.Values)
	s.Values[i] = value
	return nil
}

// Check returns an error that says what to mend, unless runs can be made with s.
func (d Description) Check(s Setup) error {
	switch {
	case s.Seeds < 0 || s.Seeds > MaxSeeds:
		return fmt.Errorf("the number of seeds is %d; it must be from 1 to %d", s.Seeds, MaxSeeds)
	case s.Seed > MaxSeed:
		return fmt.Errorf("the seed is %d; it must be from 0 to %d", s.Seed, MaxSeed)
	case len(s.Outputs) == 0:
		return errors.New("no output is chosen; name at least one")
	}
	if err := d.CheckRequest(d.Request(s, s.Values, 0)); err != nil {
		return err
	}
	if s.BurnIn >= s.Steps {
		return fmt.Errorf("the burn-in of %d steps leaves nothing of a run of %d, of which it is a part; shorten the burn-in or lengthen the run", s.BurnIn, s.Steps)
	}
	return nil
}

// CheckRequest returns an error unless the model can be asked for req.
func (d Description) CheckRequest(req Request) error {
	if len(req.Values) != len(d.Parameters) {
		return fmt.Errorf("%s has %d parameters, but %d values were given", d.Name, len(d.Parameters), len(req.Values))
	}
	for i, p := range d.Parameters {
		if err := p.Check(req.Values[i]); err != nil {
			return err
		}
	}
	switch longest := MaxSamples / max(len(req.Outputs), 1); {
	case req.Steps < 1 || req.Steps > longest:
		return fmt.Errorf("a run of %d steps is out of range; with %s it must be from 1 to %d", req.Steps, words.Count(len(req.Outputs), "output"), longest)
	case req.BurnIn < 0:
		return fmt.Errorf("the burn-in is %d steps; it must be at least 0", req.BurnIn)
	case (req.Start != nil || req.KeepState) && !d.Restarts:
		return fmt.Errorf("%s cannot save its state or restart from one", d.Name)
	case req.Lift != nil && len(d.Lifts) == 0:
		return fmt.Errorf("%s cannot start from a coarse state", d.Name)
	}
	if samples := req.Steps * len(req.Outputs); samples > 1e6 && len(req.Stop) == 0 { // small requests must be quick to check
		if err := memory.Check(sampleWords*samples, "one run", "steps or outputs"); err != nil {
			return err
		}
	}
	if req.Lift != nil {
		if err := d.checkLift(*req.Lift); err != nil {
			return err
		}
	}
	asked := finder{names: req.Outputs}
	for _, stop := range req.Stop {
		if asked.find(stop.Output) < 0 {
			return fmt.Errorf("the stopping rule reads %q, which is not among the outputs asked for", stop.Output)
		}
	}
	return errors.Join(checkNames("output", req.Outputs, d.Outputs), checkNames("vector output", req.Vectors, d.Vectors))
}

func (d Description) checkLift(c Coarse) error {
	check := func(name string, among []Output, values ...float64) error {
		known := slices.DeleteFunc(outputNames(among), func(name string) bool { return !slices.Contains(d.Lifts, name) })
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s cannot start from a given %q; it can from %s", d.Name, name, cmp.Or(strings.Join(known, ", "), "nothing of that kind"))
		}
		if slices.ContainsFunc(values, stats.NotFinite) {
			return fmt.Errorf("the starting value of %q is not finite", name)
		}
		return nil
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(c.Outputs)) {
		errs = append(errs, check(name, d.Outputs, c.Outputs[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(c.Vectors)) {
		errs = append(errs, check(name, d.Vectors, c.Vectors[name]...))
	}
	return errors.Join(errs...)
}

func checkNames(kind string, chosen []string, outputs []Output) error {
	if len(chosen) <= len(outputs) && slices.EqualFunc(chosen, outputs[:len(chosen)], func(name string, o Output) bool { return name == o.Name }) {
		return nil // the usual choice, which is checked for every run
	}
	known, taken := finder{names: outputNames(outputs)}, make([]bool, len(outputs))
	for _, name := range chosen {
		i := known.find(name)
		if i < 0 {
			return suggest.Unknown(kind, name, known.names)
		}
		if taken[i] {
			return fmt.Errorf("%s %q is chosen twice; name it once", kind, name)
		}
		taken[i] = true
	}
	return nil
}

// Request asks for the given replicate at values. Its outputs are those of s,
// in order, followed by any that the rules need.
func (d Description) Request(s Setup, values []float64, replicate int) Request {
	return Request{
		Values:  values,
		Seed:    ReplicateSeed(s.Seed, replicate),
		Steps:   s.Steps,
		BurnIn:  s.BurnIn,
		Outputs: d.withRuleOutputs(s.Outputs),
	}
}

// ReplicateSeed is the seed of a study's nth replicate, at most MaxSeed.
// Replicate 0 has the study's own seed, so any run can be repeated by giving its
// seed as the study's. The stride is odd, so no two replicates of a study share
// a seed, and large, so studies with nearby seeds do not share replicates.
func ReplicateSeed(study uint64, n int) uint64 {
	const stride = 1327217885 // 2³¹ over the golden ratio
	return (study + uint64(n)*stride) & MaxSeed
}
