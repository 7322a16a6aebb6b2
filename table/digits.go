package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
)

// powersOfTen are those that a float holds exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// powersOfFive are those that fit in 64 bits.
var powersOfFive = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// mostDigits always fit in 64 bits.
const mostDigits = 19

// scanNumber reads a number, as programs print it and with mark as its decimal mark,
// from the start of text. Its length is zero if there is none. When the digits and
// their power of ten are both exact, one operation rounds correctly (Clinger 1990).
// The standard library takes the very large, the very small and the very long.
func scanNumber(text []byte, mark byte) (x float64, length int) {
	first := 0
	if len(text) > 0 && text[0] == '-' {
		first++
	}
	mantissa, end := scanDigits(text, first, 0)
	digits, power := end-first, 0
	if end < len(text) && text[end] == mark && mark != 0 {
		start := end + 1
		mantissa, end = scanEights(text, start, mantissa)
		mantissa, end = scanDigits(text, end, mantissa)
		digits, power = digits+end-start, start-end
	}
	if digits == 0 {
		return 0, 0
	}
	if digits > mostDigits { // unless they begin with zeros
		digits = len(bytes.TrimLeft(text[first:end], "0.,"))
	}
	if end+1 < len(text) && text[end]|0x20 == 'e' {
		start, sign := end+1, 1
		switch text[start] {
		case '-':
			start, sign = start+1, -1
		case '+':
			start++
		}
		var exponent uint64
		if exponent, end = scanDigits(text, start, 0); end == start || end > start+4 {
			return 0, 0
		}
		power += sign * int(exponent)
	}
	exact := digits <= mostDigits && mantissa <= 1<<53
	switch {
	case exact && power <= 0 && -power < len(powersOfTen):
		x = float64(int64(mantissa)) / powersOfTen[-power]
	case exact && power > 0 && power < len(powersOfTen):
		x = float64(int64(mantissa)) * powersOfTen[power]
	case digits <= mostDigits && power <= 0 && -power < len(powersOfFive):
		x = divide(mantissa, -power)
	default:
		if x, err := strconv.ParseFloat(string(text[:end]), 64); err == nil {
			return x, end
		}
		return 0, 0
	}
	return math.Float64frombits(math.Float64bits(x) | uint64(first)<<63), end
}

// divide is the float nearest to m/10^k. The quotient by 5^k has over 60 bits, and its
// last stands for any remainder, so rounding it once is right.
func divide(m uint64, k int) float64 {
	up, down := bits.LeadingZeros64(m), bits.LeadingZeros64(powersOfFive[k])
	m <<= up
	quotient, remainder := bits.Div64(m>>2, m<<62, powersOfFive[k]<<down)
	scale := math.Float64frombits(uint64(1023-62-up+down-k) << 52)
	return float64(int64(quotient|min(remainder, 1))) * scale
}

func scanDigits(text []byte, i int, value uint64) (uint64, int) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		value = value*10 + uint64(text[i]-'0')
	}
	return value, i
}

// scanEights is scanDigits for eight bytes at a time, while that many are left.
func scanEights(text []byte, i int, value uint64) (uint64, int) {
	const ones = 0x0101010101010101
	for n := 8; n == 8 && i+8 <= len(text); i += n {
		word := binary.LittleEndian.Uint64(text[i:]) ^ '0'*ones
		n = bits.TrailingZeros64((word+(0x80-10)*ones|word)&(0x80*ones)) / 8 // the bytes before the first above 9
		word <<= 64 - 8*n
		word = (word*10 + word>>8) & 0x00ff00ff00ff00ff // pairs, then fours, then all
		word = (word*100 + word>>16) & 0x0000ffff0000ffff
		value = value*(powersOfFive[n]<<n) + (word*10000+word>>32)&0xffffffff
	}
	return value, i
}
