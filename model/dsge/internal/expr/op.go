package expr

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Op is an operation on one or two numbers.
type Op uint8

// The operations. Functions of one argument follow lastBinary, in the order of
// the table unaries.
const (
	constant Op = iota
	input
	alias
	mark

	Add
	Sub
	Mul
	Div
	Pow
	Ratio // Div, but zero whenever the numerator is
	maximum
	minimum
	modulo
	less
	greater
	atMost
	atLeast
	equal
	unequal
	lastBinary = unequal
	logarithm  = lastBinary + 1
)

var operators = map[string]Op{
	"+": Add, "-": Sub, "*": Mul, "/": Div, "^": Pow,
	"<": less, ">": greater, "<=": atMost, ">=": atLeast, "==": equal, "!=": unequal,
}

// Operator finds a binary operator by its symbol.
func Operator(symbol string) (Op, bool) {
	op, ok := operators[symbol]
	return op, ok
}

func flat(_, _ float64) float64 { return 0 }

func normalDensity(x float64) float64 { return math.Exp(-x*x/2) / (math.Sqrt2 * math.SqrtPi) }

// unaries holds each function with its slope at x, where its value is y.
var unaries = []struct {
	name  string
	value func(x float64) float64
	slope func(x, y float64) float64
}{
	{"log", math.Log, func(x, _ float64) float64 { return 1 / x }},
	{"exp", math.Exp, func(_, y float64) float64 { return y }},
	{"log10", math.Log10, func(x, _ float64) float64 { return 1 / (x * math.Ln10) }},
	{"sqrt", math.Sqrt, func(_, y float64) float64 { return 0.5 / y }},
	{"cbrt", math.Cbrt, func(_, y float64) float64 { return 1 / (3 * y * y) }},
	{"abs", math.Abs, func(x, _ float64) float64 { return sign(x) }},
	{"sign", sign, flat},
	{"floor", math.Floor, flat},
	{"ceil", math.Ceil, flat},
	{"round", math.Round, flat},
	{"trunc", math.Trunc, flat},
	{"sin", math.Sin, func(x, _ float64) float64 { return math.Cos(x) }},
	{"cos", math.Cos, func(x, _ float64) float64 { return -math.Sin(x) }},
	{"tan", math.Tan, func(_, y float64) float64 { return 1 + y*y }},
	{"asin", math.Asin, func(x, _ float64) float64 { return 1 / math.Sqrt(1-x*x) }},
	{"acos", math.Acos, func(x, _ float64) float64 { return -1 / math.Sqrt(1-x*x) }},
	{"atan", math.Atan, func(x, _ float64) float64 { return 1 / (1 + x*x) }},
	{"sinh", math.Sinh, func(x, _ float64) float64 { return math.Cosh(x) }},
	{"cosh", math.Cosh, func(x, _ float64) float64 { return math.Sinh(x) }},
	{"tanh", math.Tanh, func(_, y float64) float64 { return 1 - y*y }},
	{"asinh", math.Asinh, func(x, _ float64) float64 { return 1 / math.Sqrt(x*x+1) }},
	{"acosh", math.Acosh, func(x, _ float64) float64 { return 1 / math.Sqrt(x*x-1) }},
	{"atanh", math.Atanh, func(x, _ float64) float64 { return 1 / (1 - x*x) }},
	{"erf", math.Erf, func(x, _ float64) float64 { return 2 / math.SqrtPi * math.Exp(-x*x) }},
	{"erfc", math.Erfc, func(x, _ float64) float64 { return -2 / math.SqrtPi * math.Exp(-x*x) }},
	{"gamma", math.Gamma, func(x, y float64) float64 { return y * digamma(x) }},
	{"lgamma", func(x float64) float64 { y, _ := math.Lgamma(x); return y }, func(x, _ float64) float64 { return digamma(x) }},
	{"normpdf", normalDensity, func(x, y float64) float64 { return -x * y }},
	{"normcdf", func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }, func(x, _ float64) float64 { return normalDensity(x) }},
	{"norminv", normalQuantile, func(_, y float64) float64 { return 1 / normalDensity(y) }},
}

func normalQuantile(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	return mathext.NormalQuantile(p)
}

func digamma(x float64) float64 {
	if x < -200 { // gamma has underflowed, and the library would count up from x
		return 0
	}
	return mathext.Digamma(x)
}

// Function finds a function by its lower-case name and number of arguments.
func Function(name string, arguments int) (Op, bool) {
	if arguments == 2 {
		op, ok := map[string]Op{"max": maximum, "min": minimum, "mod": modulo, "power": Pow}[name]
		return op, ok
	}
	for i, u := range unaries {
		if (u.name == name || u.name == "log" && name == "ln") && arguments == 1 {
			return lastBinary + 1 + Op(i), true
		}
	}
	return 0, false
}

// Apply computes the operation. A function of one argument ignores b.
func (op Op) Apply(a, b float64) float64 {
	switch op {
	case alias, mark:
		return a
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Div:
		return a / b
	case Pow:
		return math.Pow(a, b)
	case Ratio:
		if a == 0 {
			return 0
		}
		return a / b
	case maximum:
		return max(a, b)
	case minimum:
		return min(a, b)
	case modulo:
		return a - b*math.Floor(a/b)
	case less, greater, atMost, atLeast, equal, unequal:
		if a != a || b != b {
			return math.NaN() // a value that does not exist must not become a plain "false"
		}
		return indicator([...]bool{a < b, a > b, a <= b, a >= b, a == b, a != b}[op-less])
	}
	return unaries[op-lastBinary-1].value(a)
}

// slopes gives the partial derivatives at a and b, where the value is y. At a
// tie, max and min follow their second argument, as in Dynare.
func (op Op) slopes(a, b, y float64) (da, db float64) {
	switch op {
	case alias, mark:
		return 1, 0
	case Add:
		return 1, 1
	case Sub:
		return 1, -1
	case Mul:
		return b, a
	case Div, Ratio:
		return 1 / b, -y / b
	case Pow:
		if a != 0 {
			return b * y / a, y * math.Log(a)
		}
		if b != 0 {
			da = b * math.Pow(a, b-1)
		}
		return da, 0
	case maximum:
		return indicator(a > b), indicator(a <= b)
	case minimum:
		return indicator(a < b), indicator(a >= b)
	case modulo:
		return 1, -math.Floor(a / b)
	case less, greater, atMost, atLeast, equal, unequal:
		return 0, 0
	}
	return unaries[op-lastBinary-1].slope(a, y), 0
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func sign(x float64) float64 {
	if x == 0 || x != x {
		return x
	}
	return math.Copysign(1, x)
}
