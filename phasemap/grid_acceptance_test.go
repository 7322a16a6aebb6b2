//go:build acceptance

package phasemap_test

import (
	"flag"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/mark0"
	"github.com/brink/brink/phasemap"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

var regrid = flag.Bool("regrid", false, "compute the brute-force grids in testdata again")

const (
	gridSeeds = 3
	mixed     = "--" // a cell whose seeds disagree
)

// grid is a plane of Mark-0 with a brute-force answer: one line of regimes for
// each value of y, on log axes that include their ends.
type grid struct {
	file   string
	cells  int
	x, y   string
	ranges map[string]model.Range
}

var grids = []grid{
	{"testdata/theta_rho_star.txt", 60, "theta", "rho_star", map[string]model.Range{"theta": model.Between(0.25, 10), "rho_star": model.Between(0.001, 0.2)}},
	{"testdata/R_theta.txt", 30, "R", "theta", map[string]model.Range{"R": model.Between(0.3, 4), "theta": model.Between(0.3, 10)}},
}

func (g grid) value(name string, i int) float64 {
	r := g.ranges[name]
	return r.Min * math.Pow(r.Max/r.Min, float64(i)/float64(g.cells-1))
}

func smallEconomy(t *testing.T, seed uint64) (*runner.Runner, model.Setup) {
	r := runner.New(mark0.New(), runner.Options{})
	setup := r.Describe().Setup()
	setup.Seed = seed
	if err := r.Describe().Set(&setup, "firms", 2000); err != nil {
		t.Fatal(err)
	}
	return r, setup
}

func (g grid) compute(t *testing.T) {
	r, setup := smallEconomy(t, 987654)
	d := r.Describe()
	var reqs []model.Request
	for cell := range g.cells * g.cells {
		_ = d.Set(&setup, g.x, g.value(g.x, cell%g.cells))
		_ = d.Set(&setup, g.y, g.value(g.y, cell/g.cells))
		for range gridSeeds {
			reqs = append(reqs, d.Request(setup, setup.Values, len(reqs)))
		}
	}
	names, err := runner.Map(t.Context(), r, reqs, func(i int, run model.Run) string { return d.Record(reqs[i], run).Regime[:2] })
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for cell := range g.cells * g.cells {
		name, end := names[cell*gridSeeds], " "
		for _, other := range names[cell*gridSeeds : (cell+1)*gridSeeds] {
			if other != name {
				name = mixed
			}
		}
		if (cell+1)%g.cells == 0 {
			end = "\n"
		}
		text.WriteString(name + end)
	}
	if err := os.WriteFile(g.file, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
}

// agreement is the share of the grid's unanimous cells that the map matches, for each regime and for all ("").
func (g grid) agreement(t *testing.T, res *phasemap.Result) map[string]float64 {
	text, err := os.ReadFile(g.file)
	if err != nil {
		t.Fatal(err)
	}
	right, cells := map[string]float64{}, map[string]float64{}
	for cell, name := range strings.Fields(string(text)) {
		if name == mixed {
			continue
		}
		for _, key := range []string{"", name} {
			if cells[key]++; strings.HasPrefix(res.At(g.value(g.x, cell%g.cells), g.value(g.y, cell/g.cells)), name) {
				right[key]++
			}
		}
	}
	for key, n := range cells {
		cells[key] = right[key] / n
	}
	return cells
}

func TestAcceptanceMapMatchesBruteForce(t *testing.T) {
	for _, g := range grids {
		if *regrid {
			g.compute(t)
		}
		// 360 runs are a tenth of a 60 × 60 grid that has a single seed.
		for _, budget := range []int{360, phasemap.DefaultBudget} {
			r, setup := smallEconomy(t, 1)
			res := mapWith(t, r, setup, space.Choice{Vary: []string{g.x, g.y}, Ranges: g.ranges}, phasemap.Settings{Budget: budget})
			shares := g.agreement(t, res)
			t.Logf("%s × %s, %d runs: %.3v", g.x, g.y, res.RunCount, shares)
			if shares[""] < 0.95 || budget == phasemap.DefaultBudget && shares["EC"] < 0.7 {
				t.Errorf("%s × %s, %d runs: too little agreement", g.x, g.y, res.RunCount)
			}
		}
	}
}
