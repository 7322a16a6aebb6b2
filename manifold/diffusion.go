// Package manifold finds the few coordinates that describe many-dimensional
// samples, by diffusion maps and by principal components, and tells which inputs
// a quantity depends on.
package manifold

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/stats"
)

// MaxPoints bounds a diffusion map, whose kernel takes up to n² bytes. One that
// would not fit in memory is refused too.
const MaxPoints = 50_000

// maxCoordinates leaves room among the vectors that the eigensolver keeps.
const maxCoordinates = krylovKept - 9

// Settings configure [Diffuse]. The zero value chooses everything.
type Settings struct {
	// Bandwidth is ε in the kernel exp(−d²/ε). Zero picks the smallest one that
	// gives points enough neighbours and leaves none cut off.
	Bandwidth float64
	// Coordinates is how many to compute; zero means 6.
	Coordinates int
}

// Map is a diffusion map (Coifman and Lafon, 2006), normalised so that the
// density of the samples has no effect on it.
type Map struct {
	Points    [][]float64 `json:"points"`
	Bandwidth float64     `json:"bandwidth"`
	Density   []float64   `json:"density"` // the kernel's sum at each point
	// Eigenvalues fall from the first coordinate on. The constant one is left out.
	Eigenvalues []float64 `json:"eigenvalues"`
	// Coordinates[k][i] is ψ_k at point i. Each has mean square 1, and is signed so
	// that it rises with the component of the points that it follows most closely.
	Coordinates [][]float64 `json:"coordinates"`
}

// Diffuse computes the diffusion map of points. Give it histograms or sorted
// states, not raw agent vectors, whose order means nothing.
func Diffuse(points [][]float64, s Settings) (*Map, error) {
	count := cmp.Or(s.Coordinates, 6)
	if err := checkPoints(points, count+2, MaxPoints); err != nil {
		return nil, err
	}
	if count < 1 || count > maxCoordinates || !(s.Bandwidth >= 0) {
		return nil, fmt.Errorf("a diffusion map takes 1 to %d coordinates and a bandwidth that is not negative", maxCoordinates)
	}
	bandwidth := s.Bandwidth
	if bandwidth == 0 {
		bandwidth = SquaredDistance(points, min(0.1, max(0.005, 25/float64(len(points)))))
	}
	if bandwidth == 0 {
		return nil, errors.New("the points are all the same")
	}
	for {
		m, err := diffuse(points, bandwidth, count)
		if s.Bandwidth > 0 || err == nil && m.connected() || err != nil && !errors.Is(err, errNoConvergence) || bandwidth > 100*SquaredDistance(points, 1) {
			return m, err
		}
		bandwidth *= 2
	}
}

func diffuse(points [][]float64, bandwidth float64, count int) (*Map, error) {
	k, err := newKernel(points, bandwidth)
	if err != nil {
		return nil, err
	}
	n := len(points)
	density := k.timesVector(slices.Repeat([]float64{1}, n))
	scale := make([]float64, n)
	for i, q := range density {
		scale[i] = 1 / q
	}
	rootDegree := k.timesVector(scale)
	for i := range scale {
		rootDegree[i] = math.Sqrt(rootDegree[i] * scale[i])
		scale[i] /= rootDegree[i]
	}
	values, vectors, err := leading(rootDegree, count+1, func(y, x dense.Matrix[float64]) { k.apply(y, x, scale) })
	if err != nil {
		return nil, err
	}
	m := &Map{Points: points, Bandwidth: bandwidth, Density: k.inOwnOrder(density), Eigenvalues: values[1:]}
	for _, phi := range vectors[1:] {
		floats.Div(phi, rootDegree)
		psi := k.inOwnOrder(phi)
		floats.Scale(orientation(points, psi)*math.Sqrt(float64(n))/floats.Norm(psi, 2), psi)
		m.Coordinates = append(m.Coordinates, psi)
	}
	return m, nil
}

// connected is false when the walk cannot reach some points, or when one stray
// point holds much of a leading coordinate.
func (m *Map) connected() bool {
	for _, psi := range m.Coordinates[:min(2, len(m.Coordinates))] {
		if peak := floats.Norm(psi, math.Inf(1)); peak*peak > max(10, 0.03*float64(len(psi))) {
			return false
		}
	}
	return m.Eigenvalues[0] < 1-1e-5
}

// orientation is the sign of psi's largest covariance with a component of the points.
func orientation(points [][]float64, psi []float64) float64 {
	covariance, mean := make([]float64, len(points[0])), floats.Sum(psi)/float64(len(psi))
	for i, p := range points {
		floats.AddScaled(covariance, psi[i]-mean, p)
	}
	return math.Copysign(1, floats.Max(covariance)+floats.Min(covariance))
}

// SquaredDistance is the given quantile of the squared distance between distinct
// points, from a fixed sample of pairs. It is zero if all points are the same.
func SquaredDistance(points [][]float64, quantile float64) float64 {
	rng := rand.New(rand.NewPCG(1, 1))
	var squares []float64
	for range min(20_000, 4*len(points)*len(points)) {
		if d := stats.SquaredDistance(points[rng.IntN(len(points))], points[rng.IntN(len(points))]); d > 0 {
			squares = append(squares, d)
		}
	}
	if len(squares) == 0 {
		return 0
	}
	slices.Sort(squares)
	return squares[int(quantile*float64(len(squares)-1))]
}

func checkPoints(points [][]float64, least, most int) error {
	if len(points) < least || len(points) > most {
		return fmt.Errorf("there are %d points; from %d to %d are needed", len(points), least, most)
	}
	for i, p := range points {
		if len(p) == 0 || len(p) != len(points[0]) {
			return fmt.Errorf("point %d has %d components and the first has %d; all need the same number, at least 1", i+1, len(p), len(points[0]))
		}
		if sum := floats.Sum(p); !stats.Finite(sum) {
			return fmt.Errorf("point %d has a component that is not a finite number", i+1)
		}
	}
	return nil
}
