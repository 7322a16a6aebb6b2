package space

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brink/brink/model"
)

var awkward = model.Description{Parameters: []model.Parameter{
	{Name: "rate", Value: 2, Range: model.Above(0)},
	{Name: "share", Value: 0.9, Range: model.Between(0, 1)},
	{Name: "debt", Value: -3},
	{Name: "zero", Range: model.AtLeast(0), Unit: 0.5},
	{Name: "count", Value: 3, Type: model.Integer, Range: model.AtLeast(0)},
	{Name: "on", Type: model.Switch},
	{Name: "signed", Value: 1, Search: model.Between(-1, 4), Fixed: true},
}}

func TestEveryPointIsOneThatTheModelAccepts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		choice := Choice{Vary: awkward.ParameterNames(), Within: rapid.SampledFrom([]float64{0, 0.01, 3}).Draw(t, "within")}
		sp, err := build(awkward, awkward.Setup().Values, choice, rapid.Bool().Draw(t, "box"))
		if err != nil {
			t.Fatal(err)
		}
		values := sp.Values(rapid.SliceOfN(rapid.Float64Range(-1000, 1000), 7, 7).Draw(t, "x"))
		for i, x := range sp.Coordinates(values) {
			before, after := sp.Axes[i].Around(values[i], 0.1)
			for _, v := range []float64{values[i], before, after} {
				if err := awkward.Parameters[i].Check(v); err != nil || x-x != 0 {
					t.Fatalf("coordinate %v: %v", x, err)
				}
			}
		}
	})
}

func TestBoxes(t *testing.T) {
	sp, err := NewBox(awkward, awkward.Setup().Values, Choice{Vary: awkward.ParameterNames()})
	if err != nil {
		t.Fatal(err)
	}
	want := [][2]float64{{2 / math.E, 2 * math.E}, {0.9 / math.E, 1}, {-3 * math.E, -3 / math.E}, {0, 0.5}, {1, 8}, {0, 1}, {-1, 4}}
	for i, a := range sp.Axes {
		if math.Abs(a.Min-want[i][0])+math.Abs(a.Max-want[i][1]) > 1e-12 {
			t.Errorf("%s runs from %v to %v, want %v", a.Name, a.Min, a.Max, want[i])
		}
	}
	if values := sp.Values(make([]float64, 7)); !slices.Equal(values, awkward.Setup().Values) {
		t.Errorf("the origin is %v", values)
	}
}

func TestWhichParametersVary(t *testing.T) {
	ranged := map[string]model.Range{"signed": model.Between(1, 2)}
	for want, choice := range map[string]Choice{
		"rate share debt zero count on":        {},
		"signed":                               {Ranges: ranged},
		"zero rate signed":                     {Vary: []string{"zero", "rate"}, Ranges: ranged},
		"rate share debt zero count on signed": {Ranges: ranged, Within: 1},
		`did you mean "share"`:                 {Vary: []string{"shar"}},
		"it must be a positive number":         {Within: math.NaN()},
		"must be from 0 to 1":                  {Ranges: map[string]model.Range{"share": model.Between(0, 2)}},
		"the lower first":                      {Ranges: map[string]model.Range{"rate": model.Between(2, 1)}},
		"no room to vary":                      {Ranges: map[string]model.Range{"count": model.Between(1.2, 1.8)}},
	} {
		sp, err := NewBox(awkward, awkward.Setup().Values, choice)
		if got := strings.Join(sp.Names(), " "); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
}
