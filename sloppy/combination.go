package sloppy

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/space"
)

// Combination is a function of several parameters that stands in for all of them.
type Combination struct {
	Formula    string   `json:"formula"`
	Parameters []string `json:"parameters"`
	// Exponents multiply the parameters' coordinates, so on log axes they are powers.
	Exponents []float64 `json:"exponents"`
}

// spare is a parameter that the Hessian suggests the model can do without.
type spare struct {
	axis int
	// like holds, by axis, the moves of other parameters that do what one unit of
	// this one does. They are all 0 if it does nothing.
	like   []float64
	effect float64 // the squared change that runs showed it to make alone
}

func (s spare) idle() bool { return floats.Norm(s.like, 1) == 0 }

// spares picks parameters one by one, each with the largest effect that those
// before it cannot imitate (Gram–Schmidt with pivoting), until the effects left
// are below limit. The others are spare.
func (s Spectrum) spares(limit float64) []spare {
	n := len(s.Parameters)
	rest, like, size := make([][]float64, n), make([][]float64, n), make([]float64, n)
	for i := range rest {
		for k, value := range s.Eigenvalues {
			if s.Low[k] > 0 {
				rest[i] = append(rest[i], math.Sqrt(value)*s.Eigenvectors[k][i])
			}
		}
		like[i], size[i] = make([]float64, n), floats.Norm(rest[i], 2)
	}
	left, picked := slices.Clone(size), make([]bool, n)
	for p := floats.MaxIdx(left); left[p] > limit; p = floats.MaxIdx(left) {
		picked[p], left[p] = true, 0
		for i := range rest {
			if !picked[i] {
				c := floats.Dot(rest[i], rest[p]) / floats.Dot(rest[p], rest[p])
				floats.AddScaled(rest[i], -c, rest[p])
				floats.AddScaled(like[i], -c, like[p])
				like[i][p] += c
				left[i] = floats.Norm(rest[i], 2)
			}
		}
	}
	// Rounding may use half the limit, and more of it where noise blurs the exponents.
	slack := min(limit, limit/2+math.Sqrt(s.High[n-1]))
	var spares []spare
	for i := range like {
		if picked[i] {
			continue
		}
		for p, c := range like[i] {
			if like[i][p] = 0; size[i] > limit && c != 0 {
				like[i][p] = simplest(c, slack/size[p])
			}
		}
		spares = append(spares, spare{axis: i, like: like[i]})
	}
	return spares
}

// largestDenominator bounds the fractions that exponents are rounded to.
const largestDenominator = 4

// simplest is the fraction with the least denominator within slack of x, else x
// to three digits. Runs confirm the rounded number, not the estimate.
func simplest(x, slack float64) float64 {
	for q := 1.0; q <= largestDenominator; q++ {
		if fraction := math.Round(x*q) / q; math.Abs(fraction-x) <= slack {
			return fraction
		}
	}
	unit := math.Pow(10, 2-math.Floor(math.Log10(math.Abs(x))))
	return math.Round(x*unit) / unit
}

// combinationOf joins a parameter with the spares that imitate it. It has only
// that parameter if none does.
func combinationOf(axes []space.Axis, lead int, spares []spare) Combination {
	exponents := make([]float64, len(axes))
	exponents[lead] = 1
	for _, s := range spares {
		exponents[s.axis] = s.like[lead]
	}
	for q := 1.0; q <= largestDenominator; q++ {
		if !slices.ContainsFunc(exponents, func(e float64) bool { return math.Abs(e*q-math.Round(e*q)) > 1e-9 }) {
			for i, e := range exponents {
				exponents[i] = math.Round(e * q)
			}
			break
		}
	}
	var c Combination
	var members []space.Axis
	for i, e := range exponents {
		if e != 0 {
			c.Parameters, c.Exponents, members = append(c.Parameters, axes[i].Name), append(c.Exponents, e), append(members, axes[i])
		}
	}
	if c.Exponents[0] < 0 {
		floats.Scale(-1, c.Exponents)
	}
	if c.Formula = product(members, c.Exponents); slices.ContainsFunc(members, func(a space.Axis) bool { return a.Scale == model.Linear }) {
		c.Formula = weightedSum(members, c.Exponents)
	}
	return c
}

// product writes "a·b²/c". The first exponent is positive.
func product(axes []space.Axis, exponents []float64) string {
	var above, below []string
	for i, e := range exponents {
		term := axes[i].Name
		switch size := math.Abs(e); size {
		case 1:
		case 2, 3, 4:
			term += string([]rune("²³⁴")[int(size)-2])
		default:
			term += "^" + words.Number(size)
		}
		if e > 0 {
			above = append(above, term)
		} else {
			below = append(below, term)
		}
	}
	switch top := strings.Join(above, "·"); len(below) {
	case 0:
		return top
	case 1:
		return top + "/" + below[0]
	default:
		return fmt.Sprintf("%s/(%s)", top, strings.Join(below, "·"))
	}
}

// weightedSum writes "a + 2·b − 0.5·ln|c|", in the parameters' own units.
func weightedSum(axes []space.Axis, exponents []float64) string {
	var text strings.Builder
	var first float64
	for i, e := range exponents {
		term := "ln|" + axes[i].Name + "|"
		if axes[i].Scale == model.Linear {
			term, e = axes[i].Name, e/axes[i].Unit
		}
		switch {
		case i == 0:
			first = e
		case e < 0:
			text.WriteString(" − ")
		default:
			text.WriteString(" + ")
		}
		if factor := words.Number(math.Abs(e / first)); factor != "1" {
			text.WriteString(factor + "·")
		}
		text.WriteString(term)
	}
	return text.String()
}
