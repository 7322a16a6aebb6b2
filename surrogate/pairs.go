package surrogate

import (
	"cmp"
	"slices"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/regress"
	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// samples are data laid end to end, for work on columns.
type samples struct {
	Data
	stretches []stretch // in order of group
	y         series    // the first output
	p         series    // the parameter, mapped onto −1 to 1
	parameter model.Range
	step      float64
}

// stretch is a path, with the place of its first sample in a series.
type stretch struct {
	*Path
	from int
}

func (s stretch) of(all series) []float64 { return all[s.from:][:len(s.Time)] }

func newSamples(d Data) *samples {
	s := &samples{Data: d, y: d.output(0), p: d.join(func(p Path) []float64 { return p.Parameter }), step: d.Step()}
	s.parameter = s.p.span(0)
	s.p.toUnit(s.parameter)
	from := 0
	for i := range d.Paths {
		s.stretches = append(s.stretches, stretch{&d.Paths[i], from})
		from += len(d.Paths[i].Time)
	}
	slices.SortStableFunc(s.stretches, func(a, b stretch) int { return cmp.Compare(a.Group, b.Group) })
	return s
}

// longestPair is the time, in usual lags, beyond which two samples have a gap between them.
const longestPair = 3

// inUnit allows for the rounding of a value at the very edge of a range.
func inUnit(x float64) bool { return x*x <= 1+1e-12 }

// usableSteps is 1 at each sample that has the first output within a range, and x finite
// both there and at the next sample.
func (s *samples) usableSteps(x series, within model.Range) series {
	usable := newSeries(len(x))
	for _, path := range s.stretches {
		for t, at := 0, path.from; t+1 < len(path.Time); t, at = t+1, at+1 {
			if within.Contains(s.y[at]) && stats.Finite(x[at]+x[at+1]+s.p[at]) && path.Time[t+1]-path.Time[t] <= longestPair*s.step {
				usable[at] = 1
			}
		}
	}
	return usable
}

// sumRows gathers least squares over the usable samples. The function appends the
// columns of the inputs and then of the targets, from a place in the series on.
func sumRows(inputs, targets int, usable series, columns func(row []*dense.Column, at int) []*dense.Column) *regress.Sums {
	sums, finite := regress.New(inputs, targets), dense.Columns(inputs+targets)
	var row []*dense.Column
	for at := 0; at < len(usable); at += dense.Height {
		row = columns(row[:0], at)
		for k, c := range row {
			finite[k].Where(c, usable.column(at))
		}
		sums.AddColumns(finite, usable.column(at))
	}
	return sums
}

// pairs are the changes of a coordinate over about one lag.
type pairs []*batch

// batch holds n pairs of one group. The rows after them are harmless.
type batch struct {
	z, p     dense.Column       // at the start, mapped onto −1 to 1
	dz, h    dense.Column       // the change, in the same units, and the time that it took
	follows  [dense.Height]bool // it starts where the pair before it ended
	n, group int
}

func (all pairs) count() (n int) {
	for _, b := range all {
		n += b.n
	}
	return n
}

// successive counts the pairs that follow another.
func (all pairs) successive() (n int) {
	for _, b := range all {
		for _, follows := range b.follows[:b.n] {
			if follows {
				n++
			}
		}
	}
	return n
}

// pairs lists the changes of a candidate over lag samples. With overlap, one starts at
// nearly every sample. Pairs are chosen by where they start, never by where they end.
func (s *samples) pairs(c Candidate, lag int, overlap bool) (all pairs) {
	longest, stride := longestPair*float64(lag)*s.step, lag
	if overlap {
		stride = (lag + 3) / 4 // closer pairs add next to nothing
	}
	b := &batch{group: -1}
	for _, path := range s.stretches {
		z, p, time := path.of(c.z), path.of(s.p), path.Time
		last, ended := len(time)-1, -1
		for t := 0; t < last && (path.Stopped || t+lag <= last); t += stride {
			end := min(t+lag, last)
			h := time[end] - time[t]
			if !inUnit(z[t]) || !stats.Finite(z[end]+p[t]) || h > longest {
				continue
			}
			if b.n == dense.Height || b.group != path.Group {
				b = &batch{h: *dense.Ones, group: path.Group}
				all = append(all, b)
			}
			b.z[b.n], b.p[b.n], b.dz[b.n], b.h[b.n], b.follows[b.n] = z[t], p[t], z[end]-z[t], h, ended == t
			b.n, ended = b.n+1, end
		}
	}
	return all
}
