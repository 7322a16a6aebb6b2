package escape

import (
	"math"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/stats"
)

// pool combines the repeats. Rates are ratios of sums, and errors follow from each
// repeat's influence on them.
func (s *study) pool(sides []*side, repeats [][]tally) Escape {
	n := float64(len(repeats))
	e := Escape{Method: ForwardFlux, Runs: len(repeats), Resolved: true, CutOffTime: float64(s.trialSteps()), Quantiles: map[string]float64{}}
	rates, shifts, stages := map[string]float64{}, map[string][]float64{}, map[string][]Stage{}
	rate, shift := 0.0, make([]float64, len(repeats))
	leastVariance := 0.0 // of one repeat's rate
	for j, sd := range sides {
		name := sd.name
		reached, duration, last := make([]float64, len(sd.levels)), 0.0, len(sd.levels)-1
		for _, r := range repeats {
			floats.Add(reached, r[j].reached)
			duration += r[j].duration
			if r[j].path != nil {
				e.Paths = append(e.Paths, Path{Output: sd.threshold.Output, Exit: name, Values: r[j].path})
			}
		}
		rates[name], stages[name] = reached[last]/duration, sd.stages(reached, duration)
		for _, r := range repeats {
			shifts[name] = append(shifts[name], (r[j].reached[last]-rates[name]*r[j].duration)*n/duration)
		}
		for k, trials := range sd.trials() {
			if reached[last] > 0 {
				leastVariance += rates[name] * rates[name] * (reached[k]/reached[k+1] - 1) / float64(trials)
			}
		}
		rate += rates[name]
		floats.Add(shift, shifts[name])
	}

	// A repeat's start either escapes before it settles, or goes on to wait 1/rate.
	settled, delay := make([]float64, len(repeats)), make([]float64, len(repeats))
	for i, r := range repeats {
		if delay[i] = float64(r[0].steps); r[0].exit == "" {
			settled[i] = 1
		}
	}
	staying, influence := stat.Mean(settled, nil), make([]float64, len(repeats))
	for i := range influence {
		influence[i] = delay[i] + (settled[i]-staying*shift[i]/rate)/rate
	}
	e.Mean = stat.Mean(delay, nil) + staying/rate
	// Skewed repeats often scatter too little by chance, so the trials' binomial variance is a floor.
	e.SE = max(stat.StdDev(influence, nil), staying*math.Sqrt(leastVariance)/(rate*rate)) / math.Sqrt(n)
	// The quantile is that for 96%, since stopping at the first precise estimate favours too small an error.
	factor := math.Exp(stats.Student(n-1, 0.04) * e.SE / e.Mean)
	e.Low, e.High = e.Mean/factor, e.Mean*factor
	for _, percent := range Percentages {
		e.Quantiles[strconv.Itoa(percent)] = stat.Mean(delay, nil) + max(math.Log(staying/(1-float64(percent)/100)), 0)/rate
	}

	for _, name := range s.names {
		share := rates[name] / rate
		for i, r := range repeats {
			if influence[i] = settled[i] * share; r[0].exit == name {
				influence[i] = 1
			}
			if shifts[name] != nil {
				influence[i] += staying * (shifts[name][i] - share*shift[i]) / rate
			}
		}
		e.Exits = append(e.Exits, shareFrom(name, influence, stages[name]))
	}
	return e
}

func (s *side) stages(reached []float64, duration float64) []Stage {
	stages := []Stage{{Level: s.height(s.basin), Chance: math.NaN(), Rate: math.NaN()}}
	for k, level := range s.levels {
		stage := Stage{Level: s.height(level), Chance: math.NaN(), Rate: reached[k] / duration}
		if k > 0 {
			stage.Chance = reached[k] / reached[k-1]
		}
		stages = append(stages, stage)
	}
	return stages
}

// shareFrom is the mean of samples, with an interval on the logit scale. Where
// sides were dropped as negligible, the interval leaves room for them.
func shareFrom(name string, samples []float64, stages []Stage) Exit {
	const room = ladderMargin * negligible
	share, sd := stat.MeanStdDev(samples, nil)
	switch {
	case share < 1e-9:
		return Exit{name, 0, 0, room, stages}
	case share > 1-1e-9:
		return Exit{name, 1, 1 - room, 1, stages}
	}
	n := float64(len(samples))
	factor := math.Exp(stats.Student(n-1, 0.05) * sd / math.Sqrt(n) / (share * (1 - share)))
	against := (1 - share) / share
	return Exit{name, share, 1 / (1 + against*factor), 1 / (1 + against/factor), stages}
}
