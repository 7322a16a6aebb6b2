package report

import (
	"fmt"
	"math"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/sloppy"
	"github.com/brink/brink/space"
)

// Sloppy presents the stiff and sloppy directions at one point.
func Sloppy(d model.Description, res *sloppy.Result) Page {
	shown := withoutNull(res)
	page := Page{
		Title:  "Stiff and sloppy directions of " + d.Name,
		Answer: spectrumAnswer(res),
		Sections: []Section{{
			Heading: "Directions",
			Text:    []string{coordinates(res.Axes)},
			Figures: []Figure{spectrumFigure(shown), eigenvectorFigure(shown), cosineFigure(shown)},
			Tables:  []Table{spectrumTable(shown)},
		}},
		Data: spectrumData(res.Spectrum),
	}
	page.Notes = append(omissionNotes(res.LeftOut), res.Notes...)
	if res.Exact != nil {
		page.addExact(res)
	}
	if res.Behaviour != nil {
		page.addBehaviourChecks(d, res)
	}
	if res.Path != nil {
		page.addJumps(res.Path.Jumps, "The path loss takes its differences across each jump, so the jumps are part of the eigenvalues and directions.")
	}
	if res.Reduction != nil {
		page.addReduction(res)
	}
	if res.Moves != nil {
		page.addMoves(d, res)
	}
	if res.Path != nil {
		page.addPathChecks(res)
	}
	return page
}

func spectrumAnswer(res *sloppy.Result) []string {
	if res.Eigenvalues[0] <= 0 {
		return []string{flatAnswer(res)}
	}
	stiffest := combination(res.Parameters, res.Eigenvectors[0])
	value := "λ₁ = " + words.Number(res.Eigenvalues[0])
	if res.Low != nil {
		value += fmt.Sprintf(", 95%% interval %s to %s", words.Number(res.Low[0]), words.Number(res.High[0]))
	}
	if res.Path != nil && res.Path.LedByJumps {
		return []string{fmt.Sprintf("The stiffest direction is not resolved: %s (%s) measures a jump beside this point, not a slope, so λ₁ depends on --delta. "+
			"The behaviour loss, or a smaller --delta, gives the slopes on this side of it.", stiffest, value)}
	}
	if res.Resolved == 0 {
		return []string{fmt.Sprintf("The stiffest direction is not resolved; the best estimate is %s (%s). %s", stiffest, value, whatWouldHelp(res))}
	}
	answer := []string{fmt.Sprintf("The stiffest direction is %s (%s).", stiffest, value)}
	if scope := drifting(res); scope != "" {
		answer[0] += " " + scope
	}
	if len(res.Eigenvalues) == 1 {
		return answer
	}
	count := fmt.Sprintf("Resolved: %d of %d directions", res.Resolved, len(res.Eigenvalues))
	if res.Resolved == 1 && res.Behaviour != nil {
		return append(answer, fmt.Sprintf("%s. The next eigenvalue is at most %s of the first.", count, words.Digits(res.High[1]/res.Eigenvalues[0], 2)))
	}
	if res.Resolved == 1 {
		return append(answer, fmt.Sprintf("%s. The next eigenvalue is %s of the first.", count, words.Digits(res.Relative[1], 2)))
	}
	return append(answer, fmt.Sprintf("%s, spanning %s decades. The second is %s (λ₂/λ₁ = %s).", count,
		words.Digits(-math.Log10(res.Relative[res.Resolved-1]), 2), combination(res.Parameters, res.Eigenvectors[1]), words.Digits(res.Relative[1], 2)))
}

// drifting ties the answer to the runs' length, if an output is still on its way.
func drifting(res *sloppy.Result) string {
	if res.Behaviour == nil || res.Behaviour.Drifting == nil {
		return ""
	}
	return fmt.Sprintf("That holds for steps %d to %d only, since there is still a drift in %s.", res.Setup.BurnIn+1, res.Setup.Steps, words.Some(res.Behaviour.Drifting, 5))
}

// flatAnswer is for a largest eigenvalue of 0, which in a noisy model may hide an effect.
func flatAnswer(res *sloppy.Result) string {
	checks := res.Behaviour
	switch {
	case checks != nil && res.High == nil:
		return "The stiffest direction is not resolved. " + whatWouldHelp(res)
	case checks != nil && res.High[0] > sloppy.FlatEigenvalue:
		return fmt.Sprintf("The stiffest direction is not resolved: no effect stands clear of the noise (λ₁ has a 95%% interval of 0 to %s). %s", words.Number(res.High[0]), whatWouldHelp(res))
	case checks != nil && len(checks.Jumps) > 0:
		return "Apart from jumps, no parameter that was varied has a measurable effect at this point."
	}
	return "No parameter that was varied has a measurable effect on " + words.List(res.Setup.Outputs) + " at this point."
}

// coordinates says what a unit of distance means.
func coordinates(axes []space.Axis) string {
	var linear []string
	for _, a := range axes {
		if a.Scale == model.Linear {
			linear = append(linear, fmt.Sprintf("%s in %s", words.Number(a.Unit), a.Name))
		}
	}
	switch len(linear) {
	case 0:
		return "Distances are in log parameters: one unit is a factor e."
	case len(axes):
		return "Distances are linear: one unit is " + words.List(linear) + "."
	}
	return "Distances are in log parameters, where one unit is a factor e, except that it is " + words.List(linear) + "."
}

func lostSeeds(res *sloppy.Result) string {
	return fmt.Sprintf("Left out: %d of %d seeds, whose runs here or on both sides of a parameter jumped or did not end well.", res.Setup.Seeds-res.Seeds, res.Setup.Seeds)
}
