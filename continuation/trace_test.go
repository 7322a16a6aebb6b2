package continuation

import (
	"context"
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func scalar(f func(u, p float64) float64) Problem {
	return Problem{F: func(dst, u []float64, p float64) { dst[0] = f(u[0], p) }}
}

// bratu is u″ + p·exp(u) = 0 on (0, 1) with zero ends, at n inner points.
func bratu(n int) Problem {
	return Problem{
		F: func(dst, u []float64, p float64) {
			for i := range u {
				sum := -2 * u[i]
				if i > 0 {
					sum += u[i-1]
				}
				if i < n-1 {
					sum += u[i+1]
				}
				dst[i] = sum*float64((n+1)*(n+1)) + p*math.Exp(u[i])
			}
		},
		Inside: func(u []float64, _ float64) bool { return u[n/2] < 3 },
	}
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func trace(t failer, prob Problem, start []float64, p, lo, hi float64) Branch {
	t.Helper()
	u, err := Settle(prob, start, p)
	if err != nil {
		t.Fatalf("%v", err)
	}
	b, err := Trace(context.Background(), prob, u, p, Settings{Min: lo, Max: hi})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return b
}

func expect(t failer, b Branch, kind Kind, tol float64, want ...float64) {
	t.Helper()
	got := b.Bifurcations(kind)
	if len(got) != len(want) {
		t.Fatalf("%d points of kind %s, want %v: %v; ends %v", len(got), kind, want, got, b.Ends)
	}
	for i, p := range got {
		if !(math.Abs(p.Parameter-want[i]) <= tol) {
			t.Fatalf("%s at %.12g, want %.12g", kind, p.Parameter, want[i])
		}
	}
}

func TestBratuConvergesToItsKnownFold(t *testing.T) {
	const exact = 3.513830719125
	var folds []float64
	for _, n := range []int{15, 31} {
		b := trace(t, bratu(n), make([]float64, n), 0, 0, 4)
		expect(t, b, Fold, 0.01, exact)
		if !b.Points[0].Stable() || last(b.Points).growing() != 1 || b.Ends != [2]End{EndOfRange, EndOfValidity} {
			t.Errorf("wrong stability or ends: %v", b.Ends)
		}
		folds = append(folds, b.Bifurcations(Fold)[0].Parameter)
	}
	if extrapolated := (4*folds[1] - folds[0]) / 3; math.Abs(extrapolated-exact) > 1e-5 {
		t.Errorf("extrapolated fold %v, want %v", extrapolated, exact)
	}
}

func TestCuspInAnyUnits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		power := func(name string, lo, hi float64) float64 {
			return math.Pow(10, rapid.Float64Range(lo, hi).Draw(t, name))
		}
		a, uUnit, pUnit, rate := power("a", -3, 0), power("u", -4, 4), power("p", -4, 4), power("rate", -3, 3)
		prob := scalar(func(u, p float64) float64 { u /= uUnit; return rate * uUnit * (p/pUnit + a*u - u*u*u) })
		lo, hi := -pUnit*power("lo", 0, 1), pUnit*power("hi", 0, 1)
		b := trace(t, prob, []float64{-uUnit}, lo, lo, hi)
		fold := pUnit * 2 * math.Pow(a/3, 1.5)
		expect(t, b, Fold, 1e-9*pUnit, fold, -fold)
		for _, p := range b.Points {
			if u := p.State[0] / uUnit; p.Kind == "" && p.Stable() != (3*u*u > a) {
				t.Fatalf("wrong stability at %v", p)
			}
		}
		if b.Points[0].Parameter != lo || last(b.Points).Parameter != hi {
			t.Fatalf("the branch does not span the range: %v", b.Ends)
		}
	})
}

func TestHopfNormalForm(t *testing.T) {
	prob := Problem{F: func(dst, u []float64, p float64) {
		growth := p - 0.3 - u[0]*u[0] - u[1]*u[1]
		dst[0], dst[1] = growth*u[0]-2*u[1], 2*u[0]+growth*u[1]
	}}
	b := trace(t, prob, []float64{0.1, 0.1}, -1, -1, 1)
	expect(t, b, Hopf, 1e-8, 0.3)
	expect(t, b, Fold, 0)
	if omega := imag(b.Bifurcations(Hopf)[0].Exponents[0]); math.Abs(omega-2) > 1e-8 {
		t.Errorf("frequency %v, want 2", omega)
	}
}

func TestMaps(t *testing.T) {
	quadratic := scalar(func(u, p float64) float64 { return p + u*u })
	quadratic.Map = true
	b := trace(t, quadratic, []float64{0.1}, 0, -1, 1)
	expect(t, b, Fold, 1e-10, 0.25)
	expect(t, b, Flip, 1e-8, -0.75)

	delayed := Problem{Map: true, F: func(dst, u []float64, p float64) { dst[0], dst[1] = p*u[0]*(1-u[1]), u[0] }}
	expect(t, trace(t, delayed, []float64{0.3, 0.3}, 1.5, 1.2, 2.5), Hopf, 1e-8, 2)
}

func TestBranchPointsAreNotFolds(t *testing.T) {
	crossing := trace(t, scalar(func(u, p float64) float64 { return u * (p - u) }), []float64{1}, 1, -0.7, 1)
	expect(t, crossing, BranchPoint, 1e-5, 0)
	pitchfork := trace(t, scalar(func(u, p float64) float64 { return u * (p - u*u) }), []float64{1}, 1, -1, 1)
	expect(t, pitchfork, BranchPoint, 1e-5, 0)
	expect(t, pitchfork, Fold, 0)
}

func TestConservedQuantities(t *testing.T) {
	// Two pools exchange what the cusp moves; a third pair only shares its total.
	prob := Problem{Conserved: [][]float64{{1, 1, 1, 1}, {0, 0, 2, 2}}, F: func(dst, u []float64, p float64) {
		x := u[0] - u[1]
		flow := p + x - x*x*x
		dst[0], dst[1], dst[2], dst[3] = flow, -flow, u[3]-u[2], u[2]-u[3]
	}}
	b := trace(t, prob, []float64{1, 2, 4, 0}, -1, -1, 1)
	expect(t, b, Fold, 1e-10, 2/math.Sqrt(27), -2/math.Sqrt(27))
	for _, p := range b.Points {
		if u := p.State; math.Abs(u[0]+u[1]-3) > 1e-12 || math.Abs(u[2]-2) > 1e-9 || len(p.Exponents) != 2 {
			t.Fatalf("not conserved at %v", p)
		}
	}
	if !b.Points[0].Stable() {
		t.Error("a neutral direction counted as unstable")
	}
}

func TestEnds(t *testing.T) {
	loop := trace(t, scalar(func(u, p float64) float64 { return 1 - u*u - p*p }), []float64{1}, 0, -2, 2)
	expect(t, loop, Fold, 1e-10, 1, -1)
	pole := trace(t, scalar(func(u, p float64) float64 { return 1 + p*u }), []float64{1}, -1, -1, 1)
	root := trace(t, scalar(func(u, p float64) float64 { return math.Sqrt(p) + 1 - u }), []float64{1}, 1, 0, 1)
	if loop.Ends[1] != Closed || pole.Ends[1] != Unbounded || root.Points[0].Parameter > 1e-4 {
		t.Errorf("ends: loop %v, pole %v, square root at %v", loop.Ends, pole.Ends, root.Points[0])
	}
	expect(t, pole, Fold, 0)
	expect(t, trace(t, scalar(func(u, p float64) float64 { return p + u*u }), []float64{-1}, -1, -1, -1e-5), Fold, 0)
}

func TestBadProblems(t *testing.T) {
	none := scalar(func(u, _ float64) float64 { return 1 + u*u })
	if _, err := Settle(none, []float64{0}, 0); !errors.Is(err, ErrNoSteadyState) {
		t.Errorf("got %v for a flow without steady states", err)
	}
	good, start, set := bratu(3), make([]float64, 3), Settings{Max: 1}
	for name, prob := range map[string]Problem{
		"no equations":   {},
		"not a number":   {F: func(dst, _ []float64, _ float64) { dst[0] = math.NaN() }},
		"short scale":    {F: good.F, Scale: []float64{1}},
		"short law":      {F: good.F, Conserved: [][]float64{{1}}},
		"dependent laws": {F: good.F, Conserved: [][]float64{{1, 1, 0}, {2, 2, 0}}},
	} {
		if _, err := Trace(t.Context(), prob, start, 0, set); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	if _, err := Trace(t.Context(), good, start, 2, set); err == nil {
		t.Error("a start outside the range: no error")
	}
}

func BenchmarkBratu(b *testing.B) {
	for b.Loop() {
		trace(b, bratu(31), make([]float64, 31), 0, 0, 4)
	}
}
