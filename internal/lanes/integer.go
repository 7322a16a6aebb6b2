package lanes

import (
	"math"
	"math/bits"
)

// Uint32s is one uint32.
type Uint32s struct{ v uint32 }

func BroadcastUint32s(x uint32) Uint32s { return Uint32s{x} }
func LoadUint32s(s []uint32) Uint32s    { return Uint32s{s[0]} }

func (x Uint32s) Len() int         { return 1 }
func (x Uint32s) Store(s []uint32) { s[0] = x.v }

func (x Uint32s) Add(y Uint32s) Uint32s { return Uint32s{x.v + y.v} }
func (x Uint32s) Sub(y Uint32s) Uint32s { return Uint32s{x.v - y.v} }
func (x Uint32s) Min(y Uint32s) Uint32s { return Uint32s{min(x.v, y.v)} }
func (x Uint32s) Max(y Uint32s) Uint32s { return Uint32s{max(x.v, y.v)} }

func (x Uint32s) Equal(y Uint32s) Mask32s        { return mask(x.v == y.v) }
func (x Uint32s) NotEqual(y Uint32s) Mask32s     { return mask(x.v != y.v) }
func (x Uint32s) Less(y Uint32s) Mask32s         { return mask(x.v < y.v) }
func (x Uint32s) LessEqual(y Uint32s) Mask32s    { return mask(x.v <= y.v) }
func (x Uint32s) Greater(y Uint32s) Mask32s      { return mask(x.v > y.v) }
func (x Uint32s) GreaterEqual(y Uint32s) Mask32s { return mask(x.v >= y.v) }

func (x Uint32s) Mul(y Uint32s) Uint32s    { return Uint32s{x.v * y.v} }
func (x Uint32s) And(y Uint32s) Uint32s    { return Uint32s{x.v & y.v} }
func (x Uint32s) AndNot(y Uint32s) Uint32s { return Uint32s{x.v &^ y.v} }
func (x Uint32s) Or(y Uint32s) Uint32s     { return Uint32s{x.v | y.v} }
func (x Uint32s) Xor(y Uint32s) Uint32s    { return Uint32s{x.v ^ y.v} }
func (x Uint32s) Not() Uint32s             { return Uint32s{^x.v} }

func (x Uint32s) ShiftAllLeft(n uint64) Uint32s  { return Uint32s{x.v << n} }
func (x Uint32s) ShiftAllRight(n uint64) Uint32s { return Uint32s{x.v >> n} }

func (x Uint32s) RotateAllLeft(n uint64) Uint32s { return Uint32s{bits.RotateLeft32(x.v, int(n))} }

func (x Uint32s) Masked(m Mask32s) Uint32s            { return Uint32s{x.v & m.v} }
func (x Uint32s) IfElse(m Mask32s, y Uint32s) Uint32s { return Uint32s{x.v&m.v | y.v&^m.v} }

func (x Uint32s) BitsToFloat32() Float32s { return Float32s{math.Float32frombits(x.v)} }
func (x Uint32s) BitsToInt32() Int32s     { return Int32s{int32(x.v)} }
func (x Uint32s) ConvertToInt32() Int32s  { return Int32s{int32(x.v)} }

// Int32s is one int32.
type Int32s struct{ v int32 }

func BroadcastInt32s(x int32) Int32s { return Int32s{x} }
func LoadInt32s(s []int32) Int32s    { return Int32s{s[0]} }

func (x Int32s) Len() int        { return 1 }
func (x Int32s) Store(s []int32) { s[0] = x.v }

func (x Int32s) Add(y Int32s) Int32s { return Int32s{x.v + y.v} }
func (x Int32s) Sub(y Int32s) Int32s { return Int32s{x.v - y.v} }
func (x Int32s) Min(y Int32s) Int32s { return Int32s{min(x.v, y.v)} }
func (x Int32s) Max(y Int32s) Int32s { return Int32s{max(x.v, y.v)} }

func (x Int32s) Equal(y Int32s) Mask32s        { return mask(x.v == y.v) }
func (x Int32s) NotEqual(y Int32s) Mask32s     { return mask(x.v != y.v) }
func (x Int32s) Less(y Int32s) Mask32s         { return mask(x.v < y.v) }
func (x Int32s) LessEqual(y Int32s) Mask32s    { return mask(x.v <= y.v) }
func (x Int32s) Greater(y Int32s) Mask32s      { return mask(x.v > y.v) }
func (x Int32s) GreaterEqual(y Int32s) Mask32s { return mask(x.v >= y.v) }

func (x Int32s) Mul(y Int32s) Int32s    { return Int32s{x.v * y.v} }
func (x Int32s) And(y Int32s) Int32s    { return Int32s{x.v & y.v} }
func (x Int32s) AndNot(y Int32s) Int32s { return Int32s{x.v &^ y.v} }
func (x Int32s) Or(y Int32s) Int32s     { return Int32s{x.v | y.v} }
func (x Int32s) Xor(y Int32s) Int32s    { return Int32s{x.v ^ y.v} }
func (x Int32s) Not() Int32s            { return Int32s{^x.v} }

func (x Int32s) ShiftAllLeft(n uint64) Int32s  { return Int32s{x.v << n} }
func (x Int32s) ShiftAllRight(n uint64) Int32s { return Int32s{x.v >> n} }

func (x Int32s) Neg() Int32s { return Int32s{-x.v} }
func (x Int32s) Abs() Int32s { return Int32s{max(x.v, -x.v)} }

func (x Int32s) Masked(m Mask32s) Int32s           { return Int32s{x.v & int32(m.v)} }
func (x Int32s) IfElse(m Mask32s, y Int32s) Int32s { return Int32s{x.v&int32(m.v) | y.v&^int32(m.v)} }

func (x Int32s) ConvertToFloat32() Float32s { return Float32s{float32(x.v)} }
func (x Int32s) ToBits() Uint32s            { return Uint32s{uint32(x.v)} }
