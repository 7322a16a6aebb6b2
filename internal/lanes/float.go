package lanes

import "math"

// Float32s is one float32.
type Float32s struct{ v float32 }

func BroadcastFloat32s(x float32) Float32s { return Float32s{x} }
func LoadFloat32s(s []float32) Float32s    { return Float32s{s[0]} }

func (x Float32s) Len() int          { return 1 }
func (x Float32s) Store(s []float32) { s[0] = x.v }

func (x Float32s) Add(y Float32s) Float32s { return Float32s{x.v + y.v} }
func (x Float32s) Sub(y Float32s) Float32s { return Float32s{x.v - y.v} }
func (x Float32s) Min(y Float32s) Float32s { return Float32s{min(x.v, y.v)} }
func (x Float32s) Max(y Float32s) Float32s { return Float32s{max(x.v, y.v)} }

func (x Float32s) Equal(y Float32s) Mask32s        { return mask(x.v == y.v) }
func (x Float32s) NotEqual(y Float32s) Mask32s     { return mask(x.v != y.v) }
func (x Float32s) Less(y Float32s) Mask32s         { return mask(x.v < y.v) }
func (x Float32s) LessEqual(y Float32s) Mask32s    { return mask(x.v <= y.v) }
func (x Float32s) Greater(y Float32s) Mask32s      { return mask(x.v > y.v) }
func (x Float32s) GreaterEqual(y Float32s) Mask32s { return mask(x.v >= y.v) }

// Mul converts its result so that the compiler cannot fuse it with a later sum.
func (x Float32s) Mul(y Float32s) Float32s { return Float32s{float32(x.v * y.v)} }
func (x Float32s) Div(y Float32s) Float32s { return Float32s{x.v / y.v} }

// MulAdd is x·y + z. It rounds twice, so on rare occasions its last bit differs
// from that of a fused instruction.
func (x Float32s) MulAdd(y, z Float32s) Float32s {
	return Float32s{float32(float64(x.v)*float64(y.v) + float64(z.v))}
}

func (x Float32s) Neg() Float32s { return Float32s{-x.v} }
func (x Float32s) Abs() Float32s {
	return Float32s{math.Float32frombits(math.Float32bits(x.v) &^ (1 << 31))}
}
func (x Float32s) Sqrt() Float32s { return Float32s{float32(math.Sqrt(float64(x.v)))} }

func (x Float32s) ConvertToInt32() Int32s { return Int32s{int32(x.v)} }
func (x Float32s) ToBits() Uint32s        { return Uint32s{math.Float32bits(x.v)} }

// Masked is x where m holds, else zero.
func (x Float32s) Masked(m Mask32s) Float32s {
	return Float32s{math.Float32frombits(math.Float32bits(x.v) & m.v)}
}

// IfElse is x where m holds, else y.
func (x Float32s) IfElse(m Mask32s, y Float32s) Float32s {
	return Float32s{math.Float32frombits(math.Float32bits(x.v)&m.v | math.Float32bits(y.v)&^m.v)}
}
