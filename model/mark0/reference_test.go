package mark0

import (
	"encoding/csv"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
)

// request asks for every output at the defaults, changed by "name=value ...".
func request(tb testing.TB, set string, steps int) model.Request {
	tb.Helper()
	d := describe()
	s := d.Setup()
	for _, pair := range strings.Fields(set) {
		name, text, _ := strings.Cut(pair, "=")
		if err := d.Set(&s, name, number(tb, text)); err != nil {
			tb.Fatal(err)
		}
	}
	return model.Request{Values: s.Values, Seed: 1, Steps: steps, Outputs: d.OutputNames()}
}

func number(tb testing.TB, text string) float64 {
	tb.Helper()
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		tb.Fatal(err)
	}
	return x
}

func simulate(tb testing.TB, req model.Request) model.Run {
	tb.Helper()
	run, err := New().Run(tb.Context(), req)
	if err != nil {
		tb.Fatal(err)
	}
	return run
}

// referenceCases reads the statistics of the authors' program (commit 2d84312):
// 5,000 firms, 6,000 steps less a burn-in of 2,000, 8 seeds.
func referenceCases(t *testing.T) (cases []map[string]string) {
	file, err := os.Open("testdata/statistics.csv")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		c := map[string]string{}
		for i, name := range rows[0] {
			c[name] = row[i]
		}
		cases = append(cases, c)
	}
	return cases
}

func TestAgreesWithTheAuthorsProgram(t *testing.T) {
	for _, c := range referenceCases(t) {
		t.Run(c["case"], func(t *testing.T) {
			if lanes.Bits() == 0 && c["case"] != "EC" {
				t.Skip("too slow in one lane")
			}
			checkReference(t, c, 4)
		})
	}
}

// checkReference averages over the first seeds that do not collapse, as the table does.
func checkReference(t *testing.T, c map[string]string, seeds int) {
	const steps, burnIn = 6000, 2000
	req := request(t, c["set"], steps)
	req.Outputs = []string{"unemployment", "bankrupt", "inflation", "propensity", "loan_rate"}
	got := map[string]float64{}
	for done := 0; done < seeds; req.Seed++ {
		run := simulate(t, req)
		if run.Outcome != model.OK {
			if !strings.HasPrefix(c["case"], "FU") || req.Seed > uint64(2*seeds) {
				t.Fatalf("seed %d: %s", req.Seed, run.Detail)
			}
			continue
		}
		done++
		for k, name := range req.Outputs {
			got[name] += stat.Mean(run.Series[k][burnIn:], nil) / float64(seeds)
		}
		got["unemployment_sd"] += stat.StdDev(run.Series[0][burnIn:], nil) / float64(seeds)
	}
	for _, name := range append(slices.Clone(req.Outputs), "unemployment_sd") {
		if name == "loan_rate" && strings.HasPrefix(c["case"], "FU") {
			continue // heavy-tailed
		}
		want, spread := number(t, c[name+"_mean"]), number(t, c[name+"_spread"])
		tolerance := 3*spread + 0.005*math.Abs(want) + 0.0001
		if name == "unemployment_sd" {
			tolerance = 3*spread + 0.1*want
		}
		used := math.Abs(got[name]-want) / tolerance
		t.Logf("%-15s %10.5g, reference %10.5g: %.2f of the tolerance", name, got[name], want, used)
		if !(used <= 1) {
			t.Errorf("%s is out of tolerance", name)
		}
	}
}
