//go:build unix

package external

import (
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/brink/brink/internal/proc"
	"github.com/brink/brink/model"
)

func self(t testing.TB, role string) []string {
	path, err := os.Executable()
	must(t, err)
	return []string{path, role}
}

func TestServedModelGivesTheSameRuns(t *testing.T) {
	m := open(t, Spec{Description: model.Description{Name: "walk", BurnIn: -1}, Worker: self(t, "serve")})
	want := walk.Describe()
	want.External, want.Version, want.TimeLimit = true, m.Describe().Version, defaultTimeLimit.Seconds()
	if !reflect.DeepEqual(m.Describe(), want) {
		t.Errorf("got %+v\nwant %+v", m.Describe(), want)
	}
	req := at(m, 1.0/3)
	req.Seed, req.Stop = math.MaxUint64-1, []model.Stop{{Output: "x", Level: 2}}
	if got, want := run(t, m, req), run(t, walk, req); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

func TestStudyRefinesAWorkersParameters(t *testing.T) {
	n := model.Parameter{Name: "n", Value: 5, Range: model.Between(-3, 9), Search: model.Between(2, 9)}
	spec := Spec{Description: model.Description{Parameters: []model.Parameter{n}}, Worker: self(t, "serve")}
	got := open(t, spec).Describe().Parameters
	if !got[0].Fixed || got[1].Fixed || got[1].Value != 5 || got[1].Type != model.Integer || got[1].Range != model.Between(1, 9) {
		t.Errorf("got %+v", got)
	}
	spec.Description.Parameters[0].Name = "rat"
	_, err := Open(t.Context(), spec)
	wantError(t, err, `did you mean "rate"`)
}

// shellWorker answers with fault when the rate is 1. $id is the request's.
func shellWorker(t testing.TB, greeting, fault string) Spec {
	spec := script(t, `echo $$ >>$D/pids; echo Welcome; echo '`+greeting+`'
while read -r line; do
	id=${line#*:}; id=${id%%,*}
	case $line in
	*'"rate":1.0'*) `+fault+` ;;
	*) echo '{"id":'$id',"series":{"x":[1,2,3,4]}}' ;;
	esac
done`)
	spec.Command, spec.Worker = nil, []string{"sh", "sim.sh"}
	return spec
}

func answers(rest string) string { return `echo '{"id":'$id',` + rest + `}'` }

func TestWorkerOutcomes(t *testing.T) {
	for _, c := range []struct {
		name, fault string
		noisy       bool
		outcome     model.Outcome
		detail      string
	}{
		{name: "no solution", fault: answers(`"outcome":"no solution","detail":"singular"`), outcome: model.NoSolution, detail: "singular"},
		{name: "dies", fault: `echo out of memory >&2; exit 4`, outcome: model.Crash, detail: "exit status 4): out of memory"},
		{name: "rubbish", fault: `echo hello`, outcome: model.Crash, detail: "`hello` in place of a reply"},
		{name: "declared noise", fault: `echo hello; ` + answers(`"series":{"x":[1,2,3,4]}`), noisy: true, outcome: model.OK},
		{name: "half a reply", fault: `printf '{"id":'$id',"series":{"x":[1,'; exit`, outcome: model.Crash, detail: "cannot be read"},
		{name: "wrong id", fault: `id=0; ` + answers(`"series":{"x":[1,2,3,4]}`), outcome: model.Crash, detail: "has id 0"},
		{name: "words", fault: answers(`"series":{"x":[1,"two",3,4]}`), outcome: model.Crash, detail: "not a number"},
		{name: "short", fault: answers(`"series":{"x":[1,2]}`), outcome: model.EndedEarly, detail: "2 of 4"},
		{name: "long", fault: answers(`"series":{"x":[1,2,3,4,5]}`), outcome: model.Crash, detail: "5 values"},
		{name: "empty", fault: answers(`"detail":""`), outcome: model.Crash, detail: `no output "x"`},
		{name: "binary", fault: answers(`"binary_series":["x"],"steps":4`) + `; head -c 32 /dev/zero; echo end`, outcome: model.OK},
		{name: "words among binary", fault: answers(`"binary_series":["x"],"steps":4`) + `; echo working; head -c 32 /dev/zero; echo end`, outcome: model.Crash, detail: "something else printed"},
		{name: "binary cut short", fault: answers(`"binary_series":["x"],"steps":4`) + `; head -c 31 /dev/zero; exit`, outcome: model.Crash, detail: "ended"},
		{name: "binary without end", fault: answers(`"binary_series":["x"],"steps":9000000000`), outcome: model.Crash, detail: "announced"},
		{name: "endless line", fault: `cat /dev/zero`, outcome: model.Crash, detail: "more than 32 MB"},
		{name: "hangs", fault: hang(), outcome: model.Timeout},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			greeting := `{"protocol": 1}`
			if c.noisy {
				greeting = `{"protocol": 1, "noisy": true}`
			}
			spec := shellWorker(t, greeting, c.fault)
			m := open(t, spec)
			var got model.Run
			if c.outcome == model.Timeout {
				got = runUntilTimeout(t, m)
			} else {
				got = run(t, m, at(m, 1))
			}
			if got.Outcome != c.outcome || !strings.Contains(got.Detail, c.detail) {
				t.Errorf("got %q: %s", got.Outcome, got.Detail)
			}
			if got := run(t, m, at(m, 0.5)); got.Outcome != model.OK {
				t.Errorf("the next run gave %q: %s", got.Outcome, got.Detail)
			}
			m.Close()
			wantEnded(t, spec.Dir)
		})
	}
}

func TestWorkerThatCannotStart(t *testing.T) {
	for text, want := range map[string]string{
		`echo no module numpy >&2; exit 1`:           "no module numpy",
		`echo '{"protocol": 2}'`:                     "speaks protocol 2",
		`echo '{"protocol": 1, "outputs": [1]}'`:     "cannot be read",
		`echo '{"protocol":1,"outputs":["x", "x"]}'`: "used twice",
		`exec sleep 300`:                             "no greeting",
	} {
		spec := script(t, text)
		spec.Command, spec.Worker = nil, []string{"sh", "sim.sh"}
		if want == "no greeting" {
			spec.StartLimit = 50 * time.Millisecond
		}
		_, err := Open(t.Context(), spec)
		wantError(t, err, want)
	}
}

func TestLargeStateDoesNotWaitForAStalledWorker(t *testing.T) {
	oversized <- struct{}{} // as a worker does that hangs within a long line
	defer func() { <-oversized }()
	spec := shellWorker(t, `{"protocol": 1, "restarts": true}`,
		`printf '{"id":'$id',"series":{"x":[1,2,3,4]},"state":"'; head -c 2000000 /dev/zero | tr '\0' A; echo '"}'`)
	spec.TimeLimit = 20 * time.Second
	m := open(t, spec)
	req := at(m, 1)
	req.KeepState = true
	if got := run(t, m, req); got.Outcome != model.OK || len(got.State) != 1_500_000 {
		t.Errorf("got %q: %s", got.Outcome, got.Detail)
	}
}

func TestStateAfterAnIgnoredStopIsRefused(t *testing.T) {
	m := open(t, shellWorker(t, `{"protocol": 1, "restarts": true}`, answers(`"series":{"x":[1,2,3,4]},"state":"AA=="`)))
	req := at(m, 1)
	req.KeepState, req.Stop = true, []model.Stop{{Output: "x", Level: 2}}
	if got := run(t, m, req); got.Outcome != model.Crash {
		t.Errorf("got %+v", got)
	}
}

func TestRunFromAStateCanBeReplayed(t *testing.T) {
	spec := shellWorker(t, `{"protocol": 1, "restarts": true, "lifts": ["x"]}`, answers(`"outcome":"crash"`))
	spec.CacheDir = t.TempDir()
	m := open(t, spec)
	for _, size := range []int{3, 3000} { // in the command, and in a file
		req := at(m, 1)
		req.Start, req.Lift, req.KeepSeries = make([]byte, size), &model.Coarse{Outputs: map[string]float64{"x": 0.1}}, true
		args, err := shellquote.Split(run(t, m, req).Failure.Replay)
		must(t, err)
		got, err := ReadRequest(m.Describe(), args[len(args)-1])
		if err != nil || !reflect.DeepEqual(got, req) || isFile(args[len(args)-1]) != (size > maxInlineRequest) {
			t.Errorf("%q gave %+v, %v", args, got, err)
		}
	}
	pruneRequests(spec.CacheDir, 1000)
	if left, _ := os.ReadDir(spec.CacheDir); len(left) != 0 {
		t.Errorf("%v did not make room", left)
	}
}

func TestTraceShowsAWorkersTraceback(t *testing.T) {
	spec := shellWorker(t, `{"protocol": 1}`, answers(`"outcome":"crash","failure":{"stderr":"line 12 of model.py"}`))
	var trace proc.Tail
	spec.Trace = &trace
	m := open(t, spec)
	run(t, m, at(m, 1))
	if shown := trace.Take(); !strings.Contains(shown, "line 12 of model.py") {
		t.Errorf("the trace is %q", shown)
	}
}

func TestWorkerThatRejectsADecimalPointIsTold(t *testing.T) {
	spec := script(t, `echo '{"protocol": 1}'; id=0
while read -r line; do
	id=$((id + 1))
	case $line in *'"n":200,'*) `+answers(`"series":{"x":[1,2,3,4]}`)+` ;; *) `+answers(`"outcome":"crash"`)+` ;; esac
done`)
	spec.Command, spec.Worker = nil, []string{"sh", "sim.sh"}
	spec.Description.Parameters = append(spec.Description.Parameters, model.Parameter{Name: "n", Value: 200})
	_, err := Open(t.Context(), spec)
	wantError(t, err, "given n without a decimal point")
}

func TestWorkersStartTogetherAndAllEnd(t *testing.T) {
	// None greets until all have started, and one never does.
	spec := script(t, `echo $$ >>$D/pids; mkdir $D/slow 2>/dev/null && exec sleep 300
until [ $(wc -l <$D/pids) -ge 3 ]; do sleep 0.01; done; echo '{"protocol": 1, "outputs": ["x"]}'; cat`)
	spec.Command, spec.Worker, spec.Workers = nil, []string{"sh", "sim.sh"}, 3
	open(t, spec).Close()
	wantEnded(t, spec.Dir)
}
