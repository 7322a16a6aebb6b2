// Package suggest words the error for a name that is not known.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxListed is how many known names an error spells out.
const maxListed = 25

// Unknown returns the error for a name of the given kind ("parameter") that is
// not among known. It offers the nearest name, or lists them when none is near.
func Unknown(kind, name string, known []string) error {
	if near := Nearest(name, known); near != "" {
		return fmt.Errorf("unknown %s %q; did you mean %q?", kind, name, near)
	}
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q; there are none to choose from", kind, name)
	}
	list := strings.Join(known[:min(len(known), maxListed)], ", ")
	if len(known) > maxListed {
		list += fmt.Sprintf(" and %d more", len(known)-maxListed)
	}
	return fmt.Errorf("unknown %s %q; choose from %s", kind, name, list)
}

// Nearest returns the known name that is closest to name, ignoring case, or ""
// when none is close enough to be a slip or an abbreviation.
func Nearest(name string, known []string) string {
	typed := strings.ToLower(name)
	best, bestEdits := "", len(typed)/2+1
	for _, k := range known {
		candidate := strings.ToLower(k)
		edits := len(typed) - len(candidate) // a lower bound, which spares long names the full comparison
		if edits < bestEdits {
			edits = levenshtein.ComputeDistance(typed, candidate)
		}
		if len(typed) >= 3 && strings.HasPrefix(candidate, typed) {
			edits = min(edits, 1)
		}
		if edits < bestEdits {
			best, bestEdits = k, edits
		}
	}
	return best
}
