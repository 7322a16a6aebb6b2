//go:build acceptance

package mark0

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/model"
)

func TestAcceptanceReferenceWithManySeeds(t *testing.T) {
	for _, c := range referenceCases(t) {
		t.Run(c["case"], func(t *testing.T) { checkReference(t, c, 16) })
	}
}

// Single precision must not end economies that the authors' program carries on,
// nor change them. Far from the defaults one seed says little, so where the first
// disagrees, the authors' run must lie among those of twenty.
func TestAcceptanceRandomPointsBesideTheAuthorsProgram(t *testing.T) {
	if peerPath == "" {
		t.Skip("MARK0_PEER does not name the authors' program")
	}
	const points, steps, burnIn, seeds, near = 300, 2000, 1000, 20, 0.03
	rng := rand.New(rand.NewPCG(1, 2))
	count := map[string]int{}
	for range points {
		req := request(t, "theta=1 rho_star=0.03 firms=1000", steps)
		for i, p := range describeParameters() {
			if !p.Fixed {
				req.Values[i] = min(req.Values[i]*math.Exp(4*rng.Float64()-2), p.Valid().Max)
			}
		}
		peer, _ := runPeer(t, req)
		if len(peer) < steps || slices.ContainsFunc(peer, math.IsNaN) {
			count["theirs stops, ours: "+string(simulate(t, req).Outcome)]++
			continue
		}
		want, low, high := stat.Mean(peer[burnIn:], nil), math.Inf(1), math.Inf(-1)
		covered := func() bool { return low-near <= want && want <= high+near }
		for ; req.Seed <= seeds && !covered(); req.Seed++ {
			if run := simulate(t, req); run.Outcome == model.OK {
				u := stat.Mean(run.Series[outUnemployment][burnIn:], nil)
				low, high = min(low, u), max(high, u)
			}
		}
		switch {
		case !covered():
			count["apart"]++
			t.Logf("unemployment is %.3f there and %.3f to %.3f here, at %.4g", want, low, high, req.Values[:14])
		case req.Seed == 2:
			count["agree at once"]++
		default:
			count["agree within the seeds"]++
		}
	}
	t.Log(count)
	// By chance, one run in (seeds+1)/2 lies outside the range of the others.
	if unsure := count["apart"] + count["agree within the seeds"]; count["apart"] > 1+2*unsure*2/(seeds+1) {
		t.Error("the programs disagree too often")
	}
}
