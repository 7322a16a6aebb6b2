package dsge_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/model/dsge/gali"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// referenceDir holds other people's model files, with Dynare 5.3's answers.
const referenceDir = "../../../shared/reference/dsge"

// expected is Dynare's answer for the first 40 variables and 8 shocks.
type expected struct {
	Mod           string
	VariableCount int `json:"n_variables"`
	ShockCount    int `json:"n_shocks"`
	Variables     []string
	Shocks        []string
	Parameters    map[string]*float64
	FromEstimated []string    `json:"from_estimated_params"`
	Covariance    [][]float64 `json:"shock_covariance"`
	SteadyState   []float64   `json:"steady_state"`
	Determined    bool        `json:"steady_state_determined"`
	UnitRoots     int         `json:"unit_roots"`
	Std           []*float64
	IRF           map[string]map[string][]float64
}

// references lists the folders that hold the named file.
func references(tb testing.TB, file string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join(referenceDir, "*", file))
	if len(paths) == 0 {
		tb.Skip("the reference models are not in " + referenceDir)
	}
	for _, path := range paths {
		names = append(names, filepath.Base(filepath.Dir(path)))
	}
	return names
}

func readReference[T any](tb testing.TB, name, file string) (v T) {
	references(tb, file)
	data, err := os.ReadFile(filepath.Join(referenceDir, name, file))
	if err == nil {
		err = json.Unmarshal(data, &v)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return v
}

func referencePath(tb testing.TB, name string) string {
	return filepath.Join(referenceDir, name, readReference[expected](tb, name, "expected.json").Mod)
}

func loadFile(tb testing.TB, path string, set map[string]float64) *dsge.Model {
	m, err := dsge.Load(path, dsge.Options{Set: set})
	if err != nil {
		tb.Fatal(err)
	}
	return m
}

func solved(tb testing.TB, m *dsge.Model) *dsge.Solution {
	tb.Helper()
	s, err := m.Solve(tb.Context(), m.Describe().Setup().Values, 12)
	if err != nil {
		tb.Fatal(err)
	}
	if s.Outcome != model.OK {
		tb.Fatalf("%s: %s", s.Outcome, s.Detail)
	}
	return s
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) && (!math.IsNaN(got) || !math.IsNaN(want)) {
		t.Errorf("%s is %v, want %v within %.1g", what, got, want, tolerance)
	}
}

func orNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

func TestReferenceSolutions(t *testing.T) {
	for _, name := range references(t, "expected.json") {
		t.Run(name, func(t *testing.T) {
			want := readReference[expected](t, name, "expected.json")
			got := solved(t, loadFile(t, referencePath(t, name), nil))
			checkCalibration(t, got, want)
			checkDynamics(t, got, want)
		})
	}
}

func checkCalibration(t *testing.T, got *dsge.Solution, want expected) {
	if got.VariableCount != want.VariableCount || got.ShockCount != want.ShockCount || len(got.Parameters) != len(want.Parameters) ||
		!slices.Equal(got.Variables[:len(want.Variables)], want.Variables) || !slices.Equal(got.Shocks[:len(want.Shocks)], want.Shocks) {
		t.Fatalf("the names differ: %v, %v", got.Variables, got.Shocks)
	}
	if got.Determined != want.Determined || got.UnitRoots != want.UnitRoots || !slices.Equal(got.FromEstimated, want.FromEstimated) {
		t.Errorf("determined %v, %d unit roots, estimated %v; want %v, %d, %v", got.Determined, got.UnitRoots, got.FromEstimated, want.Determined, want.UnitRoots, want.FromEstimated)
	}
	for name, v := range want.Parameters {
		near(t, name, got.Parameters[name], orNaN(v), 1e-8*math.Abs(orNaN(v))+1e-12)
	}
	for i, row := range want.Covariance {
		for j, v := range row {
			near(t, "covariance", got.ShockCovariance[i][j], v, 1e-8*math.Abs(v)+1e-12)
		}
	}
	for i, v := range want.SteadyState {
		if want.Determined || floats.Norm(want.SteadyState, 1) == 0 {
			near(t, "steady "+want.Variables[i], got.SteadyState[i], v, 1e-6*max(1, math.Abs(v)))
		}
	}
}

func checkDynamics(t *testing.T, got *dsge.Solution, want expected) {
	largestSD, largest, overall := 1.0, map[string]float64{}, 0.0
	for _, sd := range want.Std {
		if sd != nil {
			largestSD = max(largestSD, *sd)
		}
	}
	for i, sd := range want.Std {
		near(t, "sd of "+want.Variables[i], got.SD[i], orNaN(sd), 1e-5*orNaN(sd)+1e-6*largestSD)
	}
	for shock, responses := range want.IRF {
		for _, response := range responses {
			largest[shock] = max(largest[shock], floats.Norm(response, math.Inf(1)))
		}
		overall = max(overall, largest[shock])
	}
	for shock, responses := range want.IRF {
		for variable, response := range responses {
			near(t, "error of "+variable+" after "+shock, floats.Distance(got.Responses[shock][variable], response, math.Inf(1)), 0, 1e-6*largest[shock]+1e-9*overall)
		}
	}
}

// The original reads its parameters from a .mat file.
func TestSetSuppliesLoadedValues(t *testing.T) {
	want := readReference[expected](t, "cfp2017_exo", "expected.json")
	path := filepath.Join(referenceDir, "cfp2017_exo", "original", "US_CFP17_rep_exo.mod")
	if _, err := dsge.Load(path, dsge.Options{}); err == nil {
		t.Fatal("the file was accepted without its values")
	}
	d := loadFile(t, referencePath(t, "cfp2017_exo"), nil).Describe()
	checkDynamics(t, solved(t, loadFile(t, path, d.Named(d.Setup().Values))), want)
}

type expectedSpectra struct {
	Settings struct {
		Sizes map[string]float64 `json:"shock_stderr"`
		Other bool               `json:"shock_stderr_differs_from_expected_json"`
	}
	Cases map[string]struct {
		Parameters, Outputs []string
		Eigenvalues         []float64
		Rank                int
		Vectors             [][]float64 `json:"top_eigenvectors"`
	}
}

// withReferenceSizes loads a model with the shock sizes of its reference spectra.
func withReferenceSizes(tb testing.TB, name string) *dsge.Model {
	settings, set := readReference[expectedSpectra](tb, name, "sloppy.json").Settings, map[string]float64{}
	for shock, size := range settings.Sizes {
		if settings.Other {
			set["stderr_"+shock] = size
		}
	}
	return loadFile(tb, referencePath(tb, name), set)
}

func exact(tb testing.TB, m *dsge.Model, vary, outputs []string, settings sloppy.ExactSettings) *sloppy.Result {
	tb.Helper()
	setup := m.Describe().Setup()
	if outputs != nil {
		setup.Outputs = outputs
	}
	sp, err := space.New(m.Describe(), setup.Values, space.Choice{Vary: vary})
	if err != nil {
		tb.Fatal(err)
	}
	res, err := sloppy.Exact(tb.Context(), runner.New(m, runner.Options{}), setup, sp, settings)
	if err != nil {
		tb.Fatal(err)
	}
	return res
}

func TestReferenceSpectra(t *testing.T) {
	for _, name := range references(t, "sloppy.json") {
		m := withReferenceSizes(t, name)
		for kind, want := range readReference[expectedSpectra](t, name, "sloppy.json").Cases {
			t.Run(name+"/"+kind, func(t *testing.T) {
				var vary, outputs []string
				for i, p := range want.Parameters {
					want.Parameters[i] = strings.Replace(p, "stderr ", "stderr_", 1)
				}
				switch kind {
				case "with_shock_sizes":
					vary = want.Parameters
				case "three_outputs":
					outputs = want.Outputs
				}
				got := exact(t, m, vary, outputs, sloppy.ExactSettings{Unscaled: kind == "raw"})
				if !slices.Equal(got.Parameters, want.Parameters) || !slices.Equal(got.Setup.Outputs, want.Outputs) || got.Exact.Rank != want.Rank {
					t.Fatalf("rank %d of %v on %v;\nwant %d of %v on %v", got.Exact.Rank, got.Parameters, got.Setup.Outputs, want.Rank, want.Parameters, want.Outputs)
				}
				worst := 0.0
				for k, v := range want.Eigenvalues {
					near(t, "eigenvalue", got.Eigenvalues[k], v, 1e-3*v)
					worst = max(worst, math.Abs(got.Eigenvalues[k]-v)/max(v, 1e-300))
				}
				for k, v := range want.Vectors {
					near(t, "cosine", floats.Dot(got.Eigenvectors[k], v), 1, 1e-3)
				}
				t.Logf("rank %d of %d, %.1f decades, worst eigenvalue error %.1e", want.Rank, len(want.Parameters), got.Exact.Decades, worst)
			})
		}
	}
}

// The reference files have other names and scales, and chapter 2 is in levels.
func TestBuiltInModelsRespondAsTheReferenceFiles(t *testing.T) {
	same := func(names ...string) map[string]string {
		pairs := map[string]string{}
		for _, name := range names {
			pairs[name] = name
		}
		return pairs
	}
	common := []string{"y", "y_gap", "y_nat", "pi", "i", "r_real", "r_nat", "n", "c", "a", "nu"}
	for _, c := range []struct {
		name     string
		model    *dsge.Model
		pairs    map[string]string
		inLevels bool
		signOfZ  float64
	}{
		{"gali2015_ch2", gali.Chapter2(), map[string]string{"y": "Y", "c": "C", "w_real": "W_real", "pi": "Pi", "i": "R", "r_real": "realinterest", "n": "N", "m_growth": "m_growth_ann"}, true, 1},
		{"gali2015_ch3", gali.Chapter3(), same(append(common, "w_real")...), false, -1},
		{"gali2015_ch8", gali.Chapter8(), same(append(common, "pi_h", "s", "nx")...), false, 1},
	} {
		want, got := readReference[expected](t, c.name, "expected.json"), solved(t, c.model)
		for shock, sign := range map[string]float64{"eps_a": 1, "eps_nu": 1, "eps_z": c.signOfZ} {
			for ours, theirs := range c.pairs {
				scale := sign
				if ours == "m_growth" {
					scale *= 4
				} else if c.inLevels {
					scale *= want.SteadyState[slices.Index(want.Variables, theirs)]
				}
				for period, response := range want.IRF[shock][theirs][:12] {
					near(t, c.name+": "+ours+" after "+shock, scale*got.Responses[shock][ours][period], response, 1e-8)
				}
			}
		}
	}
}
