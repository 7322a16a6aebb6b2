package mark0

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brink/brink/model"
)

// peerPath is the authors' C++ program (github.com/KarlNaumann/Mark0), if it is at hand.
var peerPath = os.Getenv("MARK0_PEER")

// runPeer returns the unemployment series, which ends early on a collapse.
func runPeer(tb testing.TB, req model.Request) (unemployment []float64, cpu time.Duration) {
	named := describe().Named(req.Values)
	var args []string
	for _, name := range strings.Fields(`R alpha_gamma gamma_0 r gamma_p eta_0 wage_factor rho_star phi_pi unused pi_star unused
		theta f alpha_c c_0 delta beta tau_r tau_t phi omega y_0`) {
		args = append(args, fmt.Sprint(named[name]))
	}
	table := filepath.Join(tb.TempDir(), "run")
	args = append(args, fmt.Sprint(req.Seed), fmt.Sprint(req.Seed+1), fmt.Sprint(int(named["firms"])), fmt.Sprint(req.Steps), "0", "1", table)
	cmd := exec.CommandContext(tb.Context(), peerPath, args...)
	var exit *exec.ExitError
	if err := cmd.Run(); err != nil && !errors.As(err, &exit) { // some collapses exit with 1
		tb.Fatal(err)
	}
	text, err := os.ReadFile(table + ".txt")
	if err != nil {
		tb.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		u, err := strconv.ParseFloat(strings.Fields(line)[1], 64)
		if err != nil {
			break // it prints -nan, and carries on
		}
		unemployment = append(unemployment, u)
	}
	return unemployment, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}
