package table

import (
	"bytes"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// parsePlain reads a number as programs print it, with mark as its decimal mark.
// Up to 15 digits and their power of ten are exact, so one division rounds
// correctly (Clinger 1990); the standard library takes the rest.
func parsePlain(cell []byte, mark byte) (float64, bool) {
	i, point, mantissa := 0, -1, uint64(0)
	if len(cell) > 0 && cell[0] == '-' {
		i++
	}
	first := i
	for ; i < len(cell); i++ {
		if digit := cell[i] - '0'; digit <= 9 {
			mantissa = mantissa*10 + uint64(digit)
		} else if cell[i] == mark && point < 0 {
			point = i
		} else {
			break
		}
	}
	digits, decimals := i-first, 0
	if point >= 0 {
		digits, decimals = digits-1, i-point-1
	}
	switch {
	case digits == 0:
		return 0, false
	case i == len(cell) && digits < len(powersOfTen):
		x := float64(mantissa) / powersOfTen[decimals]
		if first > 0 {
			x = -x
		}
		return x, true
	case i < len(cell) && cell[i]|0x20 != 'e', point >= 0 && mark != '.':
		return 0, false
	}
	x, err := strconv.ParseFloat(string(cell), 64)
	return x, err == nil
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
	return readSpelledOut(respell.Replace(text))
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
