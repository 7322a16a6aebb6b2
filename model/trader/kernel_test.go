package trader

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
)

// windowCases reach every path: one span and many, few agents at risk and all,
// counts beyond the ladder, several trades in a span, and no decay.
var windowCases = []struct {
	name      string
	p         parameters
	good, bad float64
}{
	{"default", parameters{gamma: 1, epsPlus: 0.075, epsMinus: -0.072, dt: 0.25}, 23, 21},
	{"full ladder", parameters{gamma: 1.2, epsPlus: 0.03, epsMinus: -0.05, dt: 0.25}, 31.9, 12},
	{"large jumps", parameters{gamma: 0.6, epsPlus: 0.7, epsMinus: -0.45, dt: 0.5}, 6, 9},
	{"fast decay", parameters{gamma: 4, epsPlus: 0.31, epsMinus: -0.27, dt: 0.4}, 14, 16},
	{"no decay", parameters{epsPlus: 0.137, epsMinus: -0.211, dt: 1}, 9, 5},
	{"one-sided", parameters{gamma: 1, epsPlus: 0.11, epsMinus: -0.1, dt: 0.25}, 70, 0},
}

// compareWithPlainLoop takes agents spread over the whole interval through one
// window both ways. It compares the trades, and the moments of the displacement.
func compareWithPlainLoop(t *testing.T, batches int) {
	const agents = 2000
	names := []string{"buys", "sells", "first moment", "second moment", "third moment", "fourth moment"}
	for _, c := range windowCases {
		rng, e := rand.New(rand.NewPCG(7, 1)), newEngine(7)
		var sum, squares [6]float64
		for range batches {
			m, plain := newMarket(agents), make([]float64, agents)
			for i := range plain {
				m.x[i] = float32(2*rng.Float64() - 1)
				plain[i] = float64(m.x[i])
			}
			before := slices.Clone(plain)
			if err := e.window(t.Context(), m, c.p, c.good, c.bad); err != nil {
				t.Fatal(err)
			}
			buys, sells := plainWindow(plain, c.p, c.good, c.bad, rng)
			difference := [6]float64{float64(e.buys - buys), float64(e.sells - sells)}
			decay := math.Exp(-c.p.gamma * c.p.dt)
			for i, x := range before {
				a, b := float64(m.x[i])-x*decay, plain[i]-x*decay
				for k, pa, pb := 2, a, b; k < 6; k, pa, pb = k+1, pa*a, pb*b {
					difference[k] += pa - pb
				}
			}
			for k, d := range difference {
				sum[k], squares[k] = sum[k]+d, squares[k]+d*d
			}
		}
		for k, name := range names {
			if z := sum[k] / math.Sqrt(squares[k]); math.Abs(z) > 4 {
				t.Errorf("%s: %s off by %.1f standard errors", c.name, name, z)
			}
		}
	}
}

func TestKernelAgreesWithPlainLoop(t *testing.T) { compareWithPlainLoop(t, 50) }

// Far from the thresholds a window adds a compound Poisson variable, whose kth
// cumulant is Σ ν εᵏ (1 − exp(−kγΔt))/(kγ).
func TestCumulantsOfOneWindow(t *testing.T) {
	const agents, good, bad = 4_000_000, 30, 9
	p := parameters{gamma: 1.2, epsPlus: 0.02, epsMinus: -0.03, dt: 0.25}
	cumulant := func(k float64) float64 {
		return (good*math.Pow(p.epsPlus, k) + bad*math.Pow(p.epsMinus, k)) * -math.Expm1(-k*p.gamma*p.dt) / (k * p.gamma)
	}
	m := newMarket(agents)
	if err := newEngine(3).window(t.Context(), m, p, good, bad); err != nil {
		t.Fatal(err)
	}
	sd := math.Sqrt(cumulant(2))
	var got [3]float64
	for _, x := range m.x {
		z := (float64(x) - cumulant(1)) / sd
		got[0], got[1], got[2] = got[0]+z, got[1]+z*z, got[2]+z*z*z
	}
	want, variance := [3]float64{0, 1, cumulant(3) / (sd * sd * sd)}, [3]float64{1, 2, 15}
	for k := range got {
		if math.Abs(got[k]/agents-want[k]) > 4*math.Sqrt(variance[k]/agents) {
			t.Errorf("standardised moment %d is %.5f, want %.5f", k+1, got[k]/agents, want[k])
		}
	}
}

// The digest pins the model's paths: a change to it needs a new Version.
func TestDigest(t *testing.T) {
	if version := (Model{}).Describe().Version; !strings.Contains(version, "amd64") || strings.Contains(version, "fused") {
		if !strings.Contains(version, lanes.Arithmetic()) {
			t.Fatalf("version %q does not name the build's arithmetic", version)
		}
		t.Skipf("version %q may round differently", version)
	}
	run := mustRun(t, request(map[string]float64{"agents": 3001, "g": 47}, func(r *model.Request) { r.Steps, r.KeepState = 400, true }))
	const want = "43fe636672d6e471"
	if got := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(run.State, run.Series))); got != want {
		t.Errorf("digest %s at %d bits, want %s", got, lanes.Bits(), want)
	}
}

func TestEveryWidthGivesTheSameBits(t *testing.T) {
	for bits := 128; bits < lanes.Bits(); bits *= 2 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestDigest$")
		cmd.Env = append(os.Environ(), fmt.Sprint("GODEBUG=simd=", bits))
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("%d bits: %v\n%s", bits, err, out)
		}
	}
}
