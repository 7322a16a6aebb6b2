package table

import (
	"slices"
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
	if len(text) < 6 || len(text) > 40 || !strings.ContainsAny(text, "0123456789") {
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
