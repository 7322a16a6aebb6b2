// Package dsge reads Dynare model files and solves them at first order.
//
// The model is the state of the file at its first stoch_simul. Nothing in a file
// is ever run: scalar arithmetic is evaluated, and a file that needs any other
// MATLAB is refused with its line and the reason.
package dsge

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/brink/brink/internal/recent"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge/internal/macro"
	"github.com/brink/brink/model/dsge/internal/syntax"
)

// version rises when the same file and request could give a different run.
const version = 2

// maxNotes is how many remarks on one file are kept.
const maxNotes = 50

// Error is a fault at a line and column of a model file.
type Error = macro.Error

// Options adjust the reading of a file. The zero value reads it as it is.
type Options struct {
	// Set replaces the last assignment of each name. It can supply a value that
	// the file would load from elsewhere, fix a derived parameter, or give a shock
	// e a standard deviation, as stderr_e.
	Set map[string]float64
	// Vary makes parameters of these numbers, which the file assigns but does not
	// declare. What is computed from them then follows. A derived value is refused,
	// and other names have no effect.
	Vary []string
	// SkipUnknown passes over names in Set that the file does not have.
	SkipUnknown bool
	// Describe, if not nil, may add meanings and ranges to the description.
	Describe func(*model.Description)
	// Files holds the model and what it includes. Nil means the disk.
	Files fs.FS
}

// Note says that something in a file was skipped or assumed.
type Note struct {
	File string `json:"file"`
	Line int    `json:"line"`
	Text string `json:"text"`
	// Warning marks a note that can make results differ from those of Dynare.
	Warning bool `json:"warning"`
}

func (n Note) String() string {
	return fmt.Sprintf("%s:%d: %s.", filepath.Base(n.File), n.Line, n.Text)
}

// Model is a DSGE model. Its parameters are the file's base values, and its
// outputs are the declared variables. It is safe for concurrent use.
type Model struct {
	description model.Description
	path        string
	notes       []Note

	text        *macro.Text
	file        *syntax.File
	equations   *equations
	calibration *calibration

	anchor   *anchor // the steady state at the file's own values, once it is known
	anchored bool
	anchorMu sync.Mutex

	laws recent.Cache[string, law] // by the parameters' exact values
}

// Load reads the model file at path. A fault in the file is an [*Error].
func Load(path string, opts Options) (m *Model, err error) {
	defer macro.Catch(&err)
	m = &Model{path: filepath.Base(path)}
	if m.text, err = macro.Expand(path, opts.read); err != nil {
		return nil, err
	}
	if m.file, err = syntax.Parse(m.text); err != nil {
		return nil, err
	}
	stem := strings.TrimSuffix(path, filepath.Ext(path))
	if _, err := opts.read(stem + "_steadystate.m"); !errors.Is(err, fs.ErrNotExist) {
		m.text.Fail(m.file.ModelAt, "the steady state comes from %s_steadystate.m, and brink runs no MATLAB; move its formulas into a steady_state_model block and rename that file", filepath.Base(stem))
	}
	m.equations = compileEquations(m.text, m.file)
	if m.calibration, err = interpret(m.text, m.file).calibrate(m.equations, opts); err != nil {
		return nil, err
	}
	m.collectNotes()
	if m.describe(filepath.Base(stem)); opts.Describe != nil {
		opts.Describe(&m.description)
	}
	return m, nil
}

func (o Options) read(path string) ([]byte, error) {
	stat, read := os.Stat, os.ReadFile
	if o.Files != nil {
		path = filepath.ToSlash(path)
		stat = func(name string) (fs.FileInfo, error) { return fs.Stat(o.Files, name) }
		read = func(name string) ([]byte, error) { return fs.ReadFile(o.Files, name) }
	}
	switch info, err := stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("cannot read %s: %w", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not an ordinary file", path)
	case info.Size() > macro.MaxBytes:
		return nil, fmt.Errorf("%s is larger than %d MB, which is the limit", path, macro.MaxBytes>>20)
	}
	return read(path)
}

func (m *Model) collectNotes() {
	notes := slices.Concat(m.file.Notes, m.calibration.notes)
	for i, used := range m.equations.usesShock {
		if shock := m.file.Shocks[i]; !used {
			notes = append(notes, syntax.Note{At: shock.At, Text: fmt.Sprintf("the shock %s is in no equation", shock.Name), Warning: true})
		}
	}
	if names := m.calibration.estimated; names != nil {
		notes = append(notes, syntax.Note{At: m.file.Estimated[0].At, Text: "never assigned, and so taken from estimated_params: " + words.List(names), Warning: true})
	}
	kept := map[bool]int{}
	for _, n := range notes {
		if kept[n.Warning]++; kept[n.Warning] <= maxNotes {
			at := m.text.Position(n.At)
			m.notes = append(m.notes, Note{at.File, at.Line, n.Text, n.Warning})
		}
	}
}

func (m *Model) describe(name string) {
	digest := sha256.Sum256(fmt.Append([]byte(m.text.Content), model.Description{Parameters: m.calibration.bases}.ParameterNames(), m.calibration.fileValues))
	m.description = model.Description{
		Name:       name,
		Summary:    fmt.Sprintf("DSGE model with %s and %s, solved at first order", words.Count(len(m.file.Variables), "variable"), words.Count(len(m.file.Shocks), "shock")),
		Version:    fmt.Sprintf("%d-%x", version, digest[:6]),
		Parameters: m.calibration.bases,
		Rules:      []model.Rule{{Name: Determinate, Meaning: "there is exactly one stable solution"}},
		Steps:      1200,
		BurnIn:     200,
	}
	for _, v := range m.file.Variables {
		m.description.Outputs = append(m.description.Outputs, model.Output{Name: v.Name, Meaning: v.LongName})
	}
	for _, n := range m.notes {
		if n.Warning {
			m.description.Notes = append(m.description.Notes, n.String())
		}
	}
	m.description.Notes = append(m.description.Notes, m.shocksOff()...)
}

// shocksOff warns of shocks that the equations use but that have no size.
func (m *Model) shocksOff() []string {
	var off []string
	example := ""
	for i, size := range m.calibration.replay(m.description.Setup().Values).sizes {
		if size == 0 && m.equations.usesShock[i] {
			off, example = append(off, m.file.Shocks[i].Name), sizeName(m.file, i)
		}
	}
	if off == nil {
		return nil
	}
	return []string{fmt.Sprintf("These shocks have size 0: %s. To switch one on, use for example --set %s=0.01.", words.List(off), example)}
}

// Describe implements [model.Model].
func (m *Model) Describe() model.Description { return m.description }

// ShockSizes names the parameters that are standard deviations of shocks. They
// are fixed unless asked for. A size that follows from other parameters is not one.
func (m *Model) ShockSizes() []string { return m.calibration.sizeNames }
