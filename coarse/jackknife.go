package coarse

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// jackknife is a statistic from all the bursts, then with each part left out.
type jackknife []float64

func (f fit) measure(statistic func(drift) float64) jackknife {
	j := make(jackknife, len(f))
	for i, d := range f {
		if j[i] = math.NaN(); d != nil {
			j[i] = statistic(d)
		}
	}
	return j
}

func (f fit) coefficient(i int) jackknife { return f.measure(func(d drift) float64 { return d[i] }) }

func (j jackknife) value() float64 { return j[0] }

// err is the standard error.
func (j jackknife) err() float64 {
	return math.Sqrt(float64(len(j)-2) * max(stat.PopVariance(j[1:], nil), 0))
}

func (j jackknife) known() bool { return !floats.HasNaN(j) }

func (j jackknife) minus(other jackknife) jackknife {
	return floats.SubTo(make(jackknife, len(j)), j, other)
}

// exceeds reports whether the statistic is further than floor from zero, by z standard errors.
func (j jackknife) exceeds(z, floor float64) bool { return math.Abs(j.value()) > z*j.err()+floor }

// excess is the size of the statistic beyond its standard error. What is clearly
// real counts double, since the change that showed it may not have gone all the way.
func (j jackknife) excess() float64 {
	if !j.known() {
		return 0
	}
	return max(math.Abs(j.value())-j.err(), 0) + max(math.Abs(j.value())-2*j.err(), 0)
}
