// Package adapters holds the starter studies that "brink init" writes, with the
// code that lets a model in Python, R or Julia serve as a worker.
package adapters

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/brink/brink/internal/suggest"
)

// StudyFile is the name of each starter's study file.
const StudyFile = "study.toml"

//go:embed */*.toml */*.py r/*.R julia/*.jl harvest.toml
var embedded embed.FS

// starters lists each kind's files besides its study file.
var starters = map[string][]string{
	"python":  {"python/model.py", "python/brink_worker.py"},
	"mesa":    {"mesa/model.py", "python/brink_worker.py"},
	"r":       {"r/model.R", "r/brink_worker.R"},
	"julia":   {"julia/model.jl", "julia/brink_worker.jl"},
	"command": {"command/sim.py"},
}

// Kinds lists the starters.
func Kinds() []string { return slices.Sorted(maps.Keys(starters)) }

// Write puts a starter of the given kind in dir and returns the paths of its
// files: the study file, the model, and any adapter. Where the user has a file with
// the model's name, the starter's gets the prefix "brink_". It writes nothing if it
// would have to replace a file.
func Write(dir, kind string) ([]string, error) {
	if starters[kind] == nil {
		return nil, suggest.Unknown("kind", kind, Kinds())
	}
	paths, texts := []string{filepath.Join(dir, StudyFile)}, [][]byte{studyFile(kind)}
	for _, name := range starters[kind] {
		paths, texts = append(paths, filepath.Join(dir, filepath.Base(name))), append(texts, read(name))
	}
	if _, err := os.Lstat(paths[1]); err == nil {
		name := filepath.Base(paths[1])
		paths[1] = filepath.Join(dir, "brink_"+name)
		texts[0] = bytes.ReplaceAll(texts[0], []byte(`"`+name+`"`), []byte(`"brink_`+name+`"`))
	}
	for _, path := range paths {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return nil, errors.Join(fmt.Errorf(`%s exists and is left as it is; name a new folder, as in "brink init starter"`, path), err)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	for i, path := range paths {
		if err := os.WriteFile(path, texts[i], 0o666); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func studyFile(kind string) []byte {
	text := read(kind + "/" + StudyFile)
	if kind != "mesa" { // the others are one model in four forms
		text = append(text, read("harvest.toml")...)
	}
	if runtime.GOOS == "windows" {
		text = bytes.ReplaceAll(text, []byte(`"python3"`), []byte(`"python"`))
	}
	return text
}

func read(name string) []byte {
	text, _ := embedded.ReadFile(name) // it is part of the program
	return text
}
