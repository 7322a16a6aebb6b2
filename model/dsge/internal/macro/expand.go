// Package macro expands Dynare's macro language: the @# directives and @{...}.
// It is a pass over text, made before comments are recognised.
package macro

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits, far above real use, past which a file is refused.
const (
	MaxBytes   = 16 << 20  // of one file, and of the expanded text
	maxSteps   = 2_000_000 // directives, lines and array elements handled
	maxNesting = 200       // of directives, includes, brackets and calls
)

// ReadFunc returns the content of a file.
type ReadFunc func(path string) ([]byte, error)

type expander struct {
	read      ReadFunc
	folders   []string // where includes are looked for; the main file's comes first
	parsed    map[string][]statement
	including []string

	variables map[string]value
	functions map[string]function

	out          strings.Builder
	spans        []span
	steps, depth int
}

// Expand reads the file at path and expands its macros.
func Expand(path string, read ReadFunc) (text *Text, err error) {
	defer Catch(&err)
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	main := decode(path, data)
	x := &expander{
		read: read, folders: []string{filepath.Dir(path)}, including: []string{filepath.Clean(path)},
		parsed: map[string][]statement{}, variables: map[string]value{}, functions: map[string]function{},
		spans: []span{{from: place{file: main}}},
	}
	x.out.Grow(len(main.text))
	x.applyOptions(main)
	x.run(parseFile(main))
	return &Text{Content: x.out.String(), spans: x.spans}, nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode honours a byte-order mark and otherwise keeps the bytes: only comments
// and labels hold anything but ASCII, so their encoding cannot change an answer.
func decode(name string, data []byte) *file {
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // bad bytes are replaced, never an error
	return &file{name, lineEnds.Replace(string(data))}
}

func (x *expander) run(body []statement) {
	for _, s := range body {
		s(x)
	}
}

// spend counts work, so that no file can keep the expander busy.
func (x *expander) spend(at place, steps int) {
	if x.steps += steps; x.steps > maxSteps {
		at.fail("the macros take more than %d steps; shorten the loops and arrays", maxSteps)
	}
}

// enter counts a level of nesting until leave is called.
func (x *expander) enter(at place) {
	x.spend(at, 1)
	if x.depth++; x.depth > maxNesting {
		at.fail("the macros nest more than %d deep", maxNesting)
	}
}

func (x *expander) leave() { x.depth-- }

func (x *expander) emit(text string, from place, computed bool) {
	x.spend(from, 1)
	if x.out.Len()+len(text) > MaxBytes {
		from.fail("the model expands to more than %d MB; shorten the loops", MaxBytes>>20)
	}
	last := x.spans[len(x.spans)-1]
	if computed || last.computed || last.from.plus(x.out.Len()-last.start) != from {
		x.spans = append(x.spans, span{x.out.Len(), from, computed})
	}
	x.out.WriteString(text)
}

func (x *expander) include(at place, name string) {
	path, body := x.find(at, name)
	if slices.Contains(x.including, path) {
		at.fail("the includes go round in a circle: %s includes %s", strings.Join(x.including, " includes "), path)
	}
	x.enter(at)
	x.including = append(x.including, path)
	x.run(body)
	x.including = x.including[:len(x.including)-1]
	x.leave()
}

func (x *expander) find(at place, name string) (path string, body []statement) {
	for _, folder := range x.folders {
		x.spend(at, 100) // a look at the disk
		path = resolve(folder, name)
		if body, ok := x.parsed[path]; ok {
			return path, body
		}
		data, err := x.read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			at.fail("cannot include %q: %v", name, err)
		}
		x.spend(at, len(data)/16)
		x.parsed[path] = parseFile(decode(path, data))
		return path, x.parsed[path]
	}
	at.fail("cannot include %q: there is no such file in %s", name, strings.Join(x.folders, " or "))
	return "", nil
}

func resolve(folder, name string) string {
	if name = strings.ReplaceAll(name, `\`, "/"); filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(folder, name)
}
