package escape

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// white is white noise about a level that rises steadily. Its state is its age.
type white struct{ rise, threshold float64 }

func (m white) Describe() model.Description {
	return model.Description{
		Name: "white", Outputs: []model.Output{{Name: "x"}}, Exits: []model.Stop{{Output: "x", Level: m.threshold}},
		Steps: 400, BurnIn: 40, Restarts: true,
	}
}

func (m white) Run(_ context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.Describe(), req)
	if err != nil {
		return model.Run{}, err
	}
	age, rng := uint32(0), rand.New(rand.NewPCG(req.Seed, 1))
	if req.Start != nil {
		age = binary.LittleEndian.Uint32(req.Start)
	}
	for more := true; more; age++ {
		more = rec.Add([]float64{m.rise*float64(age) + rng.NormFloat64()})
	}
	run := rec.Run()
	run.State = binary.LittleEndian.AppendUint32(nil, age)
	return run, nil
}

func TestDriftIsNotTakenForRest(t *testing.T) {
	m := white{rise: 0.001, threshold: 5.5}
	want, waiting := 0.0, 1.0
	for age := range 6000 {
		want, waiting = want+waiting, waiting*distuv.UnitNormal.CDF(m.threshold-m.rise*float64(age))
	}
	for method, resolved := range map[Method]bool{Auto: true, ForwardFlux: false} {
		e := measure(t, m, 1, 0, Settings{Method: method})
		if e.Resolved != resolved || resolved && math.Abs(e.Mean-want) > 3*e.SE || !resolved && e.Low > want {
			t.Errorf("%s: mean %.0f (%.0f to %.0f) %s; want %.0f", method, e.Mean, e.Low, e.High, e.Why, want)
		}
	}
}

// White noise escapes in one leap, which few of forward flux's trials ever make.
func TestLeapsGiveNoFalseMeanOrBound(t *testing.T) {
	m := white{threshold: 3.9}
	want := 1 / distuv.UnitNormal.Survival(m.threshold)
	for _, seed := range []uint64{1, 15} {
		setup := m.Describe().Setup()
		setup.Seed, setup.Seeds = seed, 0
		res, err := Run(t.Context(), runner.New(m, runner.Options{Jobs: 1}), setup, Settings{})
		if err != nil {
			t.Fatal(err)
		}
		if e := res.Escapes[0]; !(e.Low > 100 && e.Low < want && want < e.High) || strings.Contains(e.Why, "repeats") && e.Runs == 0 {
			t.Errorf("seed %d: mean %.0f (%.0f to %.0f), want %.0f", seed, e.Mean, e.Low, e.High, want)
		}
	}
}
