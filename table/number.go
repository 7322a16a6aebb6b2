package table

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

// powersOfTen are those that a float holds exactly.
var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

// scanNumber reads a number, as programs print it and with mark as its decimal mark,
// from the start of text. Its length is zero if there is none. When the digits and
// their power of ten are both exact, one operation rounds correctly (Clinger 1990);
// the standard library takes the rest.
func scanNumber(text []byte, mark byte) (x float64, length int) {
	first := 0
	if len(text) > 0 && text[0] == '-' {
		first++
	}
	mantissa, end := scanDigits(text, first, 0)
	digits, power := end-first, 0
	if end < len(text) && text[end] == mark {
		start := end + 1
		mantissa, end = scanDigits(text, start, mantissa)
		digits, power = digits+end-start, start-end
	}
	if digits == 0 {
		return 0, 0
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
	switch x = float64(int64(mantissa)); {
	case digits > 15 || max(power, -power) >= len(powersOfTen):
		if x, err := strconv.ParseFloat(string(text[:end]), 64); err == nil {
			return x, end
		}
		return 0, 0
	case power < 0:
		x /= powersOfTen[-power]
	default:
		x *= powersOfTen[power]
	}
	if first > 0 {
		x = -x
	}
	return x, end
}

func scanDigits(text []byte, i int, value uint64) (uint64, int) {
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		value = value*10 + uint64(text[i]-'0')
	}
	return value, i
}

// parsePlain reads a cell that is nothing but such a number.
func parsePlain(cell []byte, mark byte) (float64, bool) {
	x, length := scanNumber(cell, mark)
	return x, length > 0 && length == len(cell)
}

// reading is what a cell says, before the table's decimal mark is known.
type reading struct {
	kind  Kind
	value float64
	mark  byte // the decimal mark that value assumes; zero if it assumes none
	// twoWays is set for a cell such as 1,234, whose mark could also group thousands.
	twoWays bool
}

var (
	respell = strings.NewReplacer("−", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "’", "'", "d", "e") // Fortran writes 1d-3
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+(\.\d*)?|(\.\d{3})+(,\d*)?|('\d{3})+([.,]\d*)?|( \d{3})+([.,]\d*)?)$`)
)

// readCell reads any spelling of a number, a gap or a switch. All else is Text.
func readCell(cell []byte) reading {
	if x, ok := parsePlain(cell, '.'); ok {
		if point := bytes.IndexByte(cell, '.'); point >= 0 {
			return reading{Number, x, '.', couldGroup(cell, point)}
		}
		return reading{kind: Number, value: x}
	}
	if x, ok := parsePlain(cell, ','); ok {
		return reading{Number, x, ',', couldGroup(cell, bytes.IndexByte(cell, ','))}
	}
	const longest = 400 // the largest numbers, written out
	if len(cell) > longest {
		return reading{kind: Text}
	}
	text := strings.ToLower(string(cell))
	switch text {
	case "", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "+nan", "-nan(ind)", "nan(ind)", "null", "none", "missing", "-", "–", "—", ".":
		return reading{kind: Empty, value: math.NaN()}
	case "true":
		return reading{kind: Switch, value: 1}
	case "false":
		return reading{kind: Switch}
	case "inf", "+inf", "infinity", "+infinity":
		return reading{kind: Number, value: math.Inf(1)}
	case "-inf", "-infinity":
		return reading{kind: Number, value: math.Inf(-1)}
	}
	return readSpelledOut(respell.Replace(width.Narrow.String(text)))
}

// couldGroup reports whether a plain number's only mark could separate thousands.
func couldGroup(cell []byte, mark int) bool {
	whole := bytes.TrimLeft(cell[:mark], "+-")
	return len(cell)-mark == 4 && len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && !bytes.ContainsAny(cell, "eE")
}

// readSpelledOut reads numbers with grouped thousands, a plus sign or an exponent
// after a decimal comma.
func readSpelledOut(text string) reading {
	if strings.Trim(text, "0123456789+-e.,' ") != "" || strings.HasSuffix(text, ",") {
		return reading{kind: Text}
	}
	r := reading{kind: Number}
	if i := strings.LastIndexAny(text, ".,"); i >= 0 {
		r.mark = text[i]
	}
	if grouped.MatchString(text) {
		i := strings.IndexAny(text, ",.' ")
		if r.twoWays = text[i] == r.mark && len(text)-i == 4; !r.twoWays {
			if text[i] == r.mark {
				r.mark = otherMark(r.mark)
			}
			text = strings.ReplaceAll(text, text[i:i+1], "")
		}
	}
	var err error
	if r.value, err = strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err != nil && !errors.Is(err, strconv.ErrRange) {
		return reading{kind: Text}
	}
	return r
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// asThousands is the value of a two-way cell whose mark turns out to group thousands.
func asThousands(x float64) float64 { return math.Round(1000 * x) }
