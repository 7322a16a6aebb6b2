package phasemap

import (
	"cmp"
	"math"
	"slices"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
)

// Result is a phase diagram.
type Result struct {
	Plane
	Regimes    []Region   `json:"regimes"` // the largest first
	Grid       Grid       `json:"grid"`
	Boundaries []Boundary `json:"boundaries"`
	Points     []Point    `json:"points"`
	// Runs are those from the model's own start, in the order asked for.
	Runs      []regime.Observation `json:"runs"`
	Sweeps    []Sweep              `json:"sweeps"`
	Stiffness []Stiffness          `json:"stiffness,omitempty"`

	RunCount int `json:"run_count"` // with those of the sweeps and the stiff directions
	Budget   int `json:"budget"`
	Batch    int `json:"batch"` // points chosen at a time

	Sketches [][]behaviour.Sketch `json:"-"` // by run, of the first few outputs
	Setup    model.Setup          `json:"-"` // with defaults filled in
}

// Region is a regime and its share of the map's area.
type Region struct {
	regime.Regime
	Area float64 `json:"area"`
}

// Grid is the classifier's answer in each cell, by row (Y) and then column (X).
type Grid struct {
	X       []float64   `json:"x"` // the cells' centres
	Y       []float64   `json:"y"`
	Regime  [][]int     `json:"regime"`  // a place in Regimes
	Support [][]float64 `json:"support"` // that regime's share of the nearby runs' vote
}

// Boundary is where two regimes meet: the middle of each cell edge between them.
type Boundary struct {
	Between [2]string `json:"between"`
	X       []float64 `json:"x"`
	Y       []float64 `json:"y"`
}

// Point is a place where the model was run.
type Point struct {
	X    float64 `json:"x"`
	Y    float64 `json:"y"`
	Runs []int   `json:"runs"` // places in Result.Runs
	// Mixed means that its seeds fell in different regimes.
	Mixed bool `json:"mixed,omitzero"`
}

// At is the regime at a place on the map, or "" outside it.
func (res *Result) At(x, y float64) string {
	const rounding = 1e-9
	var cell [2]int
	for i, place := range []float64{x, y} {
		u := res.Axes[i].Share(place)
		if !(u >= -rounding && u <= 1+rounding) {
			return ""
		}
		cell[i] = min(int(u*float64(len(res.Grid.X))), len(res.Grid.X)-1)
	}
	return res.Regimes[res.Grid.Regime[cell[1]][cell[0]]].Name
}

// YourRegimes lists the regimes of the runs at the user's own values. It is empty
// if those lie outside the map.
func (res *Result) YourRegimes() (names []string) {
	if first := res.Points[0]; first.X == res.Axes[0].Yours && first.Y == res.Axes[1].Yours {
		for _, run := range first.Runs {
			names = append(names, res.Runs[run].Regime)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// finish names every run and cell.
func (m *mapper) finish() {
	m.regroup()
	names := m.relabel()
	for p, labels := range m.labels {
		m.Points[p].Mixed = slices.Min(labels) != slices.Max(labels)
	}
	cells, support := m.classify()
	counts := make([]int, len(names))
	for _, label := range cells {
		counts[label]++
	}
	for _, r := range m.set.Label(m.Runs, nil) {
		m.Regimes = append(m.Regimes, Region{r, float64(counts[slices.Index(names, r.Name)]) / float64(len(cells))})
	}
	slices.SortStableFunc(m.Regimes, func(a, b Region) int { return cmp.Compare(b.Area, a.Area) })
	for c, label := range cells {
		cells[c] = slices.IndexFunc(m.Regimes, func(r Region) bool { return r.Name == names[label] })
		support[c] = math.Round(100*support[c]) / 100
	}
	m.Grid.Regime, m.Grid.Support = slices.Collect(slices.Chunk(cells, m.side)), slices.Collect(slices.Chunk(support, m.side))
	for c := range m.side {
		u := (float64(c) + 0.5) / float64(m.side)
		m.Grid.X, m.Grid.Y = append(m.Grid.X, m.Axes[0].At(u)), append(m.Grid.Y, m.Axes[1].At(u))
	}
	m.addBoundaries()
	for i := range m.Sweeps {
		m.Sweeps[i].judge(m.set)
	}
}

func (res *Result) addBoundaries() {
	side := len(res.Grid.X)
	add := func(a, b int, column, row float64) {
		if a == b {
			return
		}
		between := [2]string{res.Regimes[min(a, b)].Name, res.Regimes[max(a, b)].Name}
		i := slices.IndexFunc(res.Boundaries, func(b Boundary) bool { return b.Between == between })
		if i < 0 {
			i, res.Boundaries = len(res.Boundaries), append(res.Boundaries, Boundary{Between: between})
		}
		edge := &res.Boundaries[i]
		edge.X, edge.Y = append(edge.X, res.Axes[0].At(column/float64(side))), append(edge.Y, res.Axes[1].At(row/float64(side)))
	}
	for r, row := range res.Grid.Regime {
		for c, here := range row {
			if c > 0 {
				add(here, row[c-1], float64(c), float64(r)+0.5)
			}
			if r > 0 {
				add(here, res.Grid.Regime[r-1][c], float64(c)+0.5, float64(r))
			}
		}
	}
}
