// Package words puts numbers and lists into sentences.
package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Number gives x to three significant digits.
func Number(x float64) string { return Digits(x, 3) }

// Exact gives the shortest text that reads back as x, with an exponent only when it is
// very large or small.
func Exact(x float64) string {
	switch size := math.Abs(x); {
	case size == 0:
		return "0"
	case size >= 1e-6 && size < 1e15:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

// Digits gives x to n significant digits, with an exponent only when it is very
// large or small.
func Digits(x float64, n int) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', n, 64), 64)
	switch size := math.Abs(rounded); {
	case math.IsNaN(x):
		return "n/a"
	case size == 0:
		return "0"
	case size >= 1e-4 && size < 1e7:
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

// Percent gives a share as a percentage, to two significant digits.
func Percent(share float64) string { return Digits(100*share, 2) + "%" }

// Bytes gives a size such as "12.3 MB".
func Bytes(n int64) string {
	size, units := float64(n), []string{"bytes", "kB", "MB", "GB", "TB"}
	for size >= 999.5 && len(units) > 1 {
		size, units = size/1000, units[1:]
	}
	return Number(size) + " " + units[0]
}

// Duration gives a time such as "12 ms" or "3.5 hours", to two significant digits.
func Duration(seconds float64) string {
	units := []struct {
		name        string
		size, until float64
	}{{"µs", 1e-6, 1e-3}, {"ms", 1e-3, 1}, {"s", 1, 120}, {"minutes", 60, 7200}, {"hours", 3600, 172800}, {"days", 86400, 0}}
	for len(units) > 1 && seconds >= units[0].until {
		units = units[1:]
	}
	return Digits(seconds/units[0].size, 2) + " " + units[0].name
}

// Count gives "1 run" or "2 runs".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List gives "a", "a and b" or "a, b and c".
func List(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
}

// Some lists items, or the first few of many.
func Some(items []string, most int) string {
	if len(items) > most {
		items = append(items[:most-1:most-1], fmt.Sprint(len(items)-most+1, " more"))
	}
	return List(items)
}

// Shell gives a command line that a POSIX shell splits back into args.
func Shell(args ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-"
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = arg
		if arg == "" || arg[0] == '=' || strings.Trim(arg, plain) != "" { // zsh expands =name
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
