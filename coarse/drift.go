package coarse

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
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

// degrees are the powers of u in the terms, so that term i is uᵈ·terms(1, q)[i].
var degrees = [allTerms]int{0, 1, 0, 2, 3, 1, 4, 2, 0}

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
	sums := powerSums{byPower: make([][6]float64, 1+slices.Max(degrees[:size]))}
	for _, b := range bursts {
		q := (b.p - w.p) / w.breadth
		if math.Abs(q) > 2 || !sums.of(b, w, healing) {
			continue
		}
		g := b.group % groups
		if m.bursts++; m.groups[g] == nil {
			m.groups[g] = mat.NewDense(size, size+1+len(b.outputs), nil)
		}
		factors := terms(1, q)
		for i, instrument := range factors[:size] {
			row, from := m.groups[g].RawRowView(i), &sums.byPower[degrees[i]]
			for j, term := range factors[:size] {
				row[j] += instrument * term * from[degrees[j]]
			}
			row[size] += instrument * from[5]
			for k := range b.outputs {
				row[size+1+k] += instrument * sums.outputs[k][degrees[i]]
			}
		}
	}
	return m
}

// powerSums are one burst's weighted sums over its steps. Since q is the same in
// all of them, these few give every product of an instrument and a term.
type powerSums struct {
	byPower [][6]float64 // of the earlier u; times u⁰ to u⁴, and then the step in u
	outputs [][5]float64 // each output, times those powers of the earlier u
}

// of sums a burst afresh, and reports whether any step of it counts.
func (s *powerSums) of(b burst, w window, healing int) (counted bool) {
	clear(s.byPower)
	s.outputs = append(s.outputs[:0], make([][5]float64, len(b.outputs))...)
	perHeight := 1 / w.height
	for t := healing; t+1 < len(b.y); t++ {
		earlier, u := (b.y[t-healing]-w.y)*perHeight, (b.y[t]-w.y)*perHeight
		if math.Abs(earlier) >= 1 {
			continue
		}
		if math.Abs(u) > escaped {
			break
		}
		z, uu, step := 1-earlier*earlier, u*u, (b.y[t+1]-b.y[t])*perHeight
		for power := range s.byPower {
			sum := &s.byPower[power]
			sum[0], sum[1], sum[2] = sum[0]+z, sum[1]+z*u, sum[2]+z*uu
			sum[3], sum[4], sum[5] = sum[3]+z*(uu*u), sum[4]+z*(uu*uu), sum[5]+z*step
			for k, series := range b.outputs {
				s.outputs[k][power] += z * series[t]
			}
			z *= earlier
		}
		counted = true
	}
	return counted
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
