package coarse

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// window is a patch of the plane of the slow coordinate y and the parameter p,
// with local coordinates u = (y − Y)/height and q = (p − P)/breadth.
type window struct {
	y, height  float64
	p, breadth float64
}

// escaped is the |u| at which a burst has left the window for good.
const escaped = 1.75

// The drift of u per step is a polynomial in u and q. Each size is a model that
// takes the first terms of the list in [terms].
const (
	levelTerms = 4
	foldTerms  = 6
	allTerms   = 9
)

func terms(u, q float64) [allTerms]float64 {
	uu := u * u
	return [allTerms]float64{1, u, q, uu, uu * u, u * q, uu * uu, uu * q, q * q}
}

// drift holds the coefficients of the terms.
type drift []float64

func (d drift) at(u, q float64) float64 {
	t := terms(u, q)
	return floats.Dot(d, t[:len(d)])
}

// balance returns the q at which the drift vanishes at u, or NaN.
func (d drift) balance(u float64) float64 {
	if d == nil {
		return math.NaN()
	}
	c, above, below := d.at(u, 0), d.at(u, 1), d.at(u, -1)
	b, a := (above-below)/2, (above+below)/2-c
	return -2 * c / (b + math.Copysign(math.Sqrt(b*b-4*a*c), b)) // the root nearer 0
}

// fold returns the turning point of balance, a maximum if heading is positive,
// that is reached by climbing from the centre. Both are NaN if it is not in the window.
func (d drift) fold(heading float64) (u, q float64) {
	const h = 1e-3
	for range 50 {
		q = d.balance(u)
		above, below := d.balance(u+h), d.balance(u-h)
		slope, bend := heading*(above-below)/(2*h), heading*(above+below-2*q)/(h*h)
		step := math.Copysign(0.2, slope)
		if bend < 0 {
			step = clamp(-slope/bend, -0.2, 0.2)
		}
		if math.Abs(step) < 1e-7 {
			return u, q
		}
		if u += step; !(math.Abs(u) < 1) {
			break
		}
	}
	return math.NaN(), math.NaN()
}

// moments are the sums that estimate the drift, kept apart for groups of bursts
// so that each group can be left out in turn.
//
// They say that the error of each step is uncorrelated with where the burst was
// one healing time earlier. That is the implicit equation-free condition, applied
// at every step: unlike least squares, it is blind both to errors of the start and
// to fast noise in the coordinate, and unlike a plain ensemble mean it allows for
// the spread of the bursts.
type moments struct {
	size   int          // terms
	groups []*mat.Dense // rows by instrument; columns by term, then the step, then each output
	bursts int          // that contributed
}

func (w window) moments(bursts []burst, healing, size, groups int) moments {
	m := moments{size: size, groups: make([]*mat.Dense, groups)}
	for _, b := range bursts {
		q := (b.p - w.p) / w.breadth
		if math.Abs(q) > 2 || len(b.y) <= healing+1 {
			continue
		}
		row := make([]float64, size+1+len(b.outputs))
		g := b.group % groups
		counted := false
		for t := healing; t+1 < len(b.y); t++ {
			earlier, u := (b.y[t-healing]-w.y)/w.height, (b.y[t]-w.y)/w.height
			if math.Abs(earlier) >= 1 {
				continue
			}
			if math.Abs(u) > escaped {
				break
			}
			if m.groups[g] == nil {
				m.groups[g] = mat.NewDense(size, len(row), nil)
			}
			now, instruments := terms(u, q), terms(earlier, q)
			copy(row, now[:size])
			row[size] = (b.y[t+1] - b.y[t]) / w.height
			for k, series := range b.outputs {
				row[size+1+k] = series[t]
			}
			for i, z := range instruments[:size] {
				floats.AddScaled(m.groups[g].RawRowView(i), z*(1-earlier*earlier), row)
			}
			counted = true
		}
		if counted {
			m.bursts++
		}
	}
	return m
}

// total adds up the groups. It is nil if they are empty.
func (m moments) total() (total *mat.Dense) {
	for _, sums := range m.groups {
		switch {
		case sums == nil:
		case total == nil:
			total = mat.DenseCopyOf(sums)
		default:
			total.Add(total, sums)
		}
	}
	return total
}

// regress solves the sums for the first size coefficients of one column. It is
// nil if they are not determined.
func regress(sums *mat.Dense, size, column int) drift {
	var x mat.VecDense
	if x.SolveVec(sums.Slice(0, size, 0, size), sums.Slice(0, size, column, column+1).(*mat.Dense).ColView(0)) != nil {
		return nil
	}
	return x.RawVector().Data
}

// fit is the drift from all the bursts, then with each part left out in turn.
type fit []drift

// fit estimates the first size terms. Group g belongs to part g mod parts.
func (m moments) fit(size, parts int) fit {
	total := m.total()
	if total == nil {
		return make(fit, 1+parts)
	}
	f := fit{regress(total, size, m.size)}
	var rest mat.Dense
	for part := range parts {
		rest.CloneFrom(total)
		for g := part; g < len(m.groups); g += parts {
			if m.groups[g] != nil {
				rest.Sub(&rest, m.groups[g])
			}
		}
		f = append(f, regress(&rest, size, m.size))
	}
	return f
}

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
