package report

import (
	"fmt"
	"math"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/sloppy"
)

// addPathChecks says how far the path Hessian can be trusted.
func (p *Page) addPathChecks(res *sloppy.Result) {
	checks := res.Path
	switch {
	case res.Eigenvalues[0] <= 0:
	case res.Setup.Steps-res.Setup.BurnIn < sloppy.TimeBlocks:
		p.Answer = append(p.Answer, "The runs are too short to tell whether the eigenvalues have converged. Raise --steps.")
	default:
		p.addConvergence(checks)
	}
	if res.Resolved > 0 && checks.Truncation[0] > 0.1*math.Sqrt(res.Eigenvalues[0]) {
		p.Notes = append(p.Notes, bendNote)
	}
	noisy := 0
	noise := Layer{Mark: Line, Name: "noise", Dashed: true}
	for k, level := range checks.Noise {
		if level > res.Eigenvalues[k]/2 {
			noisy++
		}
		noise.X, noise.Y = append(noise.X, float64(k)), append(noise.Y, level/res.Eigenvalues[0])
	}
	if noisy > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("In %d of %d eigenvalues most of the size comes from runs drifting apart, not from the parameters.", noisy, len(checks.Noise)))
		spectrum := &p.Sections[0].Figures[0]
		spectrum.Layers = append(spectrum.Layers, noise)
		spectrum.Caption += " The dashed line is the part that comes from runs drifting apart."
	}
	var bySD []string
	for _, scale := range checks.Scales {
		if scale.By == "sd" {
			bySD = append(bySD, scale.Output)
		}
	}
	if bySD != nil {
		p.Notes = append(p.Notes, fmt.Sprintf("Measured against the standard deviation, since the mean is near 0: %s.", words.List(bySD)))
	}
	if 4*checks.OneSided > res.Seeds*len(res.Parameters) {
		p.Answer = append(p.Answer, "Many runs one step from your values did not end well, so these directions describe only the runs that last, and not what ends the others.")
	}
	if checks.OneSided > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("A run on one side did not end well in %s, which used the other side alone.", words.Count(checks.OneSided, "difference")))
	}
	if res.Seeds < res.Setup.Seeds {
		p.Notes = append(p.Notes, lostSeeds(res))
	}
	p.Sections = append(p.Sections, Section{
		Heading: "Convergence",
		Text: []string{fmt.Sprintf("The loss compares paths step by step. It used %s and %s, with a finite-difference step of %v. These figures repeat it on parts of the same runs.",
			words.Count(res.Seeds, "seed"), words.Count(res.Runs, "run"), checks.Step)},
		Figures: []Figure{
			convergenceFigure("Leading eigenvalues by run length", "steps", checks.Length),
			convergenceFigure("Leading eigenvalues by burn-in", "steps of burn-in", checks.BurnIn),
		},
	})
}

func (p *Page) addConvergence(checks *sloppy.PathChecks) {
	if checks.Length.Converged && checks.BurnIn.Converged {
		p.Answer = append(p.Answer, fmt.Sprintf("The leading eigenvalues have converged in run length and burn-in: shorter runs or a longer burn-in move them by at most %s.",
			words.Percent(max(checks.Length.Change, checks.BurnIn.Change))))
		return
	}
	if !checks.Length.Converged {
		p.Answer = append(p.Answer, fmt.Sprintf("The leading eigenvalues have not converged in run length: shorter runs move them by %s. Raise --steps.", words.Percent(checks.Length.Change)))
	}
	if !checks.BurnIn.Converged {
		p.Answer = append(p.Answer, fmt.Sprintf("The leading eigenvalues have not converged in burn-in: a longer one moves them by %s. Raise --burn-in and --steps.", words.Percent(checks.BurnIn.Change)))
	}
}

func convergenceFigure(title, axis string, c sloppy.Convergence) Figure {
	f := Figure{Title: title, X: Axis{Label: axis}, Y: Axis{Label: "eigenvalue", Log: true}, Height: 240}
	for k := range c.Eigenvalues[0] {
		line := Layer{Mark: Line, Name: "λ" + string('₁'+rune(k))}
		for i, steps := range c.Steps {
			line.X, line.Y = append(line.X, float64(steps)), append(line.Y, c.Eigenvalues[i][k])
		}
		dots := line
		dots.Mark = Dot
		f.Layers = append(f.Layers, line, dots)
	}
	return f
}
