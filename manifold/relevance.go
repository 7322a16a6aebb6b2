package manifold

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/dense"
)

// MaxProcessPoints bounds one Gaussian-process fit, which takes 24n² bytes and cubic time.
const MaxProcessPoints = 4000

// Process is a Gaussian process with one length scale for each input, fitted by
// marginal likelihood: automatic relevance determination. Inputs and target are
// measured in standard deviations.
type Process struct {
	Lengths       []float64 // a long one marks an input that does not matter
	Slopes        []float64 // the root mean square slope of the fit along each input
	Signal, Noise float64   // variances
	Loss          float64   // the negative log marginal likelihood
}

// FitProcess fits a Gaussian process to targets[i] at inputs[i].
func FitProcess(inputs [][]float64, targets []float64) (Process, error) {
	return fitProcess(inputs, targets, 1e-3)
}

// fitProcess stops when three steps together raise the log likelihood by less than the tolerance.
func fitProcess(inputs [][]float64, targets []float64, tolerance float64) (Process, error) {
	if err := checkPoints(inputs, 10, MaxProcessPoints); err != nil {
		return Process{}, err
	}
	if len(targets) != len(inputs) || !(stat.StdDev(targets, nil) > 0) {
		return Process{}, errors.New("each input needs one finite target, and the targets must vary")
	}
	e, d := newEvidence(inputs, targets), len(inputs[0])
	start := append(make([]float64, d+1), math.Log(0.1))
	found, err := optimize.Minimize(
		optimize.Problem{Func: e.loss, Grad: func(gradient, logs []float64) { e.loss(logs); copy(gradient, e.gradient) }},
		start,
		&optimize.Settings{MajorIterations: 200, Converger: &optimize.FunctionConverge{Absolute: tolerance, Iterations: 3}},
		&optimize.LBFGS{Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}})
	if found == nil || math.IsInf(found.F, 0) { // a line search that stalls at the optimum is no failure
		return Process{}, fmt.Errorf("the Gaussian process could not be fitted: %w", err)
	}
	p := Process{Signal: math.Exp(found.X[d]), Noise: noiseFloor + math.Exp(found.X[d+1]), Loss: found.F}
	e.loss(found.X)
	for l, logLength := range found.X[:d] {
		p.Lengths = append(p.Lengths, math.Exp(logLength))
		p.Slopes = append(p.Slopes, e.slope(l)/p.Lengths[l])
	}
	return p, nil
}

// slope is the root mean square slope of the posterior mean along a scaled input.
func (e *evidence) slope(input int) float64 {
	a, squares := e.scaled.Row(input), 0.0
	weighted := floats.MulTo(make([]float64, len(a)), a, e.beta)
	for i := range a {
		slope := floats.Dot(e.kernel.Row(i), weighted) - a[i]*floats.Dot(e.kernel.Row(i), e.beta)
		squares += slope * slope
	}
	return math.Sqrt(squares / float64(len(a)))
}

// noiseFloor keeps the covariance invertible when the targets are exact.
const noiseFloor = 1e-6

// evidence is the marginal likelihood, as a function of the logarithms of the
// length scales, the signal and the noise.
type evidence struct {
	x, scaled, kernel, inverse, work dense.Matrix[float64]
	y                                []float64

	at, gradient, beta []float64 // of the last evaluation
	value              float64
}

func newEvidence(inputs [][]float64, targets []float64) *evidence {
	n, d := len(inputs), len(inputs[0])
	e := &evidence{
		x: dense.New[float64](d, n), scaled: dense.New[float64](d, n), y: slices.Clone(targets), gradient: make([]float64, d+2),
		kernel: dense.New[float64](n, n), inverse: dense.New[float64](n, n), work: dense.New[float64](n, n),
	}
	for l := range d {
		for i, input := range inputs {
			e.x.Row(l)[i] = input[l]
		}
		standardise(e.x.Row(l))
	}
	standardise(e.y)
	return e
}

func standardise(x []float64) {
	mean, sd := stat.PopMeanStdDev(x, nil)
	floats.AddConst(-mean, x)
	if sd > 0 {
		floats.Scale(1/sd, x)
	}
}

func (e *evidence) loss(logs []float64) float64 {
	if slices.Equal(logs, e.at) {
		return e.value
	}
	n, d := len(e.y), e.x.Rows
	e.at = slices.Clone(logs)
	noise := math.Exp(logs[d+1])
	e.fillKernel(logs[:d], logs[d])
	copy(e.inverse.Data, e.kernel.Data)
	for i := range n {
		e.inverse.Row(i)[i] += noiseFloor + noise
	}
	logDet, ok := dense.Invert(e.inverse, e.work)
	if !ok {
		e.value = math.Inf(1)
		return e.value
	}
	beta := make([]float64, n)
	for i := range beta {
		beta[i] = floats.Dot(e.inverse.Row(i), e.y)
	}
	e.beta = beta
	e.value = (floats.Dot(beta, e.y) + logDet + float64(n)*math.Log(2*math.Pi)) / 2

	// With W = (A⁻¹ − ββᵀ)∘K, the slope for length l is ½ Σ W_ij (a_il − a_jl)².
	w, rowSums, trace := e.inverse, make([]float64, n), 0.0
	for i := range n {
		row := w.Row(i)
		floats.AddScaled(row, -beta[i], beta)
		trace += row[i]
		floats.Mul(row, e.kernel.Row(i))
		rowSums[i] = floats.Sum(row)
	}
	mixed := times(e.scaled, w)
	for l := range d {
		e.gradient[l] = 0
		for i, a := range e.scaled.Row(l) {
			e.gradient[l] += a * (a*rowSums[i] - mixed.At(l, i))
		}
	}
	e.gradient[d], e.gradient[d+1] = floats.Sum(rowSums)/2, noise*trace/2
	return e.value
}

func (e *evidence) fillKernel(logLengths []float64, logSignal float64) {
	for l, logLength := range logLengths {
		floats.ScaleTo(e.scaled.Row(l), math.Exp(-logLength), e.x.Row(l))
	}
	clear(e.kernel.Data)
	dense.MulAdd(e.kernel, e.scaled.T(), e.scaled)
	half := make([]float64, len(e.y))
	for i := range half {
		half[i] = (e.kernel.At(i, i) - logSignal) / 2
	}
	for i := range half {
		row := e.kernel.Row(i)
		for j, h := range half {
			if row[j] -= half[i] + h; row[j] < -100 { // smaller numbers would end as slow subnormals
				row[j] = -100
			}
		}
	}
	var part dense.Column
	for rest := e.kernel.Data; len(rest) > 0; rest = rest[copy(rest, part[:]):] {
		copy(part[:], rest)
		part.Exp(&part)
	}
}

// RelevanceSettings configure [Relevance]. The zero value gives the defaults.
type RelevanceSettings struct {
	Repeats int // fits, each on its own subsample; zero means 8
	Points  int // in each subsample; zero means 300
	Seed    uint64
}

// Relevance gives, for each input, the share of fits in which it mattered to the
// target. Each fit also gets a decoy input of pure noise, and an input matters if
// the fit is twice as steep along it as along the decoy, and steeper than five
// standard errors of a slope.
//
// Inputs that are functions of one another share their frequency: a fit keeps some
// sufficient set, not the physical one.
func Relevance(inputs [][]float64, targets []float64, s RelevanceSettings) ([]float64, error) {
	if err := checkPoints(inputs, 10, math.MaxInt); err != nil {
		return nil, err
	}
	if len(targets) != len(inputs) {
		return nil, fmt.Errorf("there are %d targets for %d inputs", len(targets), len(inputs))
	}
	repeats, size, d := cmp.Or(s.Repeats, 8), min(len(inputs), cmp.Or(s.Points, 300)), len(inputs[0])
	rng, frequency := rand.New(rand.NewPCG(s.Seed, 3)), make([]float64, d)
	for range repeats {
		var x [][]float64
		var y []float64
		for _, i := range rng.Perm(len(inputs))[:size] {
			x, y = append(x, append(slices.Clone(inputs[i]), rng.NormFloat64())), append(y, targets[i])
		}
		p, err := fitProcess(x, y, 0.1) // far below what tells one input from another
		if err != nil {
			return nil, err
		}
		least := max(2*p.Slopes[d], 5*math.Sqrt(p.Noise/float64(size)))
		for l, slope := range p.Slopes[:d] {
			if slope > least {
				frequency[l]++
			}
		}
	}
	floats.Scale(1/float64(repeats), frequency)
	return frequency, nil
}
