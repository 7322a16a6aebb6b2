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
