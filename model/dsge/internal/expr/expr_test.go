package expr

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
)

func TestSlopesMatchDifferences(t *testing.T) {
	for op := Add; op <= lastBinary+Op(len(unaries)); op++ {
		checked := false
		for _, at := range [][]float64{{0.3, 0.8}, {1.7, 0.6}, {-1.2, 3}} {
			g := NewGraph()
			root := g.Apply(op, g.Input(0), g.Input(1))
			value := func(x []float64) float64 { return g.Evaluate(nil, x)[root] }
			want := fd.Gradient(nil, value, at, &fd.Settings{Formula: fd.Central})
			j, err := g.ByInputs([]Node{root}, 2)
			if err != nil {
				t.Fatal(err)
			}
			j.Each(g.Evaluate(nil, at), func(_, column int, slope float64) {
				if math.IsNaN(want[column]) {
					return
				}
				if checked = true; !(math.Abs(slope-want[column]) < 1e-7*(1+math.Abs(slope))) {
					t.Errorf("operation %d at %v has slope %v in argument %d, want %v", op, at, slope, column, want[column])
				}
			})
		}
		if !checked {
			t.Errorf("operation %d was not checked", op)
		}
	}
}
