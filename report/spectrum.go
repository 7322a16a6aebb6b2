package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/result"
	"github.com/brink/brink/sloppy"
)

// combination spells out the largest components of a unit vector, until they
// make up 95% of its square: "0.88 R + 0.33 gamma_p − 0.25 r".
func combination(names []string, v []float64) string {
	var text strings.Builder
	covered := 0.0
	for n, i := range bySize(v) {
		if covered >= 0.95 {
			break
		}
		if n == 6 {
			return text.String() + " + …"
		}
		switch {
		case n == 0 && v[i] < 0:
			text.WriteString("−")
		case v[i] < 0:
			text.WriteString(" − ")
		case n > 0:
			text.WriteString(" + ")
		}
		fmt.Fprintf(&text, "%.2f %s", math.Abs(v[i]), names[i])
		covered += v[i] * v[i]
	}
	return text.String()
}

// ranks names the directions "1", "2" and so on.
func ranks(n int) []string {
	names := make([]string, n)
	for k := range names {
		names[k] = strconv.Itoa(k + 1)
	}
	return names
}

func spectrumFigure(s sloppy.Spectrum) Figure {
	resolved := Layer{Mark: Dot, Name: "resolved"}
	unresolved := Layer{Mark: Dot, Name: "not resolved", Hollow: true}
	intervals := Layer{Mark: Segment}
	f := Figure{
		Title:   "Spectrum",
		Caption: "Each eigenvalue over the largest. A move of 1/√λ along a direction changes the output by about its own size, if the slope holds that far.",
		X:       Axis{Label: "direction", Names: ranks(len(s.Eigenvalues))},
		Y:       Axis{Label: "λ / λ₁", Log: true},
	}
	floor := math.Inf(1) // where a bar that reaches 0 ends
	for _, value := range slices.Concat(s.Eigenvalues, s.Low, s.High) {
		if value > 0 {
			floor = min(floor, value/3)
		}
	}
	for k, value := range s.Eigenvalues {
		dots, x := &unresolved, float64(k)
		if k < s.Resolved {
			dots = &resolved
		}
		dots.X, dots.Y = append(dots.X, x), append(dots.Y, s.Relative[k])
		dots.Labels = append(dots.Labels, fmt.Sprintf("λ = %s\n%s", words.Number(value), combination(s.Parameters, s.Eigenvectors[k])))
		if s.Low != nil {
			intervals.X, intervals.X2 = append(intervals.X, x), append(intervals.X2, x)
			intervals.Y, intervals.Y2 = append(intervals.Y, max(s.Low[k], floor)/s.Eigenvalues[0]), append(intervals.Y2, s.High[k]/s.Eigenvalues[0])
		}
	}
	if s.Low != nil {
		f.Caption += " Bars are 95% intervals over seeds; one that reaches the bottom includes 0."
	}
	if s.Eigenvalues[len(s.Eigenvalues)-1] <= 0 {
		f.Caption += " Eigenvalues that are not above 0 cannot be shown."
	}
	f.Layers = slices.DeleteFunc([]Layer{intervals, resolved, unresolved}, func(l Layer) bool { return l.X == nil })
	return f
}

// maxDirectionsShown keeps a heat map's cells wide enough to see.
const maxDirectionsShown = 40

func eigenvectorFigure(s sloppy.Spectrum) Figure {
	n := min(len(s.Eigenvalues), maxDirectionsShown)
	caption := "Each column is a direction, the stiffest on the left. Parameters of the same colour act together."
	if s.Resolved < n {
		caption += fmt.Sprintf(" From column %d on they are not resolved, and the pattern may be chance.", s.Resolved+1)
	}
	return Figure{
		Title:   "Eigenvectors",
		Caption: caption,
		X:       Axis{Label: "direction", Names: ranks(n)},
		Y:       Axis{Names: s.Parameters},
		Shade:   Shade{Label: "component", Diverging: true},
		Layers:  []Layer{Cells(n, len(s.Parameters), func(k, i int) float64 { return s.Eigenvectors[k][i] })},
	}
}

func cosineFigure(s sloppy.Spectrum) Figure {
	bars := Layer{Mark: Box}
	for k, cosine := range s.Cosines {
		bars.X, bars.X2 = append(bars.X, float64(k)-0.35), append(bars.X2, float64(k)+0.35)
		bars.Y, bars.Y2 = append(bars.Y, 0), append(bars.Y2, cosine)
		bars.Labels = append(bars.Labels, "nearest: "+s.Parameters[slices.Index(s.Eigenvectors[k], cosine)])
	}
	return Figure{
		Title:   "Cosine with the nearest parameter axis",
		Caption: "At 1 a direction is a single parameter; lower values are mixtures.",
		X:       Axis{Label: "direction", Names: ranks(len(s.Cosines))},
		Y:       Axis{Label: "cosine", Max: 1},
		Layers:  []Layer{bars},
	}
}

func spectrumTable(s sloppy.Spectrum) Table {
	table := Table{Columns: []string{"direction", "λ", "λ / λ₁", "resolved", "main components"}}
	for k, value := range s.Eigenvalues[:min(len(s.Eigenvalues), maxTableRows)] {
		text, resolved := words.Number(value), "no"
		if s.Low != nil {
			text += fmt.Sprintf(" (%s to %s)", words.Number(s.Low[k]), words.Number(s.High[k]))
		}
		if k < s.Resolved {
			resolved = "yes"
		}
		table.Rows = append(table.Rows, []string{strconv.Itoa(k + 1), text, words.Digits(s.Relative[k], 2), resolved, combination(s.Parameters, s.Eigenvectors[k])})
	}
	return table
}

func spectrumData(s sloppy.Spectrum) []result.Table {
	return []result.Table{{
		Name:    "spectrum",
		Columns: []string{"direction", "eigenvalue", "low", "high", "relative", "cosine", "resolved"},
		Rows: func(add func(...any)) {
			for k, value := range s.Eigenvalues {
				var low, high any
				if s.Low != nil {
					low, high = s.Low[k], s.High[k]
				}
				add(k+1, value, low, high, s.Relative[k], s.Cosines[k], k < s.Resolved)
			}
		},
	}, {
		Name:    "eigenvectors",
		Columns: []string{"direction", "parameter", "component"},
		Rows: func(add func(...any)) {
			for k, v := range s.Eigenvectors {
				for i, component := range v {
					add(k+1, s.Parameters[i], component)
				}
			}
		},
	}}
}
