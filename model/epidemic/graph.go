package epidemic

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/brink/brink/internal/recent"
)

// graph lists each node's neighbours. Nodes are numbered by rising degree, which
// lets the processor predict the length of each list.
type graph struct {
	offsets    []uint32 // where each node's neighbours begin, and then their end
	neighbours []uint32
	maxDegree  int
}

type graphKey struct {
	nodes  int
	degree float64
	seed   uint64
}

// drawLinks links each pair with chance degree/nodes, skipping a geometric number
// of pairs between links (Batagelj and Brandes 2005).
func drawLinks(ctx context.Context, key graphKey) ([][2]uint32, error) {
	if key.degree == 0 {
		return nil, nil
	}
	rng := rand.New(rand.NewPCG(key.seed, 0x6772617068))
	n, expected := float64(key.nodes), float64(key.nodes)*key.degree/2
	meanSkip := -1 / math.Log1p(-min(key.degree/n, 1))
	links := make([][2]uint32, 0, int(expected+5*math.Sqrt(expected)))
	for a, b := 1.0, -1.0; ; {
		if len(links)%(1<<20) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for b += 1 + math.Floor(rng.ExpFloat64()*meanSkip); b >= a && a < n; a++ {
			b -= a
		}
		if a >= n || math.IsNaN(b) {
			return links, nil
		}
		links = append(links, [2]uint32{uint32(a), uint32(b)})
	}
}

func newGraph(ctx context.Context, key graphKey) (*graph, error) {
	links, err := drawLinks(ctx, key)
	if err != nil {
		return nil, err
	}
	degrees := make([]uint32, key.nodes)
	for _, link := range links {
		degrees[link[0]]++
		degrees[link[1]]++
	}
	g := &graph{offsets: make([]uint32, key.nodes+1), neighbours: make([]uint32, 2*len(links)), maxDegree: int(slices.Max(degrees))}
	labels := ranks(degrees, g.maxDegree)
	for node, d := range degrees {
		g.offsets[labels[node]] = d
	}
	for i := range key.nodes {
		g.offsets[i+1] += g.offsets[i] // the end of each list, which filling moves to its beginning
	}
	for i, link := range links {
		if i%(1<<20) == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		a, b := labels[link[0]], labels[link[1]]
		g.offsets[a]--
		g.offsets[b]--
		g.neighbours[g.offsets[a]], g.neighbours[g.offsets[b]] = b, a
	}
	return g, nil
}

// ranks gives the place of each value in a stable sort.
func ranks(values []uint32, largest int) []uint32 {
	next := make([]uint32, largest+2)
	for _, v := range values {
		next[v+1]++
	}
	for v := range largest {
		next[v+1] += next[v]
	}
	places := make([]uint32, len(values))
	for i, v := range values {
		places[i] = next[v]
		next[v]++
	}
	return places
}

// Drawing a graph costs as much as a hundred steps, so bursts share recent ones.
var graphs recent.Cache[graphKey, graph]

func graphFor(ctx context.Context, key graphKey) (*graph, error) {
	bytes := 4 * float64(key.nodes) * (1 + key.degree)
	return graphs.Get(ctx, key, int(bytes), func() (*graph, error) { return newGraph(ctx, key) })
}
