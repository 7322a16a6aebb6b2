package wander

import (
	"math"
	"math/rand/v2"
	"testing"
)

// verdicts counts the studies that find a walk, with 8 runs or as many as settle a doubt.
func verdicts(studies int, start func(rng *rand.Rand) func(t int) float64) (found, doubted int) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range studies {
		var traces []Run
		for _, runs := range []int{8, Runs} {
			for len(traces) < runs {
				step, y := start(rng), make([]float64, 200)
				for t := range y {
					y[t] = step(t)
				}
				traces = append(traces, Of([][]float64{y}, 40))
			}
			if wandering, inDoubt := Among([]string{"y"}, traces); inDoubt {
				doubted++
			} else {
				if wandering != nil {
					found++
				}
				break
			}
		}
	}
	return found, doubted
}

// seen is x ← memory·x + noise, as show displays it.
func seen(memory float64, show func(x float64, t int, rng *rand.Rand) float64) func(*rand.Rand) func(int) float64 {
	return func(rng *rand.Rand) func(int) float64 {
		x := 0.0
		return func(t int) float64 { x = memory*x + rng.NormFloat64(); return show(x, t, rng) }
	}
}

func itself(x float64, _ int, _ *rand.Rand) float64 { return x }

func TestWalksAreToldFromWhatSettles(t *testing.T) {
	const studies = 100
	for _, c := range []struct {
		name  string
		walks bool
		start func(*rand.Rand) func(int) float64
	}{
		{"walk", true, seen(1, itself)},
		{"walk with a trend", true, seen(1, func(x float64, t int, _ *rand.Rand) float64 { return x + 0.1*float64(t) })},
		{"trend with a little walk", false, seen(1, func(x float64, t int, _ *rand.Rand) float64 { return x + 3*float64(t) })},
		{"walk seen through noise", true, seen(1, func(x float64, _ int, rng *rand.Rand) float64 { return x + rng.NormFloat64() })},
		{"price", true, seen(1, func(x float64, _ int, _ *rand.Rand) float64 { return math.Exp(0.2 * x) })},
		{"noise", false, seen(0, itself)},
		{"noise that forgets 16 times", false, seen(0.9, itself)},
		{"noise that forgets 6 times", false, seen(0.96, itself)},
		{"noise about a trend", false, seen(0.5, func(x float64, t int, _ *rand.Rand) float64 { return x + float64(t) })},
		{"constant", false, seen(1, func(float64, int, *rand.Rand) float64 { return 0.1 })},
		{"decay by random factors", false, seen(1, func(x float64, t int, _ *rand.Rand) float64 { return math.Exp(0.05 * (x - float64(t))) })},
		{"systems that differ", false, func(rng *rand.Rand) func(int) float64 {
			own := 100 * rng.Float64()
			return func(int) float64 { return own + rng.NormFloat64() }
		}},
		{"runs that tip", false, func(rng *rand.Rand) func(int) float64 {
			at := 200 * rng.ExpFloat64()
			return func(t int) float64 { return math.Copysign(10, float64(t)-at) + rng.NormFloat64() }
		}},
		{"an outbreak", false, func(rng *rand.Rand) func(int) float64 {
			ill, well := 5.0, 1e4
			return func(int) float64 {
				caught := max(0.1*ill*well/1e4+math.Sqrt(0.1*ill*well/1e4)*rng.NormFloat64(), 0)
				ill, well = 0.96*ill+caught, well-caught
				return ill
			}
		}},
	} {
		found, doubted := verdicts(studies, c.start)
		t.Logf("%s: found in %d, after more runs in %d", c.name, found, doubted)
		if c.walks && found < 0.9*studies || !c.walks && found > 0.02*studies {
			t.Errorf("%s: a walk in %d of %d studies", c.name, found, studies)
		}
	}
}
