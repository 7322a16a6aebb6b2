package macro

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/brink/brink/model/dsge/internal/expr"
)

// A value is a float64, string, bool, array or tuple. None is ever modified.
type (
	value any
	array []value
	tuple []value
)

func kindOf(v value) string {
	switch v.(type) {
	case float64:
		return "real"
	case string:
		return "string"
	case bool:
		return "boolean"
	case tuple:
		return "tuple"
	}
	return "array"
}

func as[T any](at place, v value) T {
	t, ok := v.(T)
	if !ok {
		at.fail("this macro needs a value of type %s, not %s", kindOf(t), kindOf(v))
	}
	return t
}

func truth(at place, v value) bool {
	if number, ok := v.(float64); ok {
		return number != 0
	}
	return as[bool](at, v)
}

// elements returns those of an array or tuple; any other value stands alone.
func elements(v value) []value {
	switch v := v.(type) {
	case array:
		return v
	case tuple:
		return v
	}
	return []value{v}
}

// format writes a value as @{...} does.
func (x *expander) format(at place, v value) string {
	switch v := v.(type) {
	case float64:
		return strconv.FormatFloat(v, 'g', 15, 64)
	case bool:
		return strconv.FormatBool(v)
	case string:
		x.spend(at, len(v)/16)
		return v
	}
	x.enter(at)
	defer x.leave()
	var parts []string
	for _, e := range elements(v) {
		x.spend(at, 1)
		parts = append(parts, x.format(at, e))
	}
	if kindOf(v) == "tuple" {
		return "(" + strings.Join(parts, ", ") + ")"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (x *expander) equal(at place, a, b value) bool {
	x.enter(at)
	defer x.leave()
	switch a := a.(type) {
	case array, tuple:
		return kindOf(a) == kindOf(b) && slices.EqualFunc(elements(a), elements(b), func(a, b value) bool { return x.equal(at, a, b) })
	case string:
		x.spend(at, len(a)/16)
	}
	return a == b
}

func (x *expander) contains(at place, list []value, v value) bool {
	return slices.ContainsFunc(list, func(e value) bool { return x.equal(at, e, v) })
}

func (x *expander) operate(at place, op string, a, b value) value {
	x.spend(at, 1)
	switch op {
	case "==", "!=":
		return x.equal(at, a, b) == (op == "==")
	case "in":
		return x.contains(at, elements(b), a)
	}
	switch a := a.(type) {
	case float64:
		if f, ok := expr.Operator(op); ok {
			v := f.Apply(a, as[float64](at, b))
			if op[0] == '<' || op[0] == '>' {
				return v != 0
			}
			return v
		}
	case string:
		b := as[string](at, b)
		if x.spend(at, (len(a)+len(b))/16); op == "+" {
			return a + b
		}
		if op[0] == '<' || op[0] == '>' {
			return x.operate(at, op, float64(cmp.Compare(a, b)), 0.0)
		}
	case array:
		if op == "^" {
			product := a
			for n := as[float64](at, b); n > 1; n-- {
				product = x.combine(at, "*", product, a)
			}
			return product
		}
		return x.combine(at, op, a, as[array](at, b))
	}
	at.fail("%q does not apply to a value of type %s", op, kindOf(a))
	return nil
}

// combine joins two arrays, or takes their difference, union, intersection or
// Cartesian product.
func (x *expander) combine(at place, op string, a, b array) array {
	x.spend(at, 1+(len(a)+len(b))/4)
	keep := func(list, other array, inOther bool) array {
		return slices.DeleteFunc(slices.Clone(list), func(v value) bool { return x.contains(at, other, v) != inOther })
	}
	switch op {
	case "+":
		return slices.Concat(a, b)
	case "-":
		return keep(a, b, false)
	case "|":
		return slices.Concat(a, keep(b, a, false))
	case "&":
		return keep(b, a, true)
	case "*":
	default:
		at.fail("%q does not apply to arrays", op)
	}
	var product array
	for _, left := range a {
		for _, right := range b {
			pair := slices.Concat(elements(left), elements(right))
			x.spend(at, 1+len(pair))
			product = append(product, tuple(pair))
		}
	}
	return product
}

// sequence makes from:to or from:step:to.
func (x *expander) sequence(at place, bounds []value) array {
	if len(bounds) > 3 {
		at.fail("a range is from:to or from:step:to")
	}
	from, step, to := as[float64](at, bounds[0]), 1.0, as[float64](at, bounds[len(bounds)-1])
	if len(bounds) == 3 {
		step = as[float64](at, bounds[1])
	}
	if count := (to - from) / step; step != 0 && count > maxSteps {
		x.spend(at, maxSteps)
	}
	var list array
	for v := from; step > 0 && v <= to || step < 0 && v >= to; v += step {
		x.spend(at, 1)
		list = append(list, v)
	}
	return list
}

func (x *expander) index(at place, v value, indices []value) value {
	pick := func(length int) (picked []int) {
		for _, index := range indices {
			for _, e := range elements(index) {
				i := as[float64](at, e)
				if x.spend(at, 1); i != math.Trunc(i) || i < 1 || i > float64(length) {
					at.fail("the index %v is out of range; it must be a whole number from 1 to %d", i, length)
				}
				picked = append(picked, int(i)-1)
			}
		}
		return picked
	}
	if text, ok := v.(string); ok {
		var part []byte
		for _, i := range pick(len(text)) {
			part = append(part, text[i])
		}
		return string(part)
	}
	var part array
	list := elements(v)
	for _, i := range pick(len(list)) {
		part = append(part, list[i])
	}
	if len(part) == 1 {
		return part[0]
	}
	return part
}

func (x *expander) cast(at place, kind string, v value) value {
	x.spend(at, 1)
	switch kind {
	case "array":
		return array(elements(v))
	case "tuple":
		return tuple(elements(v))
	case "string":
		return x.format(at, v)
	}
	if list := elements(v); len(list) == 1 {
		v = list[0]
	}
	text := x.format(at, v)
	number, err := strconv.ParseFloat(strings.NewReplacer("true", "1", "false", "0").Replace(text), 64)
	if err != nil {
		at.fail("%.40q cannot be cast to %s", text, kind)
	}
	if kind == "bool" {
		return number != 0
	}
	return number
}

func (x *expander) builtin(at place, name string, arguments []value) value {
	x.spend(at, 1)
	if name == "mod" && len(arguments) == 2 { // with the sign of the first, unlike MATLAB's
		return math.Mod(as[float64](at, arguments[0]), as[float64](at, arguments[1]))
	}
	if f, ok := expr.Function(name, len(arguments)); ok {
		return f.Apply(as[float64](at, arguments[0]), as[float64](at, arguments[len(arguments)-1]))
	}
	if len(arguments) == 1 {
		v := arguments[0]
		length := len(elements(v))
		if text, ok := v.(string); ok {
			length = len(text)
		}
		switch name {
		case "length":
			return float64(length)
		case "isempty":
			return length == 0
		case "isboolean", "isreal", "isstring", "istuple", "isarray":
			return name == "is"+kindOf(v)
		case "sum":
			var sum value = 0.0
			for _, e := range elements(v) {
				sum = x.operate(at, "+", sum, e)
			}
			return sum
		}
	}
	at.fail("there is no macro function %s with %d arguments", name, len(arguments))
	return nil
}
