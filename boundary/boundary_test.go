package boundary

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/brink/brink/model"
	"github.com/brink/brink/regime"
	"github.com/brink/brink/runner"
	"github.com/brink/brink/space"
)

func TestOneStrayRunDoesNotHideABoundary(t *testing.T) {
	runs := 0
	m := model.Func{Start: func(p []float64, _ *rand.Rand) func([]float64) {
		runs++
		high := runs == 1 || math.Min(p[0], p[1]) > 1.5
		return func(out []float64) {
			if out[0] = 0; high {
				out[0] = 1
			}
		}
	}}
	m.Parameters, m.Outputs, m.Steps = []model.Parameter{{Name: "a", Value: 1}, {Name: "b", Value: 1}}, []model.Output{{Name: "x"}}, 20
	m.Rules = []model.Rule{{Name: "high", When: []model.Condition{{Output: "x", Statistic: model.Mean, In: model.Above(0.5)}}}, {Name: "low"}}
	setup := m.Setup()
	box, err := space.NewBox(m.Description, setup.Values, space.Choice{})
	if err != nil {
		t.Fatal(err)
	}
	settings := Settings{Space: box, Regimes: regime.Find(m.Description, setup, nil), Home: []string{"low"}, Nearest: []float64{0.5, 0.5}}
	res, err := Find(t.Context(), runner.New(m, runner.Options{Jobs: 1}), setup, settings)
	if err != nil || math.Abs(res.Parameters["a"]-1.5) > 0.01 {
		t.Errorf("got %+v, %v; want a boundary at a = b = 1.5", res, err)
	}
}
