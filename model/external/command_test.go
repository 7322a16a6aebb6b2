//go:build unix

package external

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brink/brink/model"
	"github.com/brink/brink/runner"
)

func TestCommandOutcomes(t *testing.T) {
	for _, c := range []struct {
		name, fault string
		change      func(*Spec)
		outcome     model.Outcome
		detail      string
		x           []float64
	}{
		{name: "starting row", fault: `printf 'x y\n0 0\n1 0\n2 0\n3 0\n4 0\n'`, outcome: model.OK, x: []float64{1, 2, 3, 4}},
		{name: "decimal commas", fault: `printf 'Title\r\nx;y\r\n1,5;0\r\n2,5;0\r\n3;0\r\n4;0\r\n'`, outcome: model.OK, x: []float64{1.5, 2.5, 3, 4}},
		{name: "exit code", fault: `echo first >&2; echo no memory >&2; exit 3`, outcome: model.Crash, detail: "exit status 3: no memory"},
		{name: "complaint on standard output", fault: `echo bad rate; exit 2`, outcome: model.Crash, detail: "bad rate"},
		{name: "whole table, then a crash", fault: goodTable + `; kill -SEGV $$`, outcome: model.Crash, detail: "segmentation"},
		{name: "rubbish", fault: `echo hello world`, outcome: model.Crash, detail: `"hello world"`},
		{name: "binary", fault: `printf '\377\0\1'`, outcome: model.Crash, detail: "standard output"},
		{name: "rubbish cell", fault: `printf 'x,y\n1,1\n2,oops\n3,1\n4,1\n'`, outcome: model.Crash, detail: "oops"},
		{name: "silence", fault: `echo no licence >&2`, outcome: model.Crash, detail: "no licence"},
		{name: "half a table", fault: `printf 'x,y\n1,1\n2,1\n'`, outcome: model.EndedEarly, detail: "after 2 of 4 steps"},
		{name: "half a row", fault: `printf 'x,y\n1,1\n2,1\n3,1\n4'`, outcome: model.Crash, detail: "cut short"},
		{name: "half a number", fault: `printf 'x,y\n1,1\n2,1'`, outcome: model.Crash, detail: "breaks off"},
		{name: "too many rows", fault: `echo x,y; yes 1,2 | head -9`, outcome: model.Crash, detail: "one row for each"},
		{name: "missing column", fault: `echo x,z; yes 1,2 | head -4`, outcome: model.Crash, detail: `no output "y"`},
		{name: "gap in time", fault: `printf 'step,x,y\n1,1,1\n2,1,1\n4,1,1\n5,1,1\n'`, outcome: model.Crash, detail: "from 2 to 4"},
		{name: "flood", fault: `yes 1,2`, outcome: model.Crash, detail: "more than 32 MB"},
		{name: "flood of messages", fault: `yes no | head -c 3000000 >&2; exit 1`, outcome: model.Crash, detail: "exit status 1: no"},
		{
			name: "collapse", fault: `printf 'x,y\n1,1\n2,1\n'`, outcome: model.Collapse, x: []float64{1, 2},
			change: func(s *Spec) { s.EarlyEnd = model.Collapse },
		},
		{
			name: "hold", fault: `printf 'x,y\n1,1\n2,1\n'`, outcome: model.OK, x: []float64{1, 2, 2, 2},
			change: func(s *Spec) { s.EarlyEnd = Hold },
		},
		{
			name: "named exit code", fault: `exit 3`, outcome: model.NoSolution,
			change: func(s *Spec) { s.ExitCodes = map[int]model.Outcome{3: model.NoSolution} },
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			spec := faulty(t, c.fault)
			if c.change != nil {
				c.change(&spec)
			}
			m := open(t, spec)
			got := run(t, m, at(m, 1))
			if got.Outcome != c.outcome || !strings.Contains(got.Detail, c.detail) || c.x != nil && !slices.Equal(got.Series[0], c.x) {
				t.Errorf("got %q (%s) with %v", got.Outcome, got.Detail, got.Series)
			}
			if failed := c.outcome == model.Crash || c.outcome == model.EndedEarly; failed != (got.Failure != nil) || failed && len(got.Failure.Stderr) > 2000 {
				t.Errorf("the evidence is %+v", got.Failure)
			}
		})
	}
}

func TestFailureKeepsItsEvidence(t *testing.T) {
	spec := faulty(t, `echo $2 >>$D/tries; printf 'in %s\n\033broken\n' "$4" >&2; exit 7`)
	spec.Command = append(spec.Command, "{scratch}/out")
	m := open(t, spec)
	got := run(t, m, at(m, 1)).Failure
	want := &model.Failure{
		Command:  []string{got.Command[0], filepath.Join(spec.Dir, "sim.sh"), "1", "1", "4", "./out"},
		ExitCode: 7, Stderr: "in ./out\nbroken", Replay: "brink replay s.toml --set rate=1 --steps 4 --seed 1",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if tries := len(lines(spec.Dir, "tries")); tries != 2 {
		t.Errorf("the run was tried %d times", tries)
	}
}

func TestPassingCrashIsRetried(t *testing.T) {
	m := open(t, faulty(t, `if mkdir $D/once 2>/dev/null; then exit 1; fi; `+goodTable))
	if got := run(t, m, at(m, 1)); got.Outcome != model.OK {
		t.Errorf("got %q: %s", got.Outcome, got.Detail)
	}
}

func TestModelThatAlwaysFailsStopsAlikeForAnyJobs(t *testing.T) {
	var messages []string
	spec := script(t, `echo $2 >>$D/tries; echo "no licence for seed $2" >&2; exit 9`)
	spec.Description.Outputs = []model.Output{{Name: "x"}}
	for _, jobs := range []int{1, 5} {
		m := open(t, spec)
		var reqs []model.Request
		for n := range 200 {
			reqs = append(reqs, m.Describe().Request(m.Describe().Setup(), []float64{0.3}, n+10))
		}
		_, err := runner.New(m, runner.Options{Jobs: jobs}).All(t.Context(), reqs)
		wantError(t, err, "fails every time", "exit status 9", "no licence for seed 1\n", "brink replay")
		messages = append(messages, err.Error())
	}
	if tries := len(lines(spec.Dir, "tries")); messages[0] != messages[1] || tries > 20 {
		t.Errorf("after %d tries: %q", tries, messages)
	}
	spec.Description.Outputs = nil
	_, err := Open(t.Context(), spec)
	wantError(t, err, "fails every time", "no licence")
}

func TestModelThatFailsOnlyAtItsOwnValuesGoesOn(t *testing.T) {
	m := open(t, script(t, `[ $1 = 0.5 ] && exit 1; `+goodTable))
	if got := run(t, m, at(m, 0.5)); got.Outcome != model.Crash {
		t.Errorf("got %q", got.Outcome)
	}
}

func TestEarlyEndsStopAStudyOnlyIfAllAlike(t *testing.T) {
	m := open(t, script(t, `printf 'x\n5\n6\n'`))
	_, err := m.Run(t.Context(), at(m, 0.5))
	wantError(t, err, "after 2 of 4 steps", "early_end")
	m = open(t, script(t, `echo x; yes 5 | head -$(($2 % 2 + 1))`))
	if got := run(t, m, at(m, 0.5)); got.Outcome != model.EndedEarly {
		t.Errorf("got %q", got.Outcome)
	}
}

// hang leaves a child in the group, and where that can be found, one outside it.
func hang() string {
	text := `sleep 300 & a=$!; b=; `
	if runtime.GOOS == "linux" {
		text += `setsid sleep 300 & b=$!; `
	}
	return text + `echo $$ $a $b >>$D/pids; echo yes >$D/hung; wait`
}

// runUntilTimeout makes the run that hangs under a short limit, and raises that limit
// if a busy machine did not get as far. Other runs keep the usual one.
func runUntilTimeout(t *testing.T, m *Model) (got model.Run) {
	defer func() { m.spec.TimeLimit = defaultTimeLimit }()
	m.verdicts[m.description.Steps] = nil // so no trial runs are made
	for limit := 200 * time.Millisecond; len(lines(m.spec.Dir, "hung")) == 0 && limit < time.Minute; limit *= 2 {
		m.spec.TimeLimit = limit
		got = run(t, m, at(m, 1))
	}
	return got
}

func TestTimeLimitEndsEveryChild(t *testing.T) {
	t.Parallel()
	spec := faulty(t, hang())
	if got := runUntilTimeout(t, open(t, spec)); got.Outcome != model.Timeout || got.Failure == nil {
		t.Errorf("got %+v", got)
	}
	wantEnded(t, spec.Dir)
}

func TestCancellingEndsEveryChild(t *testing.T) {
	spec := faulty(t, `echo $PWD >$D/scratch; `+hang())
	m := open(t, spec)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { _, err := m.Run(ctx, at(m, 1)); ended <- err }()
	eventually(t, "it starts", func() bool { return len(lines(spec.Dir, "pids")) > 0 })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantEnded(t, spec.Dir)
	if _, err := os.Stat(lines(spec.Dir, "scratch")[0]); err == nil {
		t.Error("the scratch folder was left")
	}
}

func TestStragglerDoesNotOutliveItsRun(t *testing.T) {
	spec := faulty(t, `sleep 300 & echo $! >$D/pids; `+goodTable)
	m := open(t, spec)
	if got := run(t, m, at(m, 1)); got.Outcome != model.OK {
		t.Errorf("got %q", got.Outcome)
	}
	wantEnded(t, spec.Dir)
}

func TestTemplatesDependenciesAndOutputFile(t *testing.T) {
	spec := script(t, `echo working; . ./in/put.sh; for i in 1 2 3; do echo "$i $r $(cat in/data) 9"; done >out.txt`)
	write(t, spec.Dir, "input.template", `r={rate}; unused='{"a": {seed}} {{rate}} ${HOME}'`)
	write(t, spec.Dir, "in/data", "7")
	write(t, spec.Dir, "out.txt", "the user's own")
	spec.Command, spec.Description.Steps = []string{"sh", "sim.sh", "out.txt"}, 0
	spec.Templates, spec.Depends = map[string]string{"in/put.sh": "input.template"}, []string{"."}
	spec.OutputFile, spec.Columns = "out.txt", []string{"step", "r", "data"}
	m := open(t, spec)
	got := run(t, m, at(m, 0.25))
	if want := [][]float64{{0.25, 0.25, 0.25}, {7, 7, 7}}; !reflect.DeepEqual(got.Series, want) {
		t.Errorf("got %+v", got)
	}
	if len(lines(spec.Dir, "out.txt")) != 3 || isFile(filepath.Join(spec.Dir, "in/put.sh")) {
		t.Error("a run wrote in the user's folder")
	}
	spec.OutputFile = "other.txt"
	spec.Depends = []string{"in"}
	_, err := Open(t.Context(), spec)
	wantError(t, err, "did not write other.txt", "out.txt", "working")
}

func TestHostileNamesStayText(t *testing.T) {
	spec := script(t, `printf '"</script>","=1+1"\n%s,1\n' "$1"`)
	spec.Description.Parameters[0].Name, spec.Description.Steps = "; rm x", 0
	spec.Command = []string{"sh", "sim.sh", "{; rm x}"}
	m := open(t, spec)
	req := at(m, 0.125)
	if got := run(t, m, req); got.Series[0][0] != 0.125 || !slices.Equal(req.Outputs, []string{"</script>", "=1+1"}) {
		t.Errorf("got %v for %q", got.Series, req.Outputs)
	}
	if replay := m.replayCommand(req); !strings.Contains(replay, `--set '; rm x=0.125'`) {
		t.Errorf("got %s", replay)
	}
}

func TestStoppingRuleCutsACommandsTable(t *testing.T) {
	m := open(t, faulty(t, `printf 'x,y\n10,1\n20,1\n30,1\n'`))
	req := at(m, 1)
	req.Stop = []model.Stop{{Output: "x", Level: 25}, {Output: "x", Level: 15}}
	if got := run(t, m, req); got.Outcome != model.OK || got.Steps != 2 || len(got.Series[1]) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestCommandIsEndedAtAStoppingRule(t *testing.T) {
	for _, first := range []string{"0", "1"} { // with and without the starting state
		// Left alone, a long run would hang.
		spec := script(t, `echo x; if [ $3 -gt 9000 ]; then seq `+first+` 9000; sleep 300; else seq `+first+` $3; fi`)
		spec.TimeLimit = 2 * time.Minute
		m := open(t, spec)
		req := at(m, 1)
		req.Steps, req.Stop = 1_000_000, []model.Stop{{Output: "x", Level: 2500}}
		if got := run(t, m, req); got.Outcome != model.OK || got.Steps != 2500 || got.Series[0][0] != 1 {
			t.Errorf("from %s: %q (%s) after %d steps", first, got.Outcome, got.Detail, got.Steps)
		}
	}
}

func TestVersionFollowsWhatDeterminesARun(t *testing.T) {
	version := func(change func(*Spec)) string {
		spec := script(t, goodTable)
		write(t, spec.Dir, "lib/a", "1")
		write(t, spec.Dir, "config", "1")
		write(t, spec.Dir, "template", "1")
		spec.Description.Outputs = []model.Output{{Name: "x"}}
		spec.Command, spec.Depends, spec.Templates = append(spec.Command, "--config=config"), []string{"li*"}, map[string]string{"in": "template"}
		change(&spec)
		return open(t, spec).Describe().Version
	}
	edit := func(name string) func(*Spec) { return func(s *Spec) { write(t, s.Dir, name, "2") } }
	base := version(func(*Spec) {})
	for i, change := range []func(*Spec){
		edit("sim.sh"), edit("config"), edit("template"), edit("lib/a"), edit("lib/new"),
		func(s *Spec) { s.Command = append(s.Command, "-v") },
		func(s *Spec) { s.Columns = []string{"x"} },
		func(s *Spec) { s.EarlyEnd = Hold },
	} {
		if version(change) == base {
			t.Errorf("change %d kept the version", i)
		}
	}
	for i, change := range []func(*Spec){
		edit("notes"), edit("lib/__pycache__/a"),
		func(s *Spec) {
			s.Description.Parameters[0].Value, s.Description.Steps, s.TimeLimit = 0.7, 9, time.Minute
		},
	} {
		if version(change) != base {
			t.Errorf("change %d altered the version", i)
		}
	}
}

func TestEditDuringAStudyStopsIt(t *testing.T) {
	spec := script(t, `echo >>$4; `+goodTable)
	write(t, spec.Dir, "log", "")
	spec.Command = append(spec.Command, "log")
	m := open(t, spec)
	run(t, m, at(m, 1)) // its own log is no edit
	write(t, spec.Dir, "sim.sh", goodTable)
	var err error
	eventually(t, "the edit is seen", func() bool { _, err = m.Run(t.Context(), at(m, 1)); return err != nil })
	wantError(t, err, "sim.sh changed")
}

func TestVersionFollowsImports(t *testing.T) {
	files := map[string]string{
		"sim.sh":           ". $D/lib.sh\n# see plot.py\npython3 main.py",
		"lib.sh":           `Rscript -e 'source("r/fit.R")'`,
		"r/fit.R":          "",
		"main.py":          "import os, rules as r\nfrom farm import (\n  soil,\n)\nplot = 1",
		"rules.py":         "",
		"farm/__init__.py": "",
		"farm/soil.py":     "def f():\n    from .rain import fall",
		"farm/rain.py":     "import main",
		"tool/__main__.py": "",
		"plot.py":          "import main",
	}
	version := func(edited string) string {
		spec := script(t, "")
		spec.Command = append(spec.Command, "-m", "tool")
		for name, text := range files {
			if name == edited {
				text += "\n"
			}
			write(t, spec.Dir, name, text)
		}
		s, err := findSources(&spec)
		must(t, err)
		return s.digest(&spec, spec.Description)
	}
	base := version("")
	for name := range files {
		if changed := version(name) != base; changed != (name != "plot.py") {
			t.Errorf("after an edit of %s, changed is %v", name, changed)
		}
	}
}

func TestEditDuringTheFirstRunIsSeen(t *testing.T) {
	for _, name := range []string{"sim.sh", "config"} {
		spec := script(t, goodTable)
		write(t, spec.Dir, "config", "")
		spec.Command = append(spec.Command, "config")
		s, err := findSources(&spec)
		must(t, err)
		started := time.Now()
		write(t, spec.Dir, name, "edited")
		if err = s.checkUnchanged(started); err == nil { // it could be a log, until a later run leaves it alone
			s.nextCheck = time.Time{}
			err = s.checkUnchanged(time.Now().Add(2 * coarsestClock))
		}
		wantError(t, err, name+" changed")
	}
}

func TestColumnsThatLabelRowsAreSecondary(t *testing.T) {
	m := open(t, script(t, `echo Seed,rate,i,step,time,x; for i in 1 2 3 4; do echo $2,$1,$i,$i,0.$i,7; done`))
	if d := m.Describe(); !slices.Equal(d.Setup().Outputs, []string{"x"}) || len(d.Outputs) != 5 {
		t.Errorf("the outputs are %v", d.Outputs)
	}
}

func TestWrappedNumbersAreNotPassedOver(t *testing.T) {
	_, err := Open(t.Context(), script(t, `echo x,y; yes 'np.float64(0.5),1' | head -$3`))
	wantError(t, err, `"np.float64(0.5)" in column "x" is not a number; write the bare number`)
	_, err = Open(t.Context(), script(t, `echo x,y; yes 0.5-,1 | head -$3`))
	wantError(t, err, `"0.5-" in column "x" is not a number; write a negative number as -0.5`)
}

func TestParameterWithoutAPlaceholderCannotVary(t *testing.T) {
	spec := script(t, goodTable)
	d := &spec.Description
	d.Parameters, d.TimeStep = append(d.Parameters, model.Parameter{Name: "tax", Value: 1}, model.Parameter{Name: "dt", Value: 1, Fixed: true}), "dt"
	_, err := Open(t.Context(), spec)
	wantError(t, err, "put {tax} in the command")
	d.Parameters[1].Fixed = true
	if notes := open(t, spec).Describe().Notes; len(notes) != 1 || !strings.Contains(notes[0], "{tax}") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestOutputsAreRemembered(t *testing.T) {
	spec := script(t, `echo $3 >>$D/tries; cat $D/header; seq 0 $(($3 - 1)) | sed 's/$/,5/'`)
	write(t, spec.Dir, "header", "i,x\n")
	spec.CacheDir, spec.Description.Steps = t.TempDir(), 500
	open(t, spec)
	m := open(t, spec)
	if want := []model.Output{{Name: "i", Secondary: true}, {Name: "x"}}; !slices.Equal(m.Describe().Outputs, want) || !slices.Equal(lines(spec.Dir, "tries"), []string{"10"}) {
		t.Errorf("found %v by runs of %v steps", m.Describe().Outputs, lines(spec.Dir, "tries"))
	}
	write(t, spec.Dir, "header", "i,z\n")
	_, err := m.Run(t.Context(), at(m, 1))
	wantError(t, err, `no output "x"`)
	if names := open(t, spec).Describe().OutputNames(); names[1] != "z" {
		t.Errorf("still found %v", names)
	}
}

func TestAHugeTemplateIsRefused(t *testing.T) {
	spec := script(t, "echo x")
	path := filepath.Join(spec.Dir, "huge")
	if err := errors.Join(os.WriteFile(path, nil, 0o666), os.Truncate(path, maxTemplateBytes+1)); err != nil {
		t.Fatal(err)
	}
	spec.Templates = map[string]string{"input": "huge"}
	_, err := Open(t.Context(), spec)
	wantError(t, err, "larger than the limit")
}
