package dsge

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/solver"
	"github.com/brink/brink/model/dsge/internal/syntax"
)

// The length of impulse responses where the file asks for none, and the range of
// lengths that it may ask for.
const (
	defaultPeriods             = 40
	fewestPeriods, mostPeriods = 12, 200
)

// maxResponses bounds periods times variables times shocks.
const maxResponses = 20_000_000

// Solution is a model's steady state and first-order dynamics. Lists follow the
// order of Variables or Shocks, and NaN stands for a number that does not exist.
// Unless Outcome is OK, the fields that could not be computed are empty.
type Solution struct {
	Name    string        `json:"name"`
	File    string        `json:"mod"`
	Outcome model.Outcome `json:"outcome"`
	Detail  string        `json:"detail,omitempty"`

	VariableCount int      `json:"n_variables"`
	ShockCount    int      `json:"n_shocks"`
	Variables     []string `json:"variables"`
	Shocks        []string `json:"shocks"`

	// Parameters holds every declared one, after steady_state_model has run.
	Parameters      map[string]float64 `json:"parameters"`
	Derived         []string           `json:"derived_parameters"`
	FromEstimated   []string           `json:"from_estimated_params"`
	ShockCovariance [][]float64        `json:"shock_covariance"`

	SteadyState []float64 `json:"steady_state"`
	// Determined is false when the static equations have many solutions and no
	// steady_state_model picks one.
	Determined bool `json:"steady_state_determined"`

	// Roots holds the moduli of the finite, non-zero roots, in rising order. The
	// solution is unique when StableRoots, which counts zeros too, equals States.
	Roots       []float64 `json:"roots"`
	States      int       `json:"states"`
	StableRoots int       `json:"stable_roots"`
	UnitRoots   int       `json:"unit_roots"`

	// The moments are unconditional and unfiltered, under all shocks. A variable
	// that loads on a unit root has none.
	SD              []float64   `json:"std"`
	Autocorrelation []float64   `json:"autocorrelation"`
	Correlation     [][]float64 `json:"correlation"`

	// Responses gives, by shock and variable, the deviation from the steady state
	// after an impulse of 1 in that shock alone, from the period of impact on.
	Responses map[string]map[string][]float64 `json:"irf"`

	Notes []Note `json:"file_notes"`
}

// Display returns what the file's stoch_simul would show: the length of the
// impulse responses, and the variables, which are all of them if it names none.
func (m *Model) Display() (periods int, variables []string) {
	variables = slices.DeleteFunc(names(m.file.Variables), func(name string) bool {
		return m.file.Listed != nil && !slices.Contains(m.file.Listed, name)
	})
	return min(max(cmp.Or(m.file.Periods, defaultPeriods), fewestPeriods), mostPeriods), variables
}

// Solve solves the model at values, one for each parameter of its description,
// with responses over the given periods. To have no unique stable solution is an
// outcome and not an error.
func (m *Model) Solve(ctx context.Context, values []float64, periods int) (*Solution, error) {
	if err := m.checkValues(values); err != nil {
		return nil, err
	}
	if most := maxResponses / (m.equations.layout.Size() * max(len(m.file.Shocks), 1)); periods < 1 || periods > most {
		return nil, fmt.Errorf("responses over %d periods are out of range; for this model there must be from 1 to %d", periods, most)
	}
	p := m.solveAt(ctx, values, nil)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s := m.calibrationAt(p)
	if p.steady != nil {
		s.SteadyState, s.Determined = p.steady, m.file.SteadyState != nil || solver.Isolated(p.statics, p.steady)
	}
	if p.rule != nil {
		s.addRoots(p.rule)
	}
	if p.outcome == model.OK {
		if moments, err := p.moments(); err != nil {
			p.failRoots(err)
		} else {
			s.SD = moments.SD[:len(s.Variables)]
			s.Correlation, s.Autocorrelation = moments.Correlations(len(s.Variables))
			s.addResponses(p.rule, periods)
		}
	}
	s.Outcome, s.Detail = p.outcome, p.detail
	return s, nil
}

func names(declarations []syntax.Declaration) []string {
	list := make([]string, len(declarations))
	for i, d := range declarations {
		list[i] = d.Name
	}
	return list
}

func (m *Model) calibrationAt(p *point) *Solution {
	s := &Solution{
		Name: m.description.Name, File: m.path, Notes: m.notes,
		VariableCount: len(m.file.Variables), Variables: names(m.file.Variables),
		ShockCount: len(m.file.Shocks), Shocks: names(m.file.Shocks),
		Parameters: map[string]float64{}, Derived: m.calibration.derived, FromEstimated: m.calibration.estimated,
	}
	for i, d := range m.file.Parameters {
		s.Parameters[d.Name] = p.parameters[i]
	}
	for i := range p.sizes {
		row := make([]float64, len(p.sizes))
		for j := range row {
			row[j] = p.sizes[i] * p.sizes[j] * p.correlation.At(i, j)
		}
		s.ShockCovariance = append(s.ShockCovariance, row)
	}
	return s
}

func (s *Solution) addRoots(rule *solver.Solution) {
	s.States, s.StableRoots, s.UnitRoots = len(rule.States), rule.Stable, rule.UnitRoots
	for _, root := range rule.Roots {
		if modulus := cmplx.Abs(root); math.Abs(math.Log10(modulus)) < 6 {
			s.Roots = append(s.Roots, modulus)
		}
	}
	slices.Sort(s.Roots)
}

func (s *Solution) addResponses(rule *solver.Solution, periods int) {
	responses := rule.Responses(periods)
	s.Responses = map[string]map[string][]float64{}
	for j, shock := range s.Shocks {
		s.Responses[shock] = map[string][]float64{}
		paths := make([][]float64, len(s.Variables))
		for i, variable := range s.Variables {
			paths[i] = make([]float64, periods)
			for t, response := range responses {
				paths[i][t] = response.At(i, j)
			}
			s.Responses[shock][variable] = paths[i]
		}
		clearRounding(paths, rule.Units)
	}
}

// clearRounding zeroes the paths that only rounding error moves, so that no
// figure scales them up into a signal.
func clearRounding(paths [][]float64, units []float64) {
	sizes := make([]float64, len(paths))
	for i, path := range paths {
		size, _ := solver.Largest(path)
		sizes[i] = size / units[i]
	}
	largest, _ := solver.Largest(sizes)
	for i, path := range paths {
		if sizes[i] < solver.Negligible*largest && !math.IsInf(largest, 0) {
			clear(path)
		}
	}
}
