package external

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/brink/brink/internal/suggest"
)

// Reserved lists the placeholders that are not parameters.
func Reserved() []string { return []string{"seed", "structure_seed", "steps", "study", "scratch"} }

var (
	braces     = regexp.MustCompile(`\{\{[^{}\n]+\}\}|\{[^{}\n]+\}`)
	identifier = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
)

// template is text in which every odd piece is the name of a placeholder.
type template []string

// CheckPlaceholders returns an error if text holds a name in braces that is neither
// a parameter nor [Reserved]. Doubled braces give the name in single ones, and
// braces around anything else, as in JSON or ${HOME}, are left alone.
func CheckPlaceholders(text string, parameters []string) error {
	_, err := parseTemplate(text, parameters)
	return err
}

func parseTemplate(text string, parameters []string) (template, error) {
	known := slices.Concat(parameters, Reserved())
	isKnown := make(map[string]bool, len(known))
	for _, name := range known {
		isKnown[name] = true
	}
	var t template
	var literal strings.Builder
	done := 0
	for _, at := range braces.FindAllStringIndex(text, -1) {
		match := text[at[0]:at[1]]
		name := strings.Trim(match, "{}")
		literal.WriteString(text[done:at[0]])
		done = at[1]
		switch {
		case !isKnown[name] && (!identifier.MatchString(name) || strings.HasSuffix(text[:at[0]], "$")):
			literal.WriteString(match)
		case match[1] == '{':
			literal.WriteString("{" + name + "}")
		case !isKnown[name]:
			return nil, fmt.Errorf("%w (to keep the braces, write {%s})", suggest.Unknown("placeholder", name, known), match)
		default:
			t = append(t, literal.String(), name)
			literal.Reset()
		}
	}
	return append(t, literal.String()+text[done:]), nil
}

func (t template) fill(values map[string]string) string {
	var text strings.Builder
	for i, piece := range t {
		if i%2 == 1 {
			piece = values[piece]
		}
		text.WriteString(piece)
	}
	return text.String()
}
