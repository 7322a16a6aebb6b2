package explore

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/behaviour"
	"github.com/brink/brink/regime"
)

// traits places each run that has statistics in a space where one unit is about
// the whole range of a feature over the runs. It returns those runs' places among
// the observations, and one column per trait. It never reads a run's regime.
func traits(observations []regime.Observation) (places []int, columns [][]float64) {
	for i, o := range observations {
		if o.Profiles != nil {
			places = append(places, i)
		}
	}
	if places == nil {
		return nil, nil
	}
	for k := range observations[places[0]].Profiles {
		read := func(feature func(behaviour.Profile) float64) []float64 {
			column := make([]float64, len(places))
			for j, i := range places {
				column[j] = feature(observations[i].Profiles[k])
			}
			return column
		}
		exploded, explodes := make([]bool, len(places)), regime.Exploded(observations, k)
		for j, i := range places {
			exploded[j] = explodes(&observations[i])
		}
		levels := tame(read(func(p behaviour.Profile) float64 { return p.Mean }), exploded)
		swings := tame(read(func(p behaviour.Profile) float64 { return p.SD }), exploded)
		// A level that moves less than runs swing by themselves is mostly noise,
		// and must not be blown up to a full unit.
		width := max(floats.Max(levels)-floats.Min(levels), 3*floats.Max(swings))
		if width == 0 {
			continue
		}
		logSwings := tame(read(func(p behaviour.Profile) float64 { return math.Log(p.SD + 1e-4*width) }), exploded)
		columns = append(columns,
			scaled(levels, 1/width),
			scaled(swings, 3/width),
			scaled(logSwings, 0.5/max(floats.Max(logSwings)-floats.Min(logSwings), math.Ln10)),
			scaled(read(func(p behaviour.Profile) float64 { return p.Rhythm }), 0.3),
			scaled(read(func(p behaviour.Profile) float64 { return p.Bimodality }), 0.3),
		)
	}
	return places, slices.DeleteFunc(columns, func(c []float64) bool { return floats.Min(c) == floats.Max(c) })
}

func scaled(column []float64, factor float64) []float64 {
	floats.Scale(factor, column)
	return column
}

// tame pulls in the runs that have exploded, which would leave all the others in one
// spot, to twice the reach of the rest.
func tame(column []float64, exploded []bool) []float64 {
	least, most := math.Inf(1), math.Inf(-1)
	for i, v := range column {
		if !exploded[i] {
			least, most = min(least, v), max(most, v)
		}
	}
	if least < most {
		for i, v := range column {
			column[i] = min(max(v, 2*least-most), 2*most-least)
		}
	}
	return column
}
