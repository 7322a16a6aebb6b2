package study

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
)

const full = `# Café
[model]
command = ["./sim", "{zeta}", 30, "{seed}"]
name = "café"
output_file = "out.txt"
columns = ["step", "u"]
early_end = "Collapse"
exit_codes = { 3 = "no solution" }
time_step = "dt"
exits = "u >= 0.9"

[parameters]
zeta = { value = 0.3, min = 0.01, max = 1, meaning = "first" }
n = 200
dt = 0.5
on = { value = true }

[parameters."; rm é"]
value = 3
min = 0
type = "integer"
scale = "linear"

[outputs]
u = "unemployment"
"f(x)" = { secondary = true }

[settings]
steps = 1e3
seeds = 4
time_limit = "5m"

[[regimes]]
name = "low"
when = ["mean(u) < 0.1", "SD( f(x) )>=2"]

[[regimes]]
name = "other"
`

func read(t *testing.T, text, encodingName string) (external.Spec, error) {
	path := filepath.Join(t.TempDir(), "s.toml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	spec, err := Read(path, encodingName)
	spec.Dir, spec.Encoding = "", ""
	return spec, err
}

func TestReadsEveryKeyHoweverSaved(t *testing.T) {
	want := external.Spec{
		Description: model.Description{
			Name: "café", Steps: 1000, BurnIn: -1, Seeds: 4, TimeStep: "dt",
			Parameters: []model.Parameter{
				{Name: "zeta", Type: model.Real, Value: 0.3, Range: model.Between(0.01, 1), Search: model.Between(0.01, 1), Meaning: "first"},
				{Name: "n", Type: model.Integer, Value: 200, Fixed: true},
				{Name: "dt", Type: model.Real, Value: 0.5, Fixed: true},
				{Name: "on", Type: model.Switch, Value: 1},
				{Name: "; rm é", Type: model.Integer, Value: 3, Range: model.Between(0, math.Inf(1)), Scale: model.Linear},
			},
			Outputs: []model.Output{{Name: "u", Meaning: "unemployment"}, {Name: "f(x)", Secondary: true}},
			Exits:   []model.Stop{{Output: "u", Level: 0.9}},
			Rules: []model.Rule{
				{Name: "low", When: []model.Condition{{Statistic: model.Mean, Output: "u", In: model.Below(0.1)}, {Statistic: model.SD, Output: "f(x)", In: model.AtLeast(2)}}},
				{Name: "other"},
			},
		},
		Command: []string{"./sim", "{zeta}", "30", "{seed}"}, OutputFile: "out.txt", Columns: []string{"step", "u"}, Templates: map[string]string{},
		EarlyEnd: model.Collapse, ExitCodes: map[int]model.Outcome{3: model.NoSolution}, TimeLimit: 5 * time.Minute,
	}
	encoded := func(e encoding.Encoding) string {
		text, _ := e.NewEncoder().String(strings.ReplaceAll(full, "\n", "\r\n"))
		return text
	}
	for name, saved := range map[string][2]string{
		"plain":        {full},
		"marked":       {encoded(unicode.UTF8BOM)},
		"UTF-16":       {encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))},
		"Windows-1252": {encoded(charmap.Windows1252), "windows-1252"},
		"old Mac":      {strings.ReplaceAll(full, "\n", "\r")},
		"tabs":         {strings.ReplaceAll(full, " = ", "\t=\t")},
	} {
		if got, err := read(t, saved[0], saved[1]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v\n got %+v\nwant %+v", name, err, got, want)
		}
	}
}

func TestErrorsGiveTheLineAndAMend(t *testing.T) {
	const head = "[model]\ncommand = [\"sim\"]\n"
	const parameters = head + "[parameters]\n"
	var many strings.Builder
	for i := range maxKeys {
		fmt.Fprintf(&many, "p%d = 1\n", i)
	}
	for _, c := range []struct {
		text string
		line int
		mend string
	}{
		{"", 0, "write command ="},
		{"My study\n" + head, 1, "title with #"},
		{"[Model]\n", 1, `did you mean "model"`},
		{"command = [\"sim\"]\n", 1, "belongs under [model]"},
		{"format = 2\n", 1, "newer brink"},
		{"[model]\ncommand = \"sim -v\"\n", 2, "one item for each argument"},
		{"[model]\ncommand = [“sim”]\n", 2, "straight quotation"},
		{"[model]\ncommand = [\"C:\\sim\"]\n", 2, "paths with /"},
		{"[model]\ncommand = [\"sim\",\n  \"{rat}\"]\n[parameters]\nrate = 1\n", 3, `did you mean "rate"`},
		{"[model]\ncommand = [\"sim\", \">\", \"out\"]\n", 2, "needs a shell"},
		{"[model]\nworker = [\"sim\", \"{seed}\"]\n", 2, "write command"},
		{"[model]\nworker = [\"sim\"]\ncolumns = []\n", 3, "not to a worker"},
		{head + "# caf\xe9\n", 3, "--encoding"},
		{head + "steps = 5\n", 3, "belongs under [settings]"},
		{head + "depends = [\"nothing*\"]\n", 3, "matches nothing"},
		{head + "output_file = \"../out\"\n", 3, "inside the run's scratch folder"},
		{head + "time_step = 0.1\n", 3, "name of a parameter"},
		{head + "early_end = \"colapse\"\n", 3, `"collapse"`},
		{parameters + "a = 0,3\n", 4, "decimal point"},
		{parameters + "a = { value = 0,3, min = 0 }\n", 4, "decimal point"},
		{parameters + "a = { value = 1; min = 0 }\n", 4, "commas"},
		{parameters + "a = .3\n", 4, "0.5"},
		{parameters + "a = True\n", 4, "lower case"},
		{parameters + "β = 1\n", 4, `"β" = 2`},
		{parameters + "a = \"0.3\"\n", 4, "without quotation marks"},
		{parameters + "a = 1\na = 2\n", 5, "keep only one"},
		{parameters + "seed = 1\n", 4, "fills in {seed} itself"},
		{parameters + "a = { min = 0, max = 1 }\n", 4, "has no value"},
		{parameters + "a = { value = 1, maxx = 1 }\n", 4, `"max"`},
		{parameters + "a = { value = 2, min = 0, max = 1 }\n", 4, "from 0 to 1"},
		{parameters + "a = { value = 2, min = 3, max = 1 }\n", 4, "min must be the smaller"},
		{parameters + "a = { value = 2.5, type = \"integer\" }\n", 4, "whole number"},
		{parameters + "a = { value = 0, scale = \"log\" }\n", 4, `scale = "linear"`},
		{parameters + "a = nan\n", 4, "must be a number"},
		{parameters + "a = 9007199254740993\n", 4, "more digits"},
		{head + "[settings]\nburn-in = 5\n", 4, `"burn_in"`},
		{head + "[settings]\nsteps = 5\nburn_in = 5\n", 5, "must be less"},
		{head + "[settings]\ntime_limit = \"soon\"\n", 4, `"5m"`},
		{head + "[[regimes]]\nname = \"a\"\nwhen = \"mean(x) > 0,5\"\n", 5, "not a number"},
		{head + "[[regimes]]\nname = \"a\"\nwhen = \"mean(x)>0 and sd(x)<1\"\n", 5, "list several"},
		{head + "[[regimes]]\nname = \"a\"\n[[regimes]]\nname = \"b\"\n", 5, "can never match"},
		{parameters + many.String(), maxKeys, "may hold"},
		{head + strings.Repeat("a.", 1000) + "a = 1", 3, "may hold"},
		{head + strings.Repeat(" ", maxBytes), 0, "1 MB"},
	} {
		_, err := read(t, c.text, "")
		if fault, ok := errors.AsType[*Error](err); !ok || fault.Line != c.line || !strings.Contains(fault.Err.Error(), c.mend) {
			t.Errorf("%.80q gave %v; want line %d and %q", c.text, err, c.line, c.mend)
		}
	}
}

func FuzzStudy(f *testing.F) {
	f.Add([]byte(full))
	f.Add([]byte("model.worker = ['a']\nregimes = [{name = 'a', when = 'sd(x) < 1'}]\n[parameters]\na = {value = 1, unit = 2}\n"))
	path := filepath.Join(f.TempDir(), "s.toml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if strings.Contains(string(text), "depends") {
			t.Skip("it would list folders")
		}
		spec, err := parse(path, text)
		if _, ok := errors.AsType[*Error](err); err != nil && !ok {
			t.Fatalf("a bare error: %v", err)
		}
		for _, p := range spec.Description.Parameters {
			if err == nil && p.Check(p.Value) != nil {
				t.Fatalf("accepted %+v", p)
			}
		}
	})
}
