package external

import (
	"bufio"
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/brink/brink/model"
)

func TestNumbersSurviveTheWire(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOf(rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}))).Draw(t, "values")
		name := rapid.String().Draw(t, "name")
		line, _ := encode(reply{Series: seriesList{{name, values}}, packed: rapid.Bool().Draw(t, "packed")})
		got, err := decode[reply](line)
		if err != nil || got.Series[0].name != name || !bytes.Equal(numbers(got.Series[0].values).text(), numbers(values).text()) {
			t.Fatalf("%s gave %v, %v", line, got, err)
		}
		x := rapid.Float64().Draw(t, "x")
		if back, _ := strconv.ParseFloat(formatValue(model.Parameter{}, x), 64); back != x {
			t.Fatalf("%v came back as %v", x, back)
		}
	})
}

func TestBinarySeriesMayBeAsLongAsTheRun(t *testing.T) {
	r := reply{Binary: make([]string, 1000), Steps: model.MaxSamples / 1000}
	if err := r.readBinary(bufio.NewReader(bytes.NewReader(nil)), bytesPerNumber*model.MaxSamples); !errors.Is(err, errEnded) {
		t.Errorf("got %v before any value was read", err)
	}
}

func TestOtherSpellingsOfNumbers(t *testing.T) {
	got, err := decode[reply]([]byte(`{"detail": "a \"NaN\" NaN", "series": {"NaN": [NaN, -Infinity, null, true, 1e999]}}`))
	if err != nil || got.Detail != `a "NaN" NaN` || string(numbers(got.Series[0].values).text()) != `["NaN","-Infinity","NaN",1,"Infinity"]` {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRequestKeepsTypes(t *testing.T) {
	d := model.Description{Parameters: []model.Parameter{{Name: "a"}, {Name: "n", Type: model.Integer}, {Name: "on", Type: model.Switch}}}
	line, _ := encode(newRequest(d, model.Request{Values: []float64{2, 2e6, 1}, Seed: 7, Steps: 3}))
	const want = `{"id":0,"parameters":{"a":2.0,"n":2000000,"on":true},"seed":7,"structure_seed":7,"steps":3,"burn_in":0,"outputs":[]}` + "\n"
	if string(line) != want {
		t.Errorf("got %s", line)
	}
}

func TestWideSeedsStayApart(t *testing.T) {
	seen := map[uint64]bool{}
	for i := range uint64(1000) {
		if narrowSeeds(model.Request{Seed: i}).Seed != i {
			t.Fatalf("seed %d was changed", i)
		}
		seed := narrowSeeds(model.Request{Seed: i << 40}).Seed
		if seen[seed] || seed > model.MaxSeed {
			t.Fatalf("seed %d became %d", i<<40, seed)
		}
		seen[seed] = true
	}
}

func TestPlaceholders(t *testing.T) {
	for text, want := range map[string]string{
		`--a={a},{seed}`: `--a=1,2`, `{"k":{a}}`: `{"k":1}`, `{{a}} {{b}}`: `{a} {b}`, `${HOME} ${a}`: `${HOME} $1`, `{print $1} {}`: `{print $1} {}`,
	} {
		parsed, err := parseTemplate(text, []string{"a"})
		if got := parsed.fill(map[string]string{"a": "1", "seed": "2"}); err != nil || got != want {
			t.Errorf("%s gave %s, %v", text, got, err)
		}
	}
	if err := CheckPlaceholders("{sed}", nil); err == nil || !strings.Contains(err.Error(), `"seed"`) {
		t.Errorf("got %v", err)
	}
}

// FuzzProtocol gives a line to every reader of the protocol. A run that passes
// must have the shape that the runner relies on.
func FuzzProtocol(f *testing.F) {
	f.Add([]byte(`{"id":1,"series":{"x":[1,NaN,"Infinity",4],"y":[1,2,3,4]},"vectors":{"v":[[1],[2]]},"state":"AA=="}`), uint8(0))
	f.Add([]byte(`{"id":1,"outcome":"collapse","steps":2,"series":{"x":[1,9],"y":[1,2]},"failure":{"stderr":"x"}}`), uint8(7))
	f.Add([]byte(`{"id":1,"series":{"x":"AAAAAAAA8D8AAAAAAADwPw==","y":"AAAAAAAA8D8AAAAAAADw\/w=="}}`), uint8(4))
	f.Add([]byte(`{"protocol":1,"outputs":["x",{"name":"y"}],"parameters":[{"name":"a","value":1,"range":{"min":0,"max":"Infinity"}}]}`), uint8(1))
	f.Add([]byte(`{"id":1,"parameters":{"a":2},"steps":3,"stop":[{"output":"x","level":1}],"lift":{"outputs":{"x":1}}}`), uint8(2))
	f.Add([]byte(`{"id":1,"binary_series":["x","y"],"steps":4,"detail":"enough bytes to be read as the values"}`), uint8(0))
	served := model.Func{
		Description: model.Description{Parameters: []model.Parameter{{Name: "a"}}, Outputs: []model.Output{{Name: "x"}}, Steps: 2},
		Start:       func([]float64, *rand.Rand) func([]float64) { return func([]float64) {} },
	}
	f.Fuzz(func(t *testing.T, line []byte, choice uint8) {
		if g, err := decodeGreeting(line); err == nil {
			d := model.Description{Parameters: served.Parameters, BurnIn: -1}
			if adopt(&d, g.Description) == nil && checkParameters(d) == nil && checkOutputs(d) == nil {
				trials(d, 3)
			}
		}
		if message, _ := decode[request](line); message.Steps < 100 {
			if _, err := encode(answer(t.Context(), served, served.Description, line)); err != nil {
				t.Fatal(err)
			}
		}
		r, err := decode[reply](line)
		if err != nil || r.readBinary(bufio.NewReader(bytes.NewReader(line)), 1000) != nil {
			return
		}
		m, req := &Model{}, model.Request{Steps: 4, Outputs: []string{"x", "y"}, VectorEvery: 2}
		if choice&1 != 0 {
			req.Stop = []model.Stop{{Output: "x", Level: 3}}
		}
		if choice&2 != 0 {
			req.Vectors = []string{"v"}
		}
		if choice&4 != 0 {
			m.spec.EarlyEnd = Hold
		}
		r.Failure = &model.Failure{}
		run := m.finish(req, r)
		if run.Outcome == model.OK && (len(run.Series[1]) != run.Steps || run.Steps != 4 && req.Stop == nil || req.Vectors != nil && len(run.Vectors[0]) != run.Steps/2) {
			t.Fatalf("accepted %+v", run)
		}
	})
}
