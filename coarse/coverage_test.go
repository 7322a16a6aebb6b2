package coarse

import (
	"math"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// analyse continues in the first parameter. Any values replace the first defaults.
func analyse(t testing.TB, m model.Model, seed uint64, lo, hi float64, set Settings, values ...float64) *Result {
	t.Helper()
	setup := m.Describe().Setup()
	setup.Seed = seed
	copy(setup.Values, values)
	set.Parameter, set.Range = m.Describe().Parameters[0].Name, model.Between(lo, hi)
	res, err := Continue(t.Context(), runner.New(m, runner.Options{Jobs: 1}), setup, set)
	if err != nil {
		t.Fatal(err)
	}
	return res
}

// coverage counts the true folds, those that were found, and the intervals that hold theirs.
func coverage(t *testing.T, c knownCase, trials int, set Settings) (folds, found, covered int) {
	var errors, widths float64
	steps := 0
	for seed := range uint64(trials) {
		res := analyse(t, c.model, seed+1, c.lo, c.hi, set)
		folds, steps = folds+len(c.folds), steps+res.Steps
		if len(res.Folds) > len(c.folds) || len(res.Folds) < len(c.folds) && res.Resolved {
			t.Errorf("%s, seed %d: folds %v with notes %q, want %v", c.name, seed+1, res.Folds, res.Notes, c.folds)
		}
		for _, f := range res.Folds {
			truth := c.folds[0]
			if math.Abs(last(c.folds)-f.Parameter) < math.Abs(truth-f.Parameter) {
				truth = last(c.folds)
			}
			found, errors, widths = found+1, errors+f.Parameter-truth, widths+(f.High-f.Low)/2
			if f.Low <= truth && truth <= f.High {
				covered++
			}
		}
	}
	t.Logf("%-30s found %d of %d, covered %d; mean error %.2g, half-width %.2g, steps %d", c.name, found, folds, covered, errors/float64(found), widths/float64(found), steps/trials)
	return folds, found, covered
}

func TestIntervalsCoverKnownFolds(t *testing.T) {
	var folds, found, covered int
	for _, c := range knownCases() {
		a, b, n := coverage(t, c, 3, Settings{Budget: 3 * MinBudget})
		folds, found, covered = folds+a, found+b, covered+n
	}
	if float64(found) < 0.85*float64(folds) || float64(covered) < 0.88*float64(found) {
		t.Errorf("of %d folds, %d were found and %d covered", folds, found, covered)
	}
}

// BenchmarkCusp has steps so cheap that it mostly times the analysis itself.
func BenchmarkCusp(b *testing.B) {
	steps := 0
	for b.Loop() {
		steps += analyse(b, cusp(0.05), 1, -1, 1, Settings{}).Steps
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
}
