package mark0

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/brink/brink/internal/lanes"
	"github.com/brink/brink/model"
)

// The vector width is fixed when a program starts, so other widths need a child
// process: this test binary again, running only TestChild.

type childJob struct {
	Requests []model.Request
	Digest   bool
}

type childReport struct {
	Bits, Steps int
	Digests     []string
}

func TestChild(t *testing.T) {
	if os.Getenv("MARK0_CHILD") == "" {
		return
	}
	var job childJob
	if err := json.NewDecoder(os.Stdin).Decode(&job); err != nil {
		t.Fatal(err)
	}
	if err := json.NewEncoder(os.Stdout).Encode(job.do(t)); err != nil {
		t.Fatal(err)
	}
}

func (job childJob) do(tb testing.TB) childReport {
	report := childReport{Bits: lanes.Bits()}
	for _, req := range job.Requests {
		run := simulate(tb, req)
		report.Steps += run.Steps
		if job.Digest {
			report.Digests = append(report.Digests, fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%x %x %s", run.Series, run.State, run.Detail))))
		}
	}
	return report
}

// doIn gives the job to a test binary, at the given width unless that is zero.
func (job childJob) doIn(tb testing.TB, binary string, bits int) (report childReport, cpu time.Duration) {
	input, err := json.Marshal(job)
	if err != nil {
		tb.Fatal(err)
	}
	cmd := exec.CommandContext(tb.Context(), binary, "-test.run=^TestChild$")
	cmd.Env, cmd.Stdin = append(os.Environ(), "MARK0_CHILD=1"), bytes.NewReader(input)
	if bits > 0 {
		cmd.Env = append(cmd.Env, fmt.Sprint("GODEBUG=simd=+", bits))
	}
	output, err := cmd.CombinedOutput()
	if err == nil {
		err = json.NewDecoder(bytes.NewReader(output)).Decode(&report)
	}
	if err != nil || report.Bits != bits {
		tb.Fatalf("child at %d bits: %v\n%s", bits, err, output)
	}
	return report, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

func TestPathsAreTheSameAtEveryWidth(t *testing.T) {
	if lanes.Bits() <= 128 {
		t.Skip("there is no narrower vector to compare with")
	}
	sets := []string{"firms=1", "firms=15", "firms=17", "firms=8300 theta=0.5", "firms=300 phi_pi=1.5", "firms=300 rho_star=0", "firms=300 beta=500", "firms=300 gamma_p=1 r=30"}
	for _, phase := range phases {
		sets = append(sets, "firms=1000 "+phase.set)
	}
	job := childJob{Digest: true}
	for _, set := range sets {
		req := request(t, set, 400)
		req.KeepState = true
		job.Requests = append(job.Requests, req)
	}
	want := job.do(t)
	for bits := 128; bits < lanes.Bits(); bits *= 2 {
		got, _ := job.doIn(t, os.Args[0], bits)
		for i, set := range sets {
			if got.Digests[i] != want.Digests[i] {
				t.Errorf("%s: the path at %d bits differs from that at %d", set, bits, want.Bits)
			}
		}
	}
}
