package runner

import (
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
)

// summarise fills in the statistics of a run that ended well, or changes its
// outcome if its numbers cannot be used.
func summarise(req model.Request, run *model.Run) error {
	if run.Outcome != model.OK {
		return nil
	}
	n := len(req.Outputs)
	if len(run.Series) != n {
		return fmt.Errorf("the model gave %d series for %d outputs", len(run.Series), n)
	}
	for k, series := range run.Series {
		if len(series) != run.Steps {
			return fmt.Errorf("the model gave %d values of %q for %d steps", len(series), req.Outputs[k], run.Steps)
		}
	}
	if n == 0 || run.Steps <= req.BurnIn {
		return nil
	}
	both := make([]float64, 2*n)
	means, sds := both[:n:n], both[n:]
	for k, series := range run.Series {
		kept := series[req.BurnIn:]
		if means[k], sds[k] = meanAndSD(kept); !stats.Finite(means[k]) || !stats.Finite(sds[k]) {
			run.Outcome = model.NotFinite
			run.Detail = fmt.Sprintf("%s is too large to summarise", req.Outputs[k])
			if t := slices.IndexFunc(kept, stats.NotFinite); t >= 0 {
				run.Detail = fmt.Sprintf("%s is %v at step %d", req.Outputs[k], kept[t], req.BurnIn+t+1)
			}
			return nil
		}
	}
	run.Mean, run.SD = means, sds
	return nil
}

// meanAndSD takes two passes. Measuring from the first value makes it exact for a
// constant series.
func meanAndSD(y []float64) (mean, sd float64) {
	n := float64(len(y))
	sum, _ := sumsAbout(y, y[0])
	mean = y[0] + sum/n
	_, squares := sumsAbout(y, mean)
	return mean, math.Sqrt(squares / n)
}

// sumsAbout adds up y − centre and its square, in two chains so that the additions
// overlap. The conversions forbid fused operations, which only some processors have.
func sumsAbout(y []float64, centre float64) (sum, squares float64) {
	var oddSum, oddSquares float64
	for ; len(y) >= 2; y = y[2:] {
		even, odd := y[0]-centre, y[1]-centre
		sum, squares = sum+even, squares+float64(even*even)
		oddSum, oddSquares = oddSum+odd, oddSquares+float64(odd*odd)
	}
	for _, last := range y {
		sum, squares = sum+(last-centre), squares+float64((last-centre)*(last-centre))
	}
	return sum + oddSum, squares + oddSquares
}
