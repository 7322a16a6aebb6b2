package mark0

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

// cost gives CPU nanoseconds for each firm and step of a request.
type cost func(req model.Request, firms int) float64

// childCost includes starting the process and recording every output, as the cost
// of the authors' program does.
func childCost(b *testing.B, binary string, bits, seeds int) cost {
	return func(req model.Request, firms int) float64 {
		var job childJob
		for req.Seed = 1; len(job.Requests) < seeds; req.Seed++ {
			job.Requests = append(job.Requests, req)
		}
		report, cpu := job.doIn(b, binary, bits)
		return float64(cpu) / float64(report.Steps*firms)
	}
}

// baseline is the authors' program, or without it the one-lane build. That program
// cannot run the largest size: it takes the rounding of so many accounts for a fault.
func baseline(b *testing.B, firms int) (name string, of cost) {
	if peerPath != "" && firms <= 5000 {
		return "peer", func(req model.Request, firms int) float64 {
			series, cpu := runPeer(b, req)
			if len(series) < req.Steps/10 {
				b.Fatalf("the authors' program stopped after %d steps, too few to time", len(series))
			}
			return float64(cpu) / float64(len(series)*firms)
		}
	}
	binary := filepath.Join(b.TempDir(), "onelane.test")
	build := exec.CommandContext(b.Context(), "go", "test", "-c", "-o", binary, ".")
	build.Env = append(os.Environ(), "GOEXPERIMENT=nosimd")
	if output, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return "one-lane", childCost(b, binary, 0, 1)
}

// BenchmarkOneCore reports, for each phase, nanoseconds for each firm and step and
// how many times faster than the baseline that is.
func BenchmarkOneCore(b *testing.B) {
	if lanes.Bits() == 0 {
		b.Skip("needs the vector build")
	}
	for _, size := range []struct{ firms, steps int }{{5000, 5000}, {200, 20_000}, {200_000, 200}} {
		baselines := map[string]float64{}
		for bits := lanes.Bits(); bits >= min(lanes.Bits(), 256); bits /= 2 {
			b.Run(fmt.Sprintf("firms=%d/bits=%d", size.firms, bits), func(b *testing.B) {
				name, slow := baseline(b, size.firms)
				var ratios []float64
				for _, phase := range phases {
					req := request(b, fmt.Sprint(phase.set, " firms=", size.firms), size.steps)
					if baselines[phase.name] == 0 {
						baselines[phase.name] = slow(req, size.firms)
					}
					ns := childCost(b, os.Args[0], bits, 16)(req, size.firms)
					ratios = append(ratios, baselines[phase.name]/ns)
					b.ReportMetric(ns, phase.name+"-ns")
					b.ReportMetric(baselines[phase.name]/ns, phase.name+"-x-"+name)
				}
				b.ReportMetric(stat.GeometricMean(ratios, nil), "mean-x-"+name)
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}

// BenchmarkTwoCores compares wall times, so it needs a quiet machine.
func BenchmarkTwoCores(b *testing.B) {
	if runtime.GOMAXPROCS(0) < 2 {
		b.Skip("needs two cores")
	}
	d := describe()
	reqs := make([]model.Request, 32)
	for i := range reqs {
		s := d.Setup()
		reqs[i] = d.Request(s, s.Values, i)
	}
	var took [2]time.Duration
	for b.Loop() {
		for i := range took {
			start := time.Now()
			if _, err := runner.New(New(), runner.Options{Jobs: i + 1}).All(b.Context(), reqs); err != nil {
				b.Fatal(err)
			}
			took[i] += time.Since(start)
		}
	}
	b.ReportMetric(float64(took[0])/float64(took[1]), "x-one-core")
}
