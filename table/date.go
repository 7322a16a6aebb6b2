package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// dateLayouts are the spellings of a day, as package time writes them.
var dateLayouts = []string{
	"2006-1-2", "2006/1/2", "2006.1.2", "2.1.2006", "2.1.06",
	"2/1/2006", "1/2/2006", "2/1/06", "1/2/06", "2-1-2006", "1-2-2006",
	"2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006",
	"2006-01", "Jan 2006", "January 2006",
}

var clockLayouts = []string{
	"", " 15:04:05", "T15:04:05", " 15:04", "T15:04", " 15:04:05Z07:00", "T15:04:05Z07:00", "T15:04:05Z0700", " 3:04:05 PM", " 3:04 PM",
}

// parseDate reads a day in the given layout, with or without a time of day.
func parseDate(layout, text string) (time.Time, bool) {
	clocks := clockLayouts[:1]
	if strings.Contains(text, ":") {
		clocks = clockLayouts[1:]
	}
	for _, clock := range clocks {
		if t, err := time.Parse(layout+clock, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func isDate(text string) bool {
	if len(text) < 6 || len(text) > 40 || !strings.ContainsAny(text, "0123456789") || !strings.ContainsAny(text, "-/. ") {
		return false
	}
	// Spare rows split at the wrong separator the trial of every layout.
	if strings.ContainsAny(text, "\t;|\"") || strings.Count(text, ",") > 1 || strings.Count(text, ".") > 3 {
		return false
	}
	return slices.ContainsFunc(dateLayouts, func(layout string) bool {
		_, ok := parseDate(layout, text)
		return ok
	})
}

const secondsPerDay = 86400

// dates returns a column of dates as seconds since 1970. One layout must fit every
// cell. Order, "dmy" or "mdy", decides between two that do.
func (t *Table) dates(c *Column, order string) ([]float64, error) {
	if order != "" && order != "dmy" && order != "mdy" {
		return nil, fmt.Errorf(`the order of dates is %q; it must be "dmy" or "mdy"`, order)
	}
	var chosen []float64
	furthest := 0
	for _, layout := range dateLayouts {
		if order == "dmy" && layout[0] == '1' || order == "mdy" && (strings.HasPrefix(layout, "2/") || strings.HasPrefix(layout, "2-1")) {
			continue
		}
		seconds := parseDates(layout, c.Levels)
		if furthest = max(furthest, len(seconds)); len(seconds) < len(c.Levels) {
			continue
		}
		for level := range chosen {
			if chosen[level] != seconds[level] {
				return nil, t.errorf(t.Line(slices.Index(c.Values, float64(level))),
					"%q could have the day or the month first; say which, with --dates dmy or --dates mdy", c.Levels[level])
			}
		}
		chosen = seconds
	}
	if chosen == nil {
		return nil, t.errorf(t.Line(slices.Index(c.Values, float64(furthest))),
			"%q in column %q is not a number, nor a date spelled like the others; write dates as 2024-01-31", c.Levels[furthest], c.Name)
	}
	times := slices.Clone(c.Values)
	for row, level := range times {
		if !math.IsNaN(level) {
			times[row] = chosen[int(level)]
		}
	}
	return times, nil
}

// parseDates stops at the first text that does not fit the layout.
func parseDates(layout string, texts []string) (seconds []float64) {
	for _, text := range texts {
		date, ok := parseDate(layout, text)
		if !ok {
			break
		}
		seconds = append(seconds, float64(date.Unix())+float64(date.Nanosecond())/1e9)
	}
	return seconds
}

// packedDates reads numbers such as 20240131 as seconds since 1970, or returns nil.
func packedDates(values []float64) []float64 {
	var seconds []float64
	for _, x := range values {
		date, err := time.Parse("20060102", strconv.FormatFloat(x, 'f', -1, 64))
		if err != nil {
			return nil
		}
		seconds = append(seconds, float64(date.Unix()))
	}
	return seconds
}
