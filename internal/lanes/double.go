package lanes

import "math"

// Float64s is one float64.
type Float64s struct{ v float64 }

func BroadcastFloat64s(x float64) Float64s { return Float64s{x} }
func LoadFloat64s(s []float64) Float64s    { return Float64s{s[0]} }

func (x Float64s) Len() int          { return 1 }
func (x Float64s) Store(s []float64) { s[0] = x.v }

// MulAdd is x·y + z, which may round twice.
func (x Float64s) MulAdd(y, z Float64s) Float64s { return Float64s{x.v*y.v + z.v} }

func (x Float64s) Add(y Float64s) Float64s { return Float64s{x.v + y.v} }
func (x Float64s) Sub(y Float64s) Float64s { return Float64s{x.v - y.v} }
func (x Float64s) Min(y Float64s) Float64s { return Float64s{min(x.v, y.v)} }
func (x Float64s) Max(y Float64s) Float64s { return Float64s{max(x.v, y.v)} }

// Mul rounds its product, which the conversion keeps from fusing with a later Add.
func (x Float64s) Mul(y Float64s) Float64s { return Float64s{float64(x.v * y.v)} }

func (x Float64s) Div(y Float64s) Float64s { return Float64s{x.v / y.v} }
func (x Float64s) Sqrt() Float64s          { return Float64s{math.Sqrt(x.v)} }
func (x Float64s) ToBits() Uint64s         { return Uint64s{math.Float64bits(x.v)} }

func (x Float64s) Greater(y Float64s) Mask64s { return Mask64s{x.v > y.v} }

// Masked is x where m holds, else zero.
func (x Float64s) Masked(m Mask64s) Float64s {
	if m.holds {
		return x
	}
	return Float64s{}
}

// Mask64s is the result of one comparison.
type Mask64s struct{ holds bool }

// Uint64s is one uint64.
type Uint64s struct{ v uint64 }

func (x Uint64s) ShiftAllLeft(n uint64) Uint64s { return Uint64s{x.v << n} }
func (x Uint64s) BitsToFloat64() Float64s       { return Float64s{math.Float64frombits(x.v)} }
