package table

import (
	"math"
	"regexp"
	"strings"
)

// Numbers with something around them, which are no labels. What it means cannot be told
// from the table: brackets mark a loss in accounts, but a standard error in a paper.
var (
	negative = regexp.MustCompile(`^\(([\d.,' ]*\d)\)$|^([\d.,' ]*\d) ?[-−]$`)
	wrapped  = regexp.MustCompile(`^(?:[\w.]*[(\[]+|[-<>~≈≤≥\p{Sc}]*)(.+?)[-−)\]%‰*\p{Sc}]*$`)
)

// mend says what to do about a cell that should be a number.
func mend(cell string) string {
	if parts := negative.FindStringSubmatch(cell); parts != nil {
		return "write a negative number as -" + parts[1] + parts[2]
	}
	if isWrapped(cell) {
		return "write the bare number"
	}
	return "mend the cell"
}

func isWrapped(cell string) bool {
	if !strings.ContainsAny(cell, "0123456789") {
		return false
	}
	parts := wrapped.FindStringSubmatch(cell)
	return parts != nil && parts[1] != cell && readCell(trim([]byte(parts[1]))).kind == Number
}

// areFaultyNumbers reports whether a column that began with a word is meant as numbers:
// most of its cells are, or all its values but one, or more than labels could explain.
func areFaultyNumbers(c *Column) bool {
	votes, numbers := make([]int, len(c.Levels)), 0
	for i, level := range c.Levels {
		switch kind := readCell([]byte(level)).kind; {
		case kind == Number || kind == Text && isWrapped(level):
			votes[i] = 1
		case kind != Empty:
			votes[i] = -1
		}
		if votes[i] >= 0 {
			numbers++
		}
	}
	balance := 0
	for _, level := range c.Values {
		if !math.IsNaN(level) {
			balance += votes[int(level)]
		}
	}
	return balance > 0 || len(votes) > 2 && numbers == len(votes)-1 || numbers > maxLevels && 10*numbers > len(votes)
}
