// Package study reads study files, which describe a user's own simulator in TOML.
// docs/study-files.md defines them.
package study

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/encoding"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/table"
)

// Format is the version of study files. A file that states none has version 1.
const Format = 1

// Limits on a study file, far above real use.
const (
	maxBytes     = 1 << 20
	maxKeys      = 20_000
	maxPathBytes = 1000
)

var (
	modelKeys   = []string{"command", "worker", "name", "summary", "depends", "time_step", "deterministic", "early_end", "exits"}
	commandKeys = []string{"templates", "output_file", "columns", "exit_codes", "encoding", "decimal"}
	settingKeys = []string{"steps", "burn_in", "seeds", "time_limit", "start_limit"}
)

// Read reads the study file at path, for [external.Open]. An empty encoding means
// UTF-8, or UTF-16 with a byte order mark. A fault in the file is an [*Error].
func Read(path, encodingName string) (external.Spec, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return external.Spec{}, fmt.Errorf(`there is no study file %s; "brink init" writes one to start from`, path)
	}
	if err != nil {
		return external.Spec{}, err
	}
	defer file.Close()
	decoded, err := table.Decode(file, encodingName)
	if err != nil {
		return external.Spec{}, err
	}
	text, err := io.ReadAll(io.LimitReader(decoded, maxBytes+1))
	switch {
	case errors.Is(err, encoding.ErrInvalidUTF8) || slices.Contains(text, 0):
		line := 1 + strings.Count(string(text), "\n")
		if err == nil {
			line = 0
		}
		return external.Spec{}, &Error{path, line, errors.New("the text is not UTF-8; save it as UTF-8, or name its encoding, as in --encoding windows-1252")}
	case err != nil:
		return external.Spec{}, err
	case len(text) > maxBytes:
		return external.Spec{}, &Error{path, 0, fmt.Errorf("it is larger than the limit of %d MB for a study file", maxBytes>>20)}
	}
	if !slices.Contains(text, '\n') {
		text = bytes.ReplaceAll(text, []byte("\r"), []byte("\n")) // lines as old Macs end them
	}
	spec, err := parse(path, text)
	if spec.Command != nil {
		spec.Encoding = cmp.Or(spec.Encoding, encodingName)
	}
	return spec, err
}

func parse(path string, text []byte) (external.Spec, error) {
	root, err := parseDocument(path, text)
	if err != nil {
		return external.Spec{}, err
	}
	if format := root.get("format"); format.whole(1, 1<<30) > Format {
		format.fail("this file has format %v, and this brink reads up to %d; install a newer brink", format.value, Format)
	}
	misplaced(root, "model", modelKeys, commandKeys)
	misplaced(root, "settings", settingKeys)
	root.allow("section", "model", "parameters", "outputs", "settings", "regimes", "format")
	spec := external.Spec{Dir: filepath.Dir(path)}
	d := &spec.Description
	d.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	d.Parameters = readParameters(root.get("parameters"), root.get("model").get("command").given())
	d.Outputs = readOutputs(root.get("outputs"))
	readModel(root.get("model"), &spec)
	readSettings(root.get("settings"), &spec)
	d.Rules = readRules(root.get("regimes"), *d)
	return spec, root.doc.err
}

// misplaced refuses keys in n that belong to another section.
func misplaced(n node, section string, keys ...[]string) {
	for _, key := range slices.Concat(keys...) {
		if e := n.get(key); e.given() {
			e.fail("%s belongs under [%s]; move it there", key, section)
		}
	}
}

func readModel(n node, spec *external.Spec) {
	misplaced(n, "settings", settingKeys)
	n.allow("key", slices.Concat(modelKeys, commandKeys)...)
	const example = `["python3", "sim.py", "{rate}", "{seed}", "{steps}"]`
	d := &spec.Description
	d.Name, d.Summary = cmp.Or(n.get("name").text(), d.Name), n.get("summary").text()
	d.Deterministic = n.get("deterministic").boolean()
	spec.Command, spec.Worker = arguments(n.get("command"), example), arguments(n.get("worker"), `["python3", "model.py"]`)
	switch {
	case spec.Command != nil && spec.Worker != nil:
		n.get("worker").fail("there is both a command and a worker; keep one")
	case spec.Command != nil:
		readCommand(n, spec)
	case spec.Worker != nil:
		for _, key := range commandKeys {
			if n.get(key).given() {
				n.get(key).fail("%s applies to a command, not to a worker; remove it", key)
			}
		}
		for i, item := range n.get("worker").items("") {
			for _, name := range append(d.ParameterNames(), "seed", "steps") {
				if strings.Contains(spec.Worker[i], "{"+name+"}") {
					item.fail("a worker gets %s in each request, not as an argument; for a program that starts once per run, write command", name)
				}
			}
		}
	default:
		n.fail("no simulator is named; under [model], write command = %s", example)
	}
	for _, item := range n.get("depends").items(`["lib", "*.csv"]`) {
		spec.Depends = append(spec.Depends, item.text())
		_, err := external.Matches(spec.Dir, item.text())
		item.check(err)
	}
	spec.EarlyEnd = model.Outcome(n.get("early_end").choice(string(model.Collapse), string(model.NoSolution), string(model.Crash), string(external.Hold)))
	step := n.get("time_step")
	d.TimeStep = as[string](step, `the name of a parameter; write time_step = "dt" here, and dt = 0.01 under [parameters]`)
	if _, err := d.ParameterIndex(d.TimeStep); step.given() && spec.Command != nil {
		step.check(err)
	}
	d.Exits = readExits(n.get("exits"), *d)
}

// arguments takes numbers as well as text, since fixed arguments often are.
func arguments(n node, example string) []string {
	var args []string
	for _, item := range n.items(example + ", with one item for each argument; no shell splits it") {
		switch value := item.value.(type) {
		case int64, float64:
			args = append(args, fmt.Sprint(value))
		default:
			args = append(args, item.text())
		}
	}
	if n.given() && (len(args) == 0 || args[0] == "") {
		n.fail("%s must start with a program, as in %s", n.name, example)
	}
	return args
}

func readCommand(n node, spec *external.Spec) {
	names := spec.Description.ParameterNames()
	for i, item := range n.get("command").items("") {
		item.check(external.CheckPlaceholders(spec.Command[i], names))
		if slices.Contains([]string{">", ">>", "<", "|", "&&", "2>&1"}, spec.Command[i]) {
			item.fail(`%s needs a shell, and none is used; remove it, or write ["sh", "-c", "..."]`, spec.Command[i])
		}
	}
	inScratch := func(at node, name string) string {
		if at.given() && !filepath.IsLocal(name) {
			at.fail("%q must be a relative name inside the run's scratch folder, so that runs do not share the file", name)
		}
		return name
	}
	spec.OutputFile = inScratch(n.get("output_file"), n.get("output_file").text())
	if strings.Contains(spec.OutputFile, "{") {
		n.get("output_file").fail("output_file takes no placeholders; each run has a folder of its own, so one name serves")
	}
	spec.Templates = map[string]string{}
	for _, e := range n.get("templates").entries() {
		path := as[string](e, `the path of a template, as in templates = { "input.txt" = "input.template" }`)
		spec.Templates[filepath.Clean(inScratch(e, e.name))] = path
		if _, err := external.Matches(spec.Dir, path); err != nil {
			e.fail("there is no template %s; paths start from the study file's folder", path)
		}
	}
	spec.Columns = n.get("columns").texts(`["step", "price", "", "volume"]`)
	spec.Encoding, spec.Decimal = n.get("encoding").text(), n.get("decimal").choice(".", ",")
	_, err := table.Decode(strings.NewReader(""), spec.Encoding)
	n.get("encoding").check(err)
	spec.ExitCodes = map[int]model.Outcome{}
	for _, e := range n.get("exit_codes").entries() {
		code, err := strconv.Atoi(e.name)
		if err != nil || code < 1 {
			e.fail(`%q is not an exit code above 0; write exit_codes = { 3 = "no solution" }`, e.name)
		}
		if spec.ExitCodes[code] = model.Outcome(e.text()); e.text() == "" {
			e.fail(`exit code %d needs an outcome, such as "collapse" or "no solution"`, code)
		}
	}
}

func readSettings(n node, spec *external.Spec) {
	misplaced(n, "model", modelKeys, commandKeys)
	if seed := n.get("seed"); seed.given() {
		seed.fail("the study's seed is given with --seed; seeds here is the number of runs at each point")
	}
	n.allow("setting", settingKeys...)
	d := &spec.Description
	d.Steps = n.get("steps").whole(1, model.MaxSamples)
	d.Seeds = n.get("seeds").whole(1, model.MaxSeeds)
	d.BurnIn = -1
	if burnIn := n.get("burn_in"); burnIn.given() {
		if d.BurnIn = burnIn.whole(0, model.MaxSamples); d.Steps > 0 && d.BurnIn >= d.Steps {
			burnIn.fail("burn_in is part of the %d steps, so it must be less; shorten it or raise steps", d.Steps)
		}
	}
	spec.TimeLimit, spec.StartLimit = duration(n.get("time_limit")), duration(n.get("start_limit"))
}

func duration(n node) time.Duration {
	const year = 365 * 24 * time.Hour
	var d time.Duration
	if text, ok := n.value.(string); ok {
		d, _ = time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	} else {
		d = time.Duration(max(0, min(n.number(), year.Seconds())) * float64(time.Second))
	}
	if n.given() && d <= 0 {
		n.fail(`%s must be a number of seconds above 0, or a length such as "90s", "5m" or "2h"`, n.name)
	}
	return d
}
