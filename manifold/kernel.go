package manifold

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/dense"
	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/stats"
)

// tileSize is a multiple of the vector block, and small enough that the tiles of a
// narrow kernel are mostly empty.
const tileSize = 10 * dense.Block

const tileWords = tileSize * tileSize / 2

// levels is the whole number that stands for a kernel value of 1. Sixteen bits halve
// the memory that each product reads, and their rounding errors, of 10⁻⁵ at most,
// average out of the eigenvalues.
const levels = 1<<16 - 1

// negligible is the squared distance, in bandwidths, at which the kernel rounds to zero.
var negligible = math.Log(2 * levels)

// kernel is the Gaussian kernel of n points, as the tiles on and below its diagonal
// that are not empty. Its order puts near points in the same tile.
type kernel struct {
	order []int // the point at each place
	tiles []tile
}

// tile packs rows 2i and 2i+1 into the halves of row i of its words.
type tile struct {
	row, column int // among the tiles
	words       *[tileWords]uint32
}

// newKernel gets each exponent from one product, −|a−b|² = (2a, −|a|², −1)·(b, 1, |b|²).
func newKernel(points [][]float64, bandwidth float64) (*kernel, error) {
	n, d := len(points), len(points[0])
	k := &kernel{order: make([]int, n)}
	for i := range k.order {
		k.order[i] = i
	}
	cluster(points, k.order)
	var groups []group
	centre := meanOf(points)
	for from := 0; from < n; from += tileSize {
		groups = append(groups, newGroup(points, k.order[from:min(from+tileSize, n)], centre, bandwidth))
	}
	exponents := dense.New[float32](tileSize, tileSize)
	for i, a := range groups {
		for j, b := range groups[:i+1] {
			if gap := floats.Distance(a.centre, b.centre, 2) - a.radius - b.radius; gap > 0 && gap*gap > negligible*bandwidth {
				continue
			}
			clear(exponents.Data)
			dense.MulAdd(exponents, a.left.Part(0, 0, tileSize, d+2), b.right)
			if !anyAbove(exponents.Data, -float32(negligible)) {
				continue
			}
			dense.Exp(exponents.Data)
			t := tile{i, j, new([tileWords]uint32)}
			pack(t.words[:], exponents.Data)
			k.tiles = append(k.tiles, t)
		}
		if err := memory.Check(len(k.tiles)*tileWords/2, "the start of the kernel", "points"); err != nil {
			return nil, err
		}
	}
	return k, nil
}

// group is the points of one row of tiles: their two factors, and a ball that holds them.
type group struct {
	left, right dense.Matrix[float32]
	centre      []float64
	radius      float64
}

// newGroup leaves the places past the last point at zero. Products give them no weight.
func newGroup(points [][]float64, members []int, origin []float64, bandwidth float64) group {
	d := len(origin)
	g := group{left: dense.New[float32](tileSize, d+2), right: dense.New[float32](d+2, tileSize), centre: make([]float64, d)}
	for _, i := range members {
		floats.AddScaled(g.centre, 1/float64(len(members)), points[i])
	}
	p := make([]float64, d)
	for place, i := range members {
		g.radius = max(g.radius, math.Sqrt(stats.SquaredDistance(points[i], g.centre)))
		floats.Scale(1/math.Sqrt(bandwidth), floats.SubTo(p, points[i], origin))
		left, square := g.left.Row(place), float32(floats.Dot(p, p))
		for j, x := range p {
			left[j], g.right.Data[j*tileSize+place] = float32(2*x), float32(x)
		}
		left[d], g.right.Row(d)[place] = -square, 1
		left[d+1], g.right.Row(d + 1)[place] = -1, square
	}
	return g
}

// cluster splits the points again and again, at a whole number of tiles, across the
// line between two that are far apart.
func cluster(points [][]float64, order []int) {
	if len(order) <= tileSize {
		return
	}
	furthest := func(from []float64) (far []float64) {
		for i, most := 0, -1.0; i < len(order); i += 1 + len(order)/64 {
			if d := stats.SquaredDistance(points[order[i]], from); d > most {
				far, most = points[order[i]], d
			}
		}
		return far
	}
	end := furthest(points[order[0]])
	axis := floats.SubTo(make([]float64, len(end)), furthest(end), end)
	type placed struct {
		along float64
		point int
	}
	line := make([]placed, len(order))
	for place, i := range order {
		line[place] = placed{floats.Dot(axis, points[i]), i}
	}
	slices.SortFunc(line, func(a, b placed) int { return cmp.Compare(a.along, b.along) })
	for place, p := range line {
		order[place] = p.point
	}
	half := (len(order)/tileSize + 1) / 2 * tileSize
	cluster(points, order[:half])
	cluster(points, order[half:])
}

func meanOf(points [][]float64) []float64 {
	mean := make([]float64, len(points[0]))
	for _, p := range points {
		floats.Add(mean, p)
	}
	floats.Scale(1/float64(len(points)), mean)
	return mean
}

// inOwnOrder takes values from the kernel's order to that of the points.
func (k *kernel) inOwnOrder(values []float64) []float64 {
	own := make([]float64, len(values))
	for place, i := range k.order {
		own[i] = values[place]
	}
	return own
}

// timesVector is K·x.
func (k *kernel) timesVector(x []float64) []float64 {
	in, out := dense.New[float64](len(x), krylovBlock), dense.New[float64](len(x), krylovBlock)
	for i, v := range x {
		in.Row(i)[0] = v
	}
	k.apply(out, in, slices.Repeat([]float64{1}, len(x)))
	return columns(out.Part(0, 0, len(x), 1))[0]
}

// strip is the part of a block of vectors that meets one tile.
type strip [krylovBlock][tileSize]float32

// rowSums are the sums along each row of a tile, by vector, still spread over lanes.
type rowSums [tileSize][krylovBlock][dense.Block]float32

// apply sets y to S·K·S·x, where S is the diagonal matrix of scale.
func (k *kernel) apply(y, x dense.Matrix[float64], scale []float64) {
	count := (len(scale) + tileSize - 1) / tileSize
	in, out := make([]strip, count), make([]strip, count)
	for i, s := range scale {
		for v, value := range x.Row(i) {
			in[i/tileSize][v][i%tileSize] = float32(s * value)
		}
	}
	var sums rowSums
	var unused strip
	for _, t := range k.tiles {
		row, column := t.row, t.column
		if row != column {
			multiplyBothWays(t.words, &in[column], &in[row], &sums, &out[column])
			continue
		}
		// The diagonal tile ends its row, and is its own transpose.
		multiplyBothWays(t.words, &in[column], &in[row], &sums, &unused)
		for i := range sums {
			for v := range sums[i] {
				var total float32
				for lanes := sums[i][v][:]; len(lanes) >= 4; lanes = lanes[4:] {
					total += (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])
				}
				out[row][v][i] += total
			}
		}
		sums = rowSums{}
	}
	for i, s := range scale {
		for v := range krylovBlock {
			y.Row(i)[v] = s / levels * float64(out[i/tileSize][v][i%tileSize])
		}
	}
}
