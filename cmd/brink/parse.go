package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/brink/brink/model"
)

func parseSet(text string) (name string, value float64, err error) {
	name, number, ok := cutAssignment(text)
	if !ok {
		return "", 0, fmt.Errorf("--set %s: write it as name=value", text)
	}
	if value, err = parseNumber(number); err != nil {
		return "", 0, fmt.Errorf("--set %s: %w", text, err)
	}
	return name, value, nil
}

func parseRanges(texts []string) (map[string]model.Range, error) {
	ranges := map[string]model.Range{}
	for _, text := range texts {
		name, bounds, ok := cutAssignment(text)
		low, high, hasColon := strings.Cut(bounds, ":")
		if !ok || !hasColon {
			return nil, fmt.Errorf("--range %s: write it as name=lo:hi", text)
		}
		var ends [2]float64
		for i, end := range []string{low, high} {
			var err error
			if ends[i], err = parseNumber(end); err != nil {
				return nil, fmt.Errorf("--range %s: %w", text, err)
			}
		}
		ranges[name] = model.Between(ends[0], ends[1])
	}
	return ranges, nil
}

// cutAssignment splits at the last "=", since a name may hold one and a number cannot.
func cutAssignment(text string) (name, value string, ok bool) {
	i := strings.LastIndex(text, "=")
	if i < 1 {
		return "", "", false
	}
	return strings.TrimSpace(text[:i]), text[i+1:], true
}

func parseNumber(text string) (float64, error) {
	switch text = strings.TrimSpace(text); strings.ToLower(text) {
	case "true", "on":
		return 1, nil
	case "false", "off":
		return 0, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a number; write one such as 0.25 or 1e-3", text)
	}
	return value, nil
}

func trimmed(names []string) []string {
	var out []string
	for _, name := range names {
		out = append(out, strings.TrimSpace(name))
	}
	return out
}

// parseFrom reads starting values. A bare number is that of the given output.
func parseFrom(texts []string, output string) (map[string]float64, error) {
	from := map[string]float64{}
	for _, text := range texts {
		name, number, ok := cutAssignment(text)
		if !ok {
			name, number = output, text
		}
		value, err := parseNumber(number)
		if err != nil {
			return nil, fmt.Errorf("--from %s: %w", text, err)
		}
		from[name] = value
	}
	return from, nil
}

// parseThreshold reads "x>1", "x<=0", "x=1" or "1", and says whether it gave a side.
func parseThreshold(text, output string) (t model.Stop, sided bool, err error) {
	spelt := strings.NewReplacer(">=", ">", "<=", "<", "≥", ">", "≤", "<").Replace(text)
	i := strings.LastIndexAny(spelt, "<>=")
	if t.Output = output; i > 0 {
		t.Output = strings.TrimSpace(spelt[:i])
	}
	if t.Level, err = parseNumber(spelt[i+1:]); err != nil {
		return t, false, fmt.Errorf("--threshold %s: write it as 'name>value' or 'name<value', in quotes, or as name=value", text)
	}
	t.Below = i >= 0 && spelt[i] == '<'
	return t, i >= 0 && spelt[i] != '=', nil
}
