package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/sloppy"
)

// maxJumpsTold keeps the answer short. The table holds the rest.
const maxJumpsTold = 3

const bendNote = "The response bends within the finite-difference step, which widens the intervals. A smaller --delta would narrow them, unless noise then hides the slope."

// wideScatter reports whether seeds differ enough for a warning: by half of each output's size.
func wideScatter(res *sloppy.Result) bool {
	return res.Behaviour.Scatter > 0.5*math.Sqrt(float64(len(res.Setup.Outputs)))
}

// addBehaviourChecks says what the behaviour Hessian rests on, and what lies
// beside the point that it does not describe.
func (p *Page) addBehaviourChecks(d model.Description, res *sloppy.Result) {
	checks := res.Behaviour
	if res.Resolved > 0 {
		p.Sections[0].Figures[2] = componentFigure(res.Spectrum)
	}
	p.addJumps(checks.Jumps, "The directions describe the slopes on this side of each jump, and not the jumps themselves.")
	if res.Seeds < res.Setup.Seeds {
		p.Notes = append(p.Notes, lostSeeds(res))
	}
	if wideScatter(res) && checks.Stopped != sloppy.StopWanders {
		p.Notes = append(p.Notes, fmt.Sprintf("Seeds at this point differ by up to %s times the output's size, a sign of two stable states or of runs that are too short. The slopes are averages over them.", words.Digits(checks.Scatter, 2)))
	}
	if res.Resolved > 0 && checks.Truncation[0] > 0.1*math.Sqrt(res.Eigenvalues[0]) {
		p.Notes = append(p.Notes, bendNote)
	}
	var shortened []string
	for _, name := range res.Parameters {
		if step, ok := checks.Shortened[name]; ok {
			shortened = append(shortened, fmt.Sprintf("%s (%s)", name, words.Number(step)))
		}
	}
	steps := fmt.Sprint(checks.Step)
	if shortened != nil {
		steps += ", shortened where the response bends or jumps: " + words.List(shortened)
	}
	seeds := words.Count(res.Seeds, "seed")
	if d.Deterministic {
		seeds = words.Count(res.Seeds, "repeat") + ", with parameters nudged by parts in a billion to reshuffle any chaos,"
	}
	table := Table{Columns: []string{"output", "feature", "share of λ₁", "weight", "scale"}}
	byShare := slices.SortedStableFunc(slices.Values(checks.Features), func(a, b sloppy.Feature) int { return cmp.Compare(b.Share, a.Share) })
	for _, f := range byShare[:min(len(byShare), 10)] {
		table.Rows = append(table.Rows, []string{f.Output, f.Name, fmt.Sprintf("%.1f%%", 100*f.Share), words.Number(f.Weight), words.Number(f.Scale)})
	}
	p.Sections = append(p.Sections, Section{
		Heading: "What changes along the stiffest direction",
		Text: []string{fmt.Sprintf("The loss compares runs by features that ignore timing: it is half the sum of weight × (change / scale)². It used %s and %s in all, with a finite-difference step of %s.",
			seeds, words.Count(res.Runs, "run"), steps)},
		Tables: []Table{table},
	})
	p.Data = append(p.Data, result.Table{
		Name:    "features",
		Columns: []string{"output", "feature", "weight", "scale", "share"},
		Rows: func(add func(...any)) {
			for _, f := range checks.Features {
				add(f.Output, f.Name, f.Weight, f.Scale, f.Share)
			}
		},
	})
}

// addJumps tells of the jumps, and of their meaning for the directions.
func (p *Page) addJumps(jumps []sloppy.Jump, meaning string) {
	if len(jumps) == 0 {
		return
	}
	table := Table{Columns: []string{"parameter", "between", "and", "what happens"}}
	var told []string
	for _, j := range jumps {
		size := words.Percent(j.Size) + " of"
		if j.Size >= 2 {
			size = words.Digits(j.Size, 2) + " times"
		}
		what := fmt.Sprintf("in %d of %s behaviour changes abruptly, by %s the output's size", j.Runs, words.Count(j.Tried, "seed"), size)
		if j.Cause != sloppy.AbruptChange {
			what = fmt.Sprintf("%d of %s ended in %q", j.Runs, words.Count(j.Tried, "run"), j.Cause)
		}
		table.Rows = append(table.Rows, []string{j.Parameter, words.Number(j.From), words.Number(j.To), what})
		commoner := func(other sloppy.Jump) bool {
			return other.Parameter == j.Parameter && other.Runs*j.Tried > j.Runs*other.Tried
		}
		if len(told) < maxJumpsTold && !slices.Contains(told, j.Parameter) && !slices.ContainsFunc(jumps, commoner) {
			told = append(told, j.Parameter)
			p.Answer = append(p.Answer, fmt.Sprintf("There is a jump as %s goes from %s to %s: %s.", j.Parameter, words.Number(j.From), words.Number(j.To), what))
		}
	}
	if more := len(jumps) - len(told); more > 0 {
		p.Answer = append(p.Answer, fmt.Sprintf("The report lists %s.", words.Count(more, "more jump")))
	}
	p.Notes = append(p.Notes, meaning+" \"brink map\" shows what lies beyond.")
	p.Sections = append(p.Sections, Section{Heading: "Jumps beside this point", Text: []string{meaning}, Tables: []Table{table}})
}

// whatWouldHelp is the advice for a leading direction that is not resolved.
func whatWouldHelp(res *sloppy.Result) string {
	const tied = "The two largest eigenvalues are too close to tell apart, so mixtures of their directions are about as stiff."
	switch {
	case res.Path != nil && res.Path.Bent:
		return bentAdvice(res.Path.Step)
	case res.Path != nil && res.Tied(0) && res.Path.Noise[0] < res.Eigenvalues[0]/2:
		return tied
	case res.Behaviour == nil:
		return "More seeds or longer runs would help."
	case res.Behaviour.Stopped == sloppy.StopWanders:
		return "No output has a steady state: seeds keep moving apart, as in a random walk, so the answer depends on --steps. " +
			"Longer runs would show whether they settle. If they do not, have the model give the change in each step."
	case res.Low == nil:
		return "It takes at least 3 seeds to tell an effect from noise."
	case res.Behaviour.Stopped == sloppy.StopStep:
		return bentAdvice(res.Behaviour.Step) + " With neither that nor --budget given, brink shortens the step where it must."
	case len(res.Low) > 1 && res.Low[1] > 0 && res.High[1] > res.Low[0]:
		return tied
	case wideScatter(res):
		return "Seeds behave very differently at this point; longer runs or a point further from a boundary would help."
	case len(res.Behaviour.Jumps) > 0:
		return "A smaller --delta or a point further from the jumps would help."
	case res.Behaviour.Stopped == sloppy.StopSeeds:
		return "More --seeds, longer runs or a larger --delta would help."
	}
	return fmt.Sprintf("A --budget above the %d runs made, longer runs or a larger --delta would help.", res.Runs)
}

func bentAdvice(step float64) string {
	return fmt.Sprintf("The response bends within the step of %v; try a --delta below %v.", step, step/2)
}

func componentFigure(s sloppy.Spectrum) Figure {
	f := Figure{
		Title:   "Components of the resolved directions",
		Caption: "Bars are 95% intervals. A parameter whose bar crosses 0 may have no part in the direction.",
		X:       Axis{Label: "component", Min: -1.05, Max: 1.05},
		Y:       Axis{Names: s.Parameters},
		Layers:  []Layer{{Mark: RuleX, X: []float64{0}, Faint: true}},
	}
	shown := min(s.Resolved, 3)
	for k := range shown {
		dots := Layer{Mark: Dot, Name: fmt.Sprint("direction ", k+1), X: s.Eigenvectors[k]}
		for i := range s.Parameters {
			dots.Y = append(dots.Y, float64(i)+0.22*(float64(k)-float64(shown-1)/2))
		}
		f.Layers = append(f.Layers, dots, Layer{Mark: Segment, Name: dots.Name, X: s.VectorsLow[k], X2: s.VectorsHigh[k], Y: dots.Y, Y2: dots.Y})
	}
	return f
}
