package coarse

import (
	"context"
	"encoding/binary"
	"math"
	"math/rand/v2"

	"github.com/brink/brink/model"
)

// toy is a simulator with a state of a few numbers, of which it reports the
// first as "x". Lifting sets that one and leaves the others as in start.
type toy struct {
	start    []float64
	step     func(state []float64, p float64, rng *rand.Rand)
	steps    int
	liftOnly bool
	spread   float64 // of a shift in the parameter that differs between systems
}

func (m toy) Describe() model.Description {
	return model.Description{
		Name: "toy", Steps: max(m.steps, 1000), Restarts: !m.liftOnly, Lifts: []string{"x"},
		Parameters: []model.Parameter{{Name: "p", Value: -1e9}},
		Outputs:    []model.Output{{Name: "x"}},
	}
}

func (m toy) Run(_ context.Context, req model.Request) (model.Run, error) {
	rec, err := model.NewRecorder(m.Describe(), req)
	if err != nil {
		return model.Run{}, err
	}
	state := append([]float64(nil), m.start...)
	if req.Lift != nil {
		state[0] = req.Lift.Outputs["x"]
	} else if req.Start != nil {
		if _, err := binary.Decode(req.Start, binary.LittleEndian, state); err != nil {
			return model.Run{}, err
		}
	}
	rng := rand.New(rand.NewPCG(req.Seed, 1))
	p := req.Values[0] + m.spread*rand.New(rand.NewPCG(req.StructureSeed(), 2)).NormFloat64()
	for more := true; more; more = rec.Add(state) {
		if m.step(state, p, rng); math.Abs(state[0]) > 1e4 {
			return model.Run{Outcome: "runaway"}, nil
		}
	}
	run := rec.Run()
	if req.KeepState {
		run.State, err = binary.Append(nil, binary.LittleEndian, state)
	}
	return run, err
}

// diffusion takes Euler steps of dx = drift dt + noise dW.
func diffusion(start, dt, noise float64, drift func(x, p float64) float64) toy {
	return toy{start: []float64{start}, steps: int(50 / dt), step: func(s []float64, p float64, rng *rand.Rand) {
		s[0] += dt*drift(s[0], p) + noise*math.Sqrt(dt)*rng.NormFloat64()
	}}
}

func saddleNode(noise float64) toy {
	return diffusion(-1, 0.05, noise, func(x, p float64) float64 { return p + x*x })
}

func cusp(noise float64) toy {
	return diffusion(-1, 0.05, noise, func(x, p float64) float64 { return p + x - x*x*x })
}

// lagged feeds back through a hidden variable that trails x, and that lifting gets wrong.
func lagged(lifted bool) toy {
	return toy{start: []float64{-1, -0.6}, steps: 2000, liftOnly: lifted, step: func(s []float64, p float64, rng *rand.Rand) {
		s[0], s[1] = s[0]+0.03*(p+s[1]*s[1])+0.004*rng.NormFloat64(), s[1]+0.25*(s[0]-s[1])
	}}
}

// misled starts every lifted run with a push that takes 12 steps to fall by 1/e.
func misled() toy {
	return toy{start: []float64{-1, 0.3}, steps: 2000, liftOnly: true, step: func(s []float64, p float64, rng *rand.Rand) {
		s[0], s[1] = s[0]+0.03*(p+s[0]*s[0]+s[1])+0.003*rng.NormFloat64(), 0.92*s[1]
	}}
}

// grazing is a population of some thousands with logistic growth and saturating
// losses at rate p. It folds where p = (1 − x/10)(1 + x²)/x turns.
func grazing() (m toy, folds []float64) {
	m = toy{start: []float64{8}, steps: 2000, step: func(s []float64, p float64, rng *rand.Rand) {
		x := s[0]
		born, lost := 0.2*x, 0.2*(x*x/10+p*x*x/(1+x*x))
		s[0] = max(x+born-lost+math.Sqrt((born+lost)/1000)*rng.NormFloat64(), 0.01)
	}}
	for _, x := range []float64{5, 1} {
		for range 50 { // Newton's method on x³ − 5x² + 5 = 0
			x -= (x*x*x - 5*x*x + 5) / (3*x*x - 10*x)
		}
		folds = append(folds, (1-x/10)*(1+x*x)/x)
	}
	return m, folds
}

// harvested has the drift of grazing, and noise in proportion to the stock, so that
// its lower branch is far quieter than that branch's fold.
func harvested() toy {
	const noise = 0.02
	return toy{start: []float64{8}, step: func(s []float64, p float64, rng *rand.Rand) {
		x := s[0]
		s[0] = max(x+0.1*(x*(1-x/10)-p*x*x/(1+x*x)), 0) * math.Exp(noise*rng.NormFloat64()-noise*noise/2)
	}}
}

type knownCase struct {
	name   string
	model  toy
	lo, hi float64
	folds  []float64
}

func knownCases() []knownCase {
	cuspFold := 2 / math.Sqrt(27)
	grazed, grazingFolds := grazing()
	graphs, lifted := saddleNode(0.03), cusp(0.05)
	graphs.spread, lifted.liftOnly = 0.01, true
	return []knownCase{
		{"saddle-node", saddleNode(0.05), -1, 0.3, []float64{0}},
		{"very noisy saddle-node", saddleNode(0.2), -1, 0.3, []float64{0}},
		{"downward", diffusion(1, 0.1, 0.02, func(x, p float64) float64 { return p - x*math.Exp(x-1) - 1 }), 0.5, 3, []float64{1 - math.Exp(-2)}},
		{"cusp", cusp(0.05), -1, 1, []float64{cuspFold, -cuspFold}},
		{"cusp by lifting", lifted, -1, 1, []float64{cuspFold, -cuspFold}},
		{"hidden variable", lagged(false), -1, 0.3, []float64{0}},
		{"hidden variable, badly lifted", lagged(true), -1, 0.3, []float64{0}},
		{"slow to heal", misled(), -1, 0.3, []float64{0}},
		{"grazing", grazed, 1, 3, grazingFolds},
		{"systems that differ", graphs, -1, 0.3, []float64{0}},
	}
}
