//go:build acceptance && unix

package main

import (
	"encoding/json"
	"math"
	"os/exec"
	"testing"
)

const saddleNode = `
import random
from brink_worker import Outcome, serve

def simulate(request):
    p, rng = request.parameters, random.Random(request.seed)
    x = -1.0 if request.state is None else request.state
    for _ in range(request.steps):
        x += p["dt"] * (p["p"] + x * x) + 0.1 * p["dt"] ** 0.5 * rng.gauss(0, 1)
        if x > 10:
            raise Outcome("blow-up")
        request.state = x
        yield {"x": x}

serve(simulate, outputs=["x"], restarts=True)
`

const saddleNodeStudy = `
[model]
worker = ["python3", "saddle.py"]
time_step = "dt"

[parameters]
p = { value = -0.5, min = -1, max = 0.5 }
dt = 0.05
`

func TestAcceptanceTipThroughPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	dir := folderWith(t, map[string]string{"saddle.py": saddleNode, "saddle.toml": saddleNodeStudy})
	startIn(t, dir, "brink", "init").output(t)
	var res struct {
		Answer  []string
		Folds   []struct{ Parameter, Low, High float64 }
		Escapes []struct{ Mean float64 }
	}
	out := startIn(t, dir, "brink", "tip", "saddle.toml", "--param", "p", "--at", "-0.07", "--threshold", "x>2", "--json").output(t)
	if err := json.Unmarshal(out, &res); err != nil || len(res.Folds) != 1 {
		t.Fatal(err, res.Answer)
	}
	t.Log(res.Answer)
	const exact = 1784 // by quadrature of the double integral for the mean first-passage time
	if math.Abs(res.Folds[0].Parameter) > 0.005 || math.Abs(math.Log(res.Escapes[0].Mean/exact)) > math.Log(1.5) {
		t.Errorf("want a fold at 0 and a wait of %v", exact)
	}
}
