package macro

import (
	"regexp"
	"strings"
)

// Dynare takes command-line options from a comment on the first line that is not
// empty, as in "// --+ options: -Dsectors=2, nolog +--".
var (
	optionsLine = regexp.MustCompile(`^\s*//[ \t]*--\+[ \t]*options:([^+\n]*)\+--`)
	oneOption   = regexp.MustCompile(`[^,\s]+`)
)

// applyOptions acts on those that change the model.
func (x *expander) applyOptions(main *file) {
	line := optionsLine.FindStringSubmatchIndex(main.text)
	if line == nil {
		return
	}
	for _, bounds := range oneOption.FindAllStringIndex(main.text[line[2]:line[3]], maxSteps+1) {
		// The file is cut short, so that a value ends where its option does.
		at := place{&file{main.name, main.text[:line[2]+bounds[1]]}, line[2] + bounds[0]}
		x.spend(at, 1)
		switch option := at.file.text[at.offset:]; {
		case strings.HasPrefix(option, "-D"):
			new(fileParser).define(directive{"define", at, newExprParser(at.plus(len("-D")))})(x)
		case strings.HasPrefix(option, "-I"):
			x.folders = append(x.folders, resolve(x.folders[0], option[len("-I"):]))
		case strings.HasPrefix(option, "exclude_eqs"), strings.HasPrefix(option, "include_eqs"):
			at.fail("options that choose among the equations are not supported; write the equations as they should be")
		}
	}
}
