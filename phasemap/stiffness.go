package phasemap

import (
	"context"
	"errors"
	"fmt"

	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

const (
	maxStiff   = 20
	stiffSeeds = 4
	// stiffRuns is a seed's runs at the centre, and at whole and half steps either way along two axes.
	stiffRuns = 9
)

// Stiffness is the behaviour Hessian of the map's two parameters at one place.
type Stiffness struct {
	X            float64     `json:"x"`
	Y            float64     `json:"y"`
	Eigenvalues  []float64   `json:"eigenvalues"`
	Eigenvectors [][]float64 `json:"eigenvectors"` // in the parameters' coordinates
	// OnMap holds the eigenvectors in shares of the map's two axes.
	OnMap    [][]float64 `json:"-"`
	Ratio    float64     `json:"ratio"` // λ₂/λ₁
	Resolved int         `json:"resolved"`
}

func stiffCost(across int) int { return across * across * stiffSeeds * stiffRuns }

func checkStiff(plane Plane, across int) error {
	switch {
	case across < 0 || across > maxStiff:
		return fmt.Errorf("stiff directions at %d × %d places are out of range; it must be from 1 to %d", across, across, maxStiff)
	case across > 0 && !plane.ofParameters():
		return errors.New("stiff directions can be drawn only on a map of two parameters")
	}
	return nil
}

// addStiffness passes over places that have no Hessian, or a flat one.
func (m *mapper) addStiffness(ctx context.Context, across int) error {
	before := m.runner.Done()
	for i := range across * across {
		s := Stiffness{X: m.Axes[0].allowed((float64(i%across) + 0.5) / float64(across)), Y: m.Axes[1].allowed((float64(i/across) + 0.5) / float64(across))}
		setup := m.Setup
		setup.Values, setup.Seeds = m.Values(s.X, s.Y), stiffSeeds
		res, err := sloppy.Behaviour(ctx, m.runner, setup, m.space, sloppy.BehaviourSettings{Budget: stiffSeeds * stiffRuns})
		if errors.Is(err, sloppy.ErrNoHessian) || err == nil && (len(res.Eigenvalues) < 2 || res.Eigenvalues[0] == 0) {
			continue
		} else if err != nil {
			return err
		}
		s.Eigenvalues, s.Eigenvectors, s.Ratio, s.Resolved = res.Eigenvalues, res.Eigenvectors, res.Relative[1], res.Resolved
		for _, v := range s.Eigenvectors {
			s.OnMap = append(s.OnMap, []float64{v[0] / span(m.space.Axes[0]), v[1] / span(m.space.Axes[1])})
		}
		m.Stiffness = append(m.Stiffness, s)
	}
	m.RunCount += m.runner.Done() - before
	return nil
}

// span is negative for an axis whose coordinate falls as its value rises.
func span(a space.Axis) float64 { return a.Coordinate(a.Max) - a.Coordinate(a.Min) }
