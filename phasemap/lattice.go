package phasemap

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/fading"
)

const (
	// voters is how many of the nearest points decide a cell: about one ring of them.
	voters = 6
	// curiosity is the doubt that remains where all voters agree. It sends some
	// runs to look for pockets inside large regimes.
	curiosity = 0.02
	// smoothing is the reach of the final blur, over the distance to the nearest point.
	smoothing = 3
)

// spot is a position on the map, with both axes from 0 to 1.
type spot [2]float64

func (a spot) squaredDistance(b spot) float64 {
	return (a[0]-b[0])*(a[0]-b[0]) + (a[1]-b[1])*(a[1]-b[1])
}

// kept is the voters and one more, who votes on a point in its stead.
const kept = voters + 1

// neighbours are the nearest points: the nearest first, and among equals the earliest.
type neighbours struct {
	n       int
	point   [kept]int32
	squared [kept]float64
}

func (n *neighbours) offer(point int32, squared float64) {
	i := n.n
	for i > 0 && (squared < n.squared[i-1] || squared == n.squared[i-1] && point < n.point[i-1]) {
		if i--; i+1 < kept {
			n.point[i+1], n.squared[i+1] = n.point[i], n.squared[i]
		}
	}
	if i < kept {
		n.point[i], n.squared[i], n.n = point, squared, min(n.n+1, kept)
	}
}

// lattice classifies the cells of a map by a vote of the nearest points, each
// weighted by the inverse fourth power of its distance (Shepard's method). It
// assumes nothing about the shapes of regimes, and is as fine as the points are dense.
type lattice struct {
	side     int
	discrete [2]bool
	cells    []spot // row by row; cells that round to the same values share a spot
	near     []neighbours
	farthest []float64 // by row: the squared distance beyond which a point is no cell's neighbour
	// softness is the squared distance within which points have an equal say, so
	// that one stray seed does not make a pocket.
	softness float64

	points  []spot
	labels  [][]int // by point, the regime of each run
	regimes int
}

func newLattice(axes [2]Axis, side int, noisy bool) *lattice {
	l := &lattice{side: side, near: make([]neighbours, side*side), farthest: slices.Repeat([]float64{math.Inf(1)}, side), softness: 1e-12}
	if noisy {
		l.softness = 2 / float64(side*side)
	}
	var shares [2][]float64
	for i, a := range axes {
		l.discrete[i] = a.Discrete
		for c := range side {
			shares[i] = append(shares[i], a.Share(a.allowed((float64(c)+0.5)/float64(side))))
		}
	}
	for c := range side * side {
		l.cells = append(l.cells, spot{shares[0][c%side], shares[1][c/side]})
	}
	return l
}

// add makes points of spots. In a grid's own order, each would be the nearest yet to
// all the cells ahead of it, so they are offered in a random one.
func (l *lattice) add(spots []spot) {
	before := len(l.points)
	l.points = append(l.points, spots...)
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(spots)) {
		for row := range l.side {
			if gap := l.cells[row*l.side][1] - spots[i][1]; gap*gap <= l.farthest[row] {
				l.offerToRow(row, before+i)
			}
		}
	}
}

func (l *lattice) offerToRow(row, point int) {
	at, farthest := l.points[point], 0.0
	cells, near := l.cells[row*l.side:][:l.side], l.near[row*l.side:][:l.side]
	for c := range cells {
		n := &near[c]
		if squared := cells[c].squaredDistance(at); n.n < kept || squared <= n.squared[kept-1] {
			n.offer(int32(point), squared)
		}
		if n.squared[kept-1] > farthest {
			farthest = n.squared[kept-1]
		}
	}
	if near[0].n == kept {
		l.farthest[row] = farthest
	}
}

// vote fills shares with each regime's part of the weight.
func (l *lattice) vote(n *neighbours, shares []float64) {
	clear(shares)
	total := 0.0
	for i, point := range n.point[:min(n.n, voters)] {
		weight := 1 / ((n.squared[i] + l.softness) * (n.squared[i] + l.softness))
		for _, label := range l.labels[point] {
			shares[label] += weight
			total += weight
		}
	}
	for i := range shares {
		shares[i] /= total
	}
}

// voteAt is the vote at a spot of the neighbours of its cell, but for one point.
func (l *lattice) voteAt(at spot, without int) []float64 {
	var near neighbours
	cell := func(axis int) int { return min(int(at[axis]*float64(l.side)), l.side-1) }
	around := &l.near[cell(1)*l.side+cell(0)]
	for _, p := range around.point[:around.n] {
		if int(p) != without {
			near.offer(p, at.squaredDistance(l.points[p]))
		}
	}
	shares := make([]float64, l.regimes)
	l.vote(&near, shares)
	return shares
}

func (l *lattice) unanimous(at spot) bool { return slices.Max(l.voteAt(at, -1)) == 1 }

// votes is each cell's shares, by regime.
func (l *lattice) votes() [][]float64 {
	votes := slices.Collect(slices.Chunk(make([]float64, len(l.cells)*l.regimes), l.regimes))
	for c, shares := range votes {
		l.vote(&l.near[c], shares)
	}
	return votes
}

// classify gives each cell's regime, and that regime's share of the vote.
func (l *lattice) classify() (regimes []int, support []float64) {
	regimes, support = make([]int, len(l.cells)), make([]float64, len(l.cells))
	votes := l.votes()
	for c, shares := range votes {
		if slices.Max(shares) < 1 {
			shares = l.blur(votes, c)
		}
		regimes[c], support[c] = floats.MaxIdx(shares), slices.Max(shares)
	}
	return regimes, support
}

// blur averages the votes around a cell. A raw boundary zigzags between the
// points on its two sides; the blur straightens it, and reaches least far where
// a point is near, so that thin regimes survive.
func (l *lattice) blur(votes [][]float64, c int) []float64 {
	radius := int(math.Round(smoothing * math.Sqrt(l.near[c].squared[0]+l.softness) * float64(l.side)))
	var reach [2]int
	for axis, at := range [2]int{c % l.side, c / l.side} {
		if !l.discrete[axis] {
			reach[axis] = min(radius, at, l.side-1-at)
		}
	}
	shares := make([]float64, l.regimes)
	for j := -reach[1]; j <= reach[1]; j++ {
		for i := -reach[0]; i <= reach[0]; i++ {
			floats.AddScaled(shares, float64((radius+1-max(i, -i))*(radius+1-max(j, -j))), votes[c+j*l.side+i])
		}
	}
	floats.Scale(1/floats.Sum(shares), shares)
	return shares
}

// spread is an even grid of at most n spots that reaches the edges.
func (l *lattice) spread(n int) (spots []spot) {
	across := max(int(math.Sqrt(float64(n))), 2)
	seen := map[spot]bool{}
	for i := range across * across {
		column, row := i%across*(l.side-1)/(across-1), i/across*(l.side-1)/(across-1)
		if at := l.cells[row*l.side+column]; !seen[at] {
			spots, seen[at] = append(spots, at), true
		}
	}
	return spots
}

// unsure picks up to n spots where a run would put the most area right: doubt
// times the squared distance to the nearest point, those just picked included.
func (l *lattice) unsure(n int) []spot {
	doubt, room := make([]float64, len(l.cells)), make([]float64, len(l.cells))
	for c, shares := range l.votes() {
		doubt[c], room[c] = 2*(1-slices.Max(shares))+curiosity, l.near[c].squared[0]
	}
	var spots []spot
	for _, c := range pick(l.cells, doubt, room, n) {
		spots = append(spots, l.cells[c])
	}
	return spots
}

// suspect picks up to n points, well apart, whose neighbours are in other regimes.
func (l *lattice) suspect(n int) []int {
	const farEnough = 0.1 * 0.1
	doubt, room := make([]float64, len(l.points)), make([]float64, len(l.points))
	for p, at := range l.points {
		doubt[p], room[p] = 1-l.voteAt(at, p)[l.labels[p][0]], farEnough
	}
	return pick(l.points, doubt, room, n)
}

// pick takes spots in turn by doubt times room, and after each cuts the room of
// the others to their squared distance from it.
func pick(spots []spot, doubt, room []float64, n int) (picked []int) {
	queue, seen := fading.New(floats.MulTo(make([]float64, len(spots)), doubt, room)), make([]int, len(spots))
	score := func(i int) float64 {
		for ; seen[i] < len(picked); seen[i]++ {
			room[i] = min(room[i], spots[i].squaredDistance(spots[picked[seen[i]]]))
		}
		return doubt[i] * room[i]
	}
	for len(picked) < n {
		best := queue.Best(score)
		if queue.Top() <= 0 {
			break
		}
		picked = append(picked, best)
	}
	return picked
}
