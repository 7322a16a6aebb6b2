package regime

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
)

// world gives the value at step t of a run with parameters a and b, both from 0 to 1.
type world func(a, b, t, previous float64, rng *rand.Rand) float64

var described = model.Description{Outputs: []model.Output{{Name: "y"}}}

// observe makes n runs, with parameters drawn by design.
func observe(w world, n int, seed uint64, design func(*rand.Rand) float64) []Observation {
	rng := rand.New(rand.NewPCG(seed, 5))
	var all []Observation
	for range n {
		a, b, y := design(rng), design(rng), make([]float64, 400)
		for t := 1; t < len(y); t++ {
			y[t] = w(a, b, float64(t), y[t-1], rng)
		}
		all = append(all, Observation{Outcome: model.OK, Values: []float64{a, b}, Profiles: []behaviour.Profile{behaviour.Of(y[100:])}})
	}
	return all
}

var designs = map[string]func(*rand.Rand) float64{
	"uniform": (*rand.Rand).Float64,
	"grid":    func(rng *rand.Rand) float64 { return float64(rng.IntN(4)) / 3 },
	"edges":   func(rng *rand.Rand) float64 { return min(max(0.5+0.6*rng.NormFloat64(), 0), 1) },
}

func regimesOf(observations []Observation) []Regime {
	return Find(described, described.Setup(), observations).Label(observations, nil)
}

func TestOneRegimeGivesOneGroup(t *testing.T) {
	for name, w := range map[string]world{
		"level": func(a, b, _, _ float64, rng *rand.Rand) float64 { return 5*a + b + 0.05*rng.NormFloat64() },
		"decades": func(a, b, _, _ float64, rng *rand.Rand) float64 {
			return math.Exp(6*a-b) * (1 + 0.05*rng.NormFloat64())
		},
		"noise":    func(a, b, _, y float64, rng *rand.Rand) float64 { return 0.9*b*y + math.Exp(3*a)*rng.NormFloat64() },
		"skewed":   func(a, _, _, _ float64, rng *rand.Rand) float64 { return math.Exp(2*a) * rng.ExpFloat64() },
		"relaxing": func(a, b, _, y float64, rng *rand.Rand) float64 { return (0.3+0.6*b)*y + 1 + a + 0.1*rng.NormFloat64() },
		"cycles": func(a, b, t, _ float64, rng *rand.Rand) float64 {
			return math.Exp(2*a)*math.Sin(t*(0.2+0.3*b)) + 0.05*rng.NormFloat64()
		},
		"saddle":      func(a, b, _, _ float64, rng *rand.Rand) float64 { return (a-0.5)*(b-0.5) + 0.01*rng.NormFloat64() },
		"bowl":        func(a, _, _, _ float64, rng *rand.Rand) float64 { return (a-0.4)*(a-0.4) + 0.01*rng.NormFloat64() },
		"constant":    func(_, _, _, _ float64, _ *rand.Rand) float64 { return 0.1 },
		"no effect":   func(_, _, _, _ float64, rng *rand.Rand) float64 { return 3 + rng.Float64() },
		"random walk": func(a, _, _, y float64, rng *rand.Rand) float64 { return y + (1+a)*rng.NormFloat64() },
	} {
		for layout, design := range designs {
			for seed, n := range []int{30, 150} {
				if found := regimesOf(observe(w, n, uint64(seed), design)); len(found) != 1 {
					t.Errorf("%s, %d runs, %s: %+v", name, n, layout, found)
				}
			}
		}
	}
}

func TestKnownRegimesAreFoundAndDescribed(t *testing.T) {
	step := func(a float64) float64 { return math.Floor(a + 0.45) }
	for name, c := range map[string]struct {
		w    world
		want []string
	}{
		"jump on a slope": {
			func(a, b, _, _ float64, rng *rand.Rand) float64 {
				return 1 + 3*step(a) + 0.5*b + 0.02*rng.NormFloat64()
			},
			[]string{"y near 1.", "y near 4."}},
		"cycles": {
			func(a, _, t, _ float64, rng *rand.Rand) float64 {
				return 2 + step(a)*math.Sin(2*math.Pi*t/30) + 0.02*rng.NormFloat64()
			},
			[]string{"y near 2, steady", "y near 2, large cycles, period about 30"}},
		"noisy wells": {
			func(a, _, _, _ float64, rng *rand.Rand) float64 { return 2*step(a) - 1 + 0.35*rng.NormFloat64() },
			[]string{"y near -1,", "y near 1,"}},
		"two periods": {
			func(a, _, t, _ float64, _ *rand.Rand) float64 { return math.Sin(2 * math.Pi * t / (10 + 20*step(a))) },
			[]string{"period about 10", "period about 30"}},
		"chaos": {
			func(a, _, _, y float64, _ *rand.Rand) float64 { return (2.8+1.15*step(a))*y*(1-y) + 1e-3 },
			[]string{"y near 0.64, steady", "irregular swings"}},
		"explosion": {
			func(a, _, _, y float64, rng *rand.Rand) float64 {
				return (0.5+0.6*step(a-0.4))*y + 1 + 0.1*rng.NormFloat64()
			},
			[]string{"y near 2, steady", "y exploding"}},
		"explosions of all sizes": {
			func(a, b, _, y float64, rng *rand.Rand) float64 {
				return (0.5+step(a)*(0.53+0.7*b))*y + 1 + 0.1*rng.NormFloat64()
			},
			[]string{"y near 2, steady", "y exploding"}},
		"exploding swings": {
			func(a, b, _, y float64, rng *rand.Rand) float64 {
				return -step(a)*(1.03+b)*y + 2 + 0.1*rng.NormFloat64()
			},
			[]string{"y near 2, steady", "y exploding"}},
		"overloaded queue": {
			func(a, b, _, y float64, rng *rand.Rand) float64 {
				return max(y-1+step(a)*(1+math.Exp(4*b)/2)+rng.NormFloat64(), 0)
			},
			[]string{"y near 0.1", "still rising"}},
		"remote level": {
			func(a, _, _, _ float64, rng *rand.Rand) float64 { return 2 + 1e9*step(a-0.4) + 0.1*rng.NormFloat64() },
			[]string{"y near 2, steady", "far beyond"}},
		"growth everywhere": {
			func(a, _, _, y float64, rng *rand.Rand) float64 { return (1.02+0.3*a)*y + 1 + 0.1*rng.NormFloat64() },
			[]string{"growing ever faster"}},
	} {
		for layout, design := range designs {
			if layout != "uniform" && (name == "explosion" || name == "remote level") {
				continue
			}
			found := regimesOf(observe(c.w, 100, 1, design))
			var all string
			for _, r := range found {
				all += r.Description + "\n"
			}
			for _, want := range c.want {
				if len(found) != len(c.want) || !strings.Contains(all, want) {
					t.Errorf("%s, %s: want %q among\n%s", name, layout, want, all)
				}
			}
		}
	}
}

func TestOneRunIsEnoughForARareRegime(t *testing.T) {
	level := func(to float64) world {
		return func(a, _, _, _ float64, rng *rand.Rand) float64 { return to + a + 0.01*rng.NormFloat64() }
	}
	found := regimesOf(append(observe(level(1), 80, 1, designs["uniform"]), observe(level(4), 1, 2, designs["uniform"])...))
	if len(found) != 2 || found[1].Runs != 1 || found[1].Example != 80 {
		t.Errorf("%+v", found)
	}
}

func TestRulesAndOutcomesComeFirst(t *testing.T) {
	all := observe(func(_, _, _, _ float64, _ *rand.Rand) float64 { return 1 }, 5, 1, designs["uniform"])
	all[1].Regime = "A"
	all[2] = Observation{Outcome: model.Collapse, Regime: "collapse"}
	all[3].Profiles = nil
	d := described
	d.Rules = []model.Rule{{Name: "A"}}
	set := Find(d, d.Setup(), all)
	for i, want := range []string{"B", "A", "collapse", "ended early", "B"} {
		if got := set.Name(&all[i]); got != want {
			t.Errorf("run %d is in %q, want %q", i, got, want)
		}
	}
}

func TestCrowdsOnASlopeAreOneGroup(t *testing.T) {
	// A steered search piles runs on either side of a steep stretch, and still crosses it.
	crowded := func(rng *rand.Rand) float64 {
		if rng.IntN(4) == 0 {
			return rng.Float64()
		}
		return 0.3 + 0.4*float64(rng.IntN(2)) + 0.07*rng.NormFloat64()
	}
	for seed := range uint64(5) {
		all := observe(func(a, _, _, _ float64, rng *rand.Rand) float64 { return 1 + a + 0.001*rng.NormFloat64() }, 200, seed, crowded)
		for _, o := range all {
			o.Values[0] = 1 // as when it is a tangle of many, which no trend can fit
		}
		if found := regimesOf(all); len(found) != 1 {
			t.Errorf("seed %d: %+v", seed, found)
		}
	}
}

func TestContinuousOnsets(t *testing.T) {
	for name, c := range map[string]struct {
		w      world
		design string
		want   []string
	}{
		"extinction": {
			func(a, _, _, y float64, _ *rand.Rand) float64 { return (0.5 + a) * cmp.Or(y, 0.1) * (1 - y) },
			"uniform", []string{"y at 0 or dying out", "steady"}},
		"0 only where a parameter is": {
			func(a, _, _, _ float64, _ *rand.Rand) float64 { return a },
			"edges", []string{"y from 0 to 1"}},
		"cycles that grow from nothing": {
			func(a, _, t, _ float64, rng *rand.Rand) float64 {
				return math.Pow(max(a-0.3, 0), 2)*math.Sin(t/3) + 1e-4*rng.NormFloat64()
			},
			"uniform", []string{"steady", "small and large cycles, period about 19"}},
		"noisy cycles that grow and slow down": {
			func(a, _, t, _ float64, rng *rand.Rand) float64 {
				return math.Pow(max(a-0.3, 0), 2)*math.Sin(t/(2+3*a)) + 1e-3*rng.NormFloat64()
			},
			"uniform", []string{"steady", "small and large cycles"}},
		"a large offset": {
			func(a, _, _, _ float64, _ *rand.Rand) float64 { return 1000 + a },
			"edges", []string{"y from 1000 to 1001"}},
	} {
		found := regimesOf(observe(c.w, 100, 1, designs[c.design]))
		for _, want := range c.want {
			if len(found) != len(c.want) || !slices.ContainsFunc(found, func(r Regime) bool { return strings.Contains(r.Description, want) }) {
				t.Errorf("%s: want %q among %+v", name, want, found)
			}
		}
	}
}

func TestDescriptionsNameTheOutputsThatPartRegimes(t *testing.T) {
	// Of six outputs that all follow a, three jump, each at a parameter of its own.
	rng, d := rand.New(rand.NewPCG(1, 2)), model.Description{}
	for _, name := range strings.Fields("a b c d e f") {
		d.Outputs = append(d.Outputs, model.Output{Name: name})
	}
	all := make([]Observation, 300)
	for i := range all {
		all[i].Values = []float64{rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64()}
		for k := range d.Outputs {
			level := 1 + all[i].Values[0]/5
			if k >= 3 {
				level += 2 * math.Round(all[i].Values[k-2])
			}
			all[i].Profiles = append(all[i].Profiles, behaviour.Of([]float64{level, level + 0.001}))
		}
	}
	found, read := Find(d, d.Setup(), all).Label(all, nil), map[string]bool{}
	for _, r := range found {
		var high string
		for _, output := range []string{"d", "e", "f"} {
			if !strings.Contains(r.Description, "; "+output+" near") {
				t.Errorf("%q leaves out %s", r.Description, output)
			}
			high += fmt.Sprint(strings.Contains(r.Description, output+" near 3"))
		}
		read[high] = true
	}
	if len(found) != 8 || len(read) != 8 {
		t.Errorf("%+v", found)
	}
}

func TestRulesThatPartLikeRunsReadDifferently(t *testing.T) {
	all := observe(func(a, _, _, _ float64, _ *rand.Rand) float64 { return 5 + a/100 }, 30, 1, designs["uniform"])
	for i, o := range all {
		all[i].Regime = fmt.Sprint("third ", int(3*o.Values[0]))
	}
	all = append(all, observe(func(_, _, _, _ float64, _ *rand.Rand) float64 { return 0 }, 1, 1, designs["uniform"])...)
	read := map[string]bool{}
	for _, r := range regimesOf(all) {
		read[r.Description] = true
	}
	if len(read) != 4 {
		t.Errorf("%v", read)
	}
}

func TestBranchesThatEndAlikeAreJoined(t *testing.T) {
	runs := observe(func(a, _, _, _ float64, rng *rand.Rand) float64 { return math.Round(a) + 0.01*rng.NormFloat64() }, 60, 1, designs["uniform"])
	var all []*Observation
	leaves := []*group{{}, {}, {}}
	for i := range runs {
		leaf := leaves[int(math.Round(runs[i].Values[0]))*(1+i%2)]
		all, leaf.members = append(all, &runs[i]), append(leaf.members, &runs[i])
	}
	if kept := joinAlike(leaves, scalesOf(all)); len(kept) != 2 || leaves[2].parts[0] != leaves[1] {
		t.Errorf("%d groups are left", len(kept))
	}
}

func TestRowsOfAGridOnAPlateauAreJoined(t *testing.T) {
	runs := observe(func(a, _, _, _ float64, rng *rand.Rand) float64 { return math.Tanh(7*a) + 0.001*rng.NormFloat64() }, 60, 1, designs["grid"])
	var all []*Observation
	leaves := []*group{{}, {}, {}, {}}
	for i := range runs {
		leaf := leaves[int(math.Round(3*runs[i].Values[0]))]
		all, leaf.members = append(all, &runs[i]), append(leaf.members, &runs[i])
	}
	if kept := joinAlike(leaves, scalesOf(all)); len(kept) != 2 {
		t.Errorf("%d groups are left", len(kept))
	}
}

func TestWhatVariesManyTimesOverIsGivenAsARange(t *testing.T) {
	found := regimesOf(observe(func(a, b, t, _ float64, rng *rand.Rand) float64 {
		return 0.2 + 2*b + 10*math.Round(a)*math.Sin(t*(0.2+0.6*b)) + 0.01*rng.NormFloat64()
	}, 150, 1, designs["uniform"]))
	text := fmt.Sprint(found)
	if len(found) != 2 || !strings.Contains(text, "y from 0.") || !strings.Contains(text, "large cycles, period from ") {
		t.Error(text)
	}
}

func TestUnitsDoNotHideAJump(t *testing.T) {
	for _, unit := range []float64{1e-300, 1e300} {
		w := func(a, _, _, _ float64, rng *rand.Rand) float64 {
			return unit * (math.Round(a) + 0.02*rng.NormFloat64())
		}
		if found := regimesOf(observe(w, 40, 1, designs["uniform"])); len(found) != 2 {
			t.Errorf("%v: %+v", unit, found)
		}
	}
}

func TestEachBranchOfAPitchforkIsOneRegime(t *testing.T) {
	pitchfork := func(a, b, _, y float64, rng *rand.Rand) float64 {
		return y + 0.5*(math.Tanh(0.3*math.Pow(7, a)*y)-y) + 0.004*(1+b)*rng.NormFloat64()
	}
	grid := func(rng *rand.Rand) float64 { return float64(rng.IntN(12)) / 11 }
	for seed := range uint64(4) {
		inPassage := func(r Regime) bool { return strings.Contains(r.Description, "still") } // at the very threshold
		if found := slices.DeleteFunc(regimesOf(observe(pitchfork, 200, seed, grid)), inPassage); len(found) != 3 {
			t.Errorf("want 0 and two branches, got %+v", found)
		}
	}
}
