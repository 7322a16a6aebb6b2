package external

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	scriptEndings  = `\.(?i:py|r|jl|sh|awk|m|js|mjs|rb|pl|lua|nlogo|nls)`
	maxScriptBytes = 4 << 20 // a larger one is not searched
)

var (
	scriptName    = regexp.MustCompile(scriptEndings + `$`)
	scriptMention = regexp.MustCompile(`[\pL\pN_./-]+` + scriptEndings + `\b`)
	pythonImport  = regexp.MustCompile(`(?m)^[ \t]*(?:from[ \t]+([\pL\pN_.]+)[ \t]+)?import[ \t]+(\([^)]*\)|.*)`)
	shellVariable = regexp.MustCompile(`\$\w+/`)
	commentLine   = regexp.MustCompile(`(?m)^[ \t]*#.*`)
)

// addImports adds the user's scripts that the arguments or another script name or
// import. Repeating one stored run would miss an edit to a branch that it does not take.
func (s *sources) addImports(args []string) error {
	seen := map[string]bool{}
	for _, f := range s.watched {
		seen[f.path] = true
	}
	follow := func(names []string, folder string) error {
		for _, name := range names {
			for _, path := range []string{filepath.Join(folder, name), filepath.Join(s.dir, name), s.absolute(name)} {
				if !seen[path] && isFile(path) {
					if err := s.add(name, path, false); err != nil {
						return err
					}
				}
				seen[path] = true
			}
		}
		return nil
	}
	names := mentionedScripts(strings.Join(args[1:], " "))
	if i := slices.Index(args, "-m"); i > 0 && i+1 < len(args) {
		names = slices.Concat(names, moduleFiles(args[i+1]), moduleFiles(args[i+1]+".__main__"))
	}
	err := follow(names, s.dir)
	for i := 0; i < len(s.watched) && err == nil; i++ { // the list grows meanwhile
		if f := s.watched[i]; scriptName.MatchString(f.path) && f.info.Size() <= maxScriptBytes {
			var text []byte
			if text, err = os.ReadFile(f.path); err == nil {
				err = follow(importedNames(string(text)), filepath.Dir(f.path))
			}
		}
	}
	return err
}

// mentionedScripts passes over a variable that stands for a folder, as in $HERE/lib.sh.
func mentionedScripts(text string) []string {
	return scriptMention.FindAllString(shellVariable.ReplaceAllString(text, " "), -1)
}

// importedNames lists the scripts that a script may load. Most do not exist.
func importedNames(text string) []string {
	text = commentLine.ReplaceAllString(text, "")
	names := mentionedScripts(text)
	for _, statement := range pythonImport.FindAllStringSubmatch(text, -1) {
		from := statement[1]
		names = append(names, moduleFiles(from)...)
		if from != "" && !strings.HasSuffix(from, ".") {
			from += "."
		}
		for item := range strings.SplitSeq(strings.Trim(statement[2], "()"), ",") {
			if fields := strings.Fields(item); len(fields) > 0 {
				names = append(names, moduleFiles(from+strings.TrimSuffix(fields[0], ";"))...)
			}
		}
	}
	return names
}

// moduleFiles lists what Python may read to import a module such as "..farm.soil".
func moduleFiles(module string) (names []string) {
	dotted := strings.TrimLeft(module, ".")
	path := strings.Repeat("../", max(len(module)-len(dotted)-1, 0))
	for part := range strings.FieldsFuncSeq(dotted, func(r rune) bool { return r == '.' }) {
		names = append(names, path+part+".py", path+part+"/__init__.py")
		path += part + "/"
	}
	return names
}
