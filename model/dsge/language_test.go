package dsge_test

import (
	"context"
	"errors"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/brink/brink/model/dsge"
)

func read(source string, opts dsge.Options) (*dsge.Model, error) {
	opts.Files = fstest.MapFS{"m.mod": {Data: []byte(source)}, "bad.inc": {Data: []byte("\n@#for v in [\"x\"]\n@{v} = 0.5*@{v}(-1) + * e;\n@#endfor")}}
	return dsge.Load("m.mod", opts)
}

func load(tb testing.TB, source string, opts dsge.Options) *dsge.Model {
	tb.Helper()
	m, err := read(source, opts)
	if err != nil {
		tb.Fatalf("%v in\n%s", err, source)
	}
	return m
}

// calibrating wraps statements in a model whose variable x is the parameter p.
func calibrating(statements string) string {
	return "var x; varexo e; parameters p q;\n" + statements + "\nmodel; x = p + e; end;"
}

var calibrations = map[string]float64{
	"p = -2^2;":                                     -4,
	"p = 2^-1*4;":                                   2,
	"p = 8/4/2 - 1 - 1;":                            -1,
	"p = 1d1 + .5 + 2. + 1e-1;":                     12.6,
	"p = max(1, 2) + (3 > 2) + LN(exp(1));":         4,
	"p = norminv(normcdf(1, 2, 3), 2, 3) + 0*q;":    1,
	"p = normpdf(0)*sqrt(2*pi);":                    1,
	"q = 1; p = 2*q; q = 5;":                        2,
	"a = 2^3^2; b = a./2, c = b ...\n + 1\np = c;":  33,
	"p = 1;\nfoo = 3; p = 9;":                       1,
	"p = 1;\nfoo = 3; p = 9;\nb = p;\np = b + p;":   10,
	"set_param_value('p', 3)\na = p;\np = a + p;":   6,
	"p = 1; /* p = 2; */ % p = 3;\n// p = 4;":       1,
	"a = 1; # a = 2; a = 3;\n# b; a = 4;\np = a;":   1,
	"close all; disp('it''s; 50% // ok')\np = 1;":   1,
	"A = [1 2\n 3 4]'; b = 2;\np = b;":              2,
	"if 1\nq = 2;\nend\np = 3;":                     3,
	"load data\na = 4;\np = a;":                     4,
	"verbatim;\na = 2;\nend;\np = a;":               2,
	"initval; x = 3; end;\np = 2*x;":                6,
	"p = 1; steady_state_model; p = 7; x = p; end;": 7,

	"steady_state_model; t = 2; t = t*t; q = t; x = p; end; steady; p = q + 1;": 5,
	"p = 1; homotopy_setup; p, 1, 3; end; steady;":                              3,
	"estimated_params; p, 0.2, 0, 1, beta_pdf, 0.5, 0.1; end;":                  0.2,
	"estimated_params; stderr e, 1; p, BETA_PDF, 0.5, 0.1; end;":                0.5,
	"estimated_params; p, , 0, 1, uniform_pdf, , , 0, 4; end;":                  2,
	"p = 1; estimated_params; p, 0.2; end; estimation(datafile='a;b') x;":       1,
}

func TestCalibrations(t *testing.T) {
	for statements, want := range calibrations {
		near(t, statements, solved(t, load(t, calibrating(statements), dsge.Options{})).SteadyState[0], want, 1e-12)
	}
}

// responding wraps equations for x, beside an AR(1) a with persistence 0.5.
func responding(equations string) string {
	return "Var x a; VAREXO e; parameters gamma; gamma = 2; Model; a = a(-1)/2 + e;\n" + equations + "\nEnd;"
}

var responses = map[string][]float64{
	"x = a(+3);":                           {0.125, 0.0625, 0.03125},
	"x = a(-2);":                           {0, 0, 1},
	"x = e(-2) + e + 5*e(+1);":             {1, 0, 1},
	"x - gamma(-1)*a(1);":                  {1, 0.5, 0.25},
	"x = x(+2) + a - 0.2*x(2);":            {1.25, 0.625, 0.3125},
	"# d = a - a(-1); # g = 2*d; x = g;":   {2, -1, -0.5},
	"x = diff(a);":                         {1, -0.5, -0.25},
	"x = EXPECTATION(-1)(a + e);":          {0, 0.5, 0.25},
	"x = exp(a)*STEADY_STATE(3 + a);":      {3, 1.5, 0.75},
	"x = log(a - 2) - log(a(-1) - 2);":     {-0.5, 0.25, 0.125},
	"[static] x = 3; [dynamic] x = a*x+3;": {3, 1.5, 0.75},
	"[name='a; % b'] x = max(a, -1);":      {1, 0.5, 0.25},
}

func TestResponses(t *testing.T) {
	for equations, want := range responses {
		if got := solved(t, load(t, responding(equations), dsge.Options{})).Responses["e"]["x"][:3]; !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("%s responds with %v, want %v", equations, got, want)
		}
	}
}

func TestPredeterminedVariablesMoveOnImpact(t *testing.T) {
	s := solved(t, load(t, "var k y; varexo e; predetermined_variables k; model; k(+1) = k/2 + e; y = k; end;", dsge.Options{}))
	if k, y := s.Responses["e"]["k"][:2], s.Responses["e"]["y"][:2]; !floats.EqualApprox(slices.Concat(k, y), []float64{1, 0.5, 0, 1}, 1e-12) {
		t.Errorf("k responds with %v and y with %v", k, y)
	}
}

// The roots are p and p - 2. The guess is nearest to the first at p = 0, and to the second at p = 2.
func TestEachSteadyStartsFromTheLast(t *testing.T) {
	const source = "var x; varexo e; parameters p; model; (x - p)*(x - p + 2) = e; end; initval; x = 0.1; end;"
	for steps, want := range map[string]float64{
		"p = 2; steady;": 0,
		"p = 0; steady; p = 0.7; steady; p = 1.4; steady; p = 2; steady;": 2,
	} {
		near(t, steps, solved(t, load(t, source+steps, dsge.Options{})).SteadyState[0], want, 1e-10)
	}
}

func shocked(blocks string) string {
	return "var x; varexo e u; parameters s; s = 2; model; x = e + u; end;\n" + blocks
}

// Each gives the variance of e + u.
var shockBlocks = map[string]float64{
	"shocks; var e; stderr s; end; s = 9;":                                        4,
	"shocks; var e = 4; var u = 1; var e, u = 1; end;":                            7,
	"shocks; corr u, e = -1; var e = 4; var u = 1; end;":                          1,
	"shocks; var e = 4; var u = 1; corr e, u = 0.5; end; shocks; var u = 4; end;": 10,
	"shocks; var e = 4; end; shocks(overwrite); var u = 1; end;":                  1,
	"shocks; var e; periods 1:2 4; values 1 (2*s); var u = 1; var x = 5; end;":    1,
	"shocks; var e = 1; end; stoch_simul(linear); shocks; var u = 1; ) ' /*":      1,
}

func TestShocks(t *testing.T) {
	for blocks, variance := range shockBlocks {
		near(t, blocks, solved(t, load(t, shocked(blocks), dsge.Options{})).SD[0], math.Sqrt(variance), 1e-12)
	}
}

func TestSet(t *testing.T) {
	for _, c := range []struct {
		statements, name string
		want             float64
	}{
		{"q = 1; p = 2*q;", "q", 6},
		{"q = 1; p = 2*q;", "p", 3},
		{"q = 1; p = 2*q; q = 5;", "q", 2},
		{"a = 1;\np = 2*a;", "a", 6},
		{"load f\np = 2*a;", "a", 6},
		{"load f\nset_param_value('q', q);\nb = q;\np = b + q;", "q", 6},
		{"for i = 1:3\np = i;\nend", "p", 3},
	} {
		m := load(t, calibrating(c.statements), dsge.Options{Set: map[string]float64{c.name: 3}})
		near(t, c.statements+" with "+c.name+" set", solved(t, m).SteadyState[0], c.want, 1e-12)
	}
	correlated := load(t, shocked("shocks; var e = 4; var u = 1; var e, u = 1; end;"), dsge.Options{Set: map[string]float64{"stderr_e": 4}})
	near(t, "the covariance after a size is doubled", solved(t, correlated).ShockCovariance[0][1], 2, 1e-12)

	switchedOn := load(t, shocked("shocks; var e = 0; var u = 1; corr e, u = 0.5; end;"), dsge.Options{Set: map[string]float64{"stderr_e": 4}})
	near(t, "the covariance after a shock is switched on", solved(t, switchedOn).ShockCovariance[0][1], 2, 1e-12)

	for name, want := range map[string]string{"p": "computed in steady_state_model", "qq": `did you mean "q"`, "e": "set stderr_e", "stderr_e": "at least 0"} {
		_, err := read(calibrating("steady_state_model; p = 1; x = p; end;"), dsge.Options{Set: map[string]float64{name: -1}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("setting %s gives %v, want %q", name, err, want)
		}
	}
}

func TestUndeclaredNumbersVaryOnRequest(t *testing.T) {
	for _, vary := range [][]string{nil, {"a"}} {
		got := load(t, calibrating("a = 2;\np = 1/a;"), dsge.Options{Vary: vary}).Describe().ParameterNames()
		if want := append(vary, "p")[0]; !slices.Equal(got, []string{want, "stderr_e"}) {
			t.Errorf("asking for %v gives the parameters %v", vary, got)
		}
	}
}

func TestDerivedValuesDoNotVary(t *testing.T) {
	for statements, want := range map[string]string{
		"q = 1; p = 2*q;":                        "free it with --set p=2",
		"steady_state_model; p = 1; x = p; end;": "computed in steady_state_model",
	} {
		if _, err := read(calibrating(statements), dsge.Options{Vary: []string{"p"}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", statements, err, want)
		}
	}
}

var refusals = map[string]string{
	calibrating(""):                                        "1:29: the model needs p, but its value is never assigned",
	calibrating("p = q; q = 1;"):                           "the model needs q",
	calibrating("a = 1;\nload f\np = a;"):                  "3:1: the model needs a, but its value may come from this load",
	calibrating("a = 1;\na(1) = 2;\np = a;"):               "3:1: the model needs a",
	calibrating("a = 1;\n[b, a] = f(2);\np = a;"):          "the model needs a",
	calibrating("a = 1;\nif q > 1, a = 2; end\np = a;"):    `inside a MATLAB "if"`,
	calibrating("a = 1;\nif q > 1 a = 2; end\np = a;"):     "the model needs a",
	calibrating("p = 1;\nwhile 1\np = 2;\nend"):            `inside a MATLAB "while"`,
	calibrating("p = 1;\ncalibrate;"):                      `3:1: the model needs p, but its value may be changed by the MATLAB call "calibrate"`,
	calibrating("p = 1;\nb = evalin('base', 'x');"):        "built from text",
	calibrating("p = 1;\nM_.params(1) = 2;"):               "written directly",
	calibrating("p = 1;\nset_param_value(n, 2)"):           "the model needs p",
	calibrating("p = 1;\nset_param_value('p', [2])"):       "the model needs p",
	calibrating("p = fzero(1);"):                           "2:5: the model needs p, but its value comes from fzero",
	calibrating("p = oo_.mean(1);"):                        "MATLAB structure oo_",
	calibrating("steady; p = x;"):                          "found numerically",
	calibrating("p = 2^3^2;"):                              "2:8: a^b^c is ambiguous",
	calibrating("p = 1\nq = 2;"):                           `3:1: expected ";", not "q"; is it missing at the end of line 2?`,
	calibrating("p = 1; check\np = 2;"):                    `3:1: expected ";"`,
	calibrating("p = 1; histval;\nshocks; end;"):           `3:1: expected "end;" to close the histval block`,
	responding("x = a;\nshocks; var e = 1;"):               `3:1: expected "end;" to close the Model block before "shocks"`,
	calibrating("p = 1; check\nshocks; end;"):              `3:1: expected ";" or "end;"`,
	calibrating("predetermined_variable x;\np = 1;"):       `did you mean "predetermined_variables"`,
	calibrating("p = 1;\n\u200bp = 2;"):                    "3:1: a statement cannot start with",
	calibrating("a = 1;\na++\np = a;"):                     "the model needs a",
	calibrating("grid = 1;\ngrid(1) = 2;\np = grid;"):      "the model needs grid",
	calibrating("p = 1;\nload old M_"):                     "the model needs p",
	calibrating("x = 1;"):                                  "2:1: \"x\" is a variable",
	calibrating("parameters x;"):                           "2:12: \"x\" is already declared",
	calibrating("/* open"):                                 "2:1: this comment is not closed",
	calibrating("p = 1; ramsey_model;"):                    "2:8: ramsey_model: optimal policy",
	calibrating("varexo_det d;"):                           "2:1: varexo_det",
	calibrating("endval; x = 1; end;"):                     "2:1: endval",
	calibrating("external_function(name=f);"):              "2:1: external_function",
	calibrating("var(deflator=A) y;"):                      "2:4: options of a declaration",
	responding("x = gama*a;"):                              `2:5: "gama" is not declared; did you mean "gamma"?`,
	responding("x = a(gamma);"):                            "2:5: the lead or lag",
	responding("x = f(a);"):                                "2:5: this term is not supported",
	responding("# m = m; x = m;"):                          "2:7: \"m\" is not declared",
	responding(""):                                         "1 equation for 2 variables",
	responding("a = e;"):                                   `1:5: the variable "x" is in no equation`,
	responding("x = a(-99999);"):                           "more than 2000 variables",
	responding("@#include \"bad.inc\""):                    `bad.inc:3:23: expected a number, a name or "(", not "*"`,
	shocked("shocks; var e = 1; end;\nM_.Sigma_e(1) = 2;"): "the model needs stderr_e",
	"": "there are no equations",
}

func TestRefusals(t *testing.T) {
	check := func(source, want string) {
		_, err := read(source, dsge.Options{})
		if _, placed := errors.AsType[*dsge.Error](err); !placed || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for\n%.200s", err, want, source)
		}
	}
	for source, want := range refusals {
		check(source, want)
	}
	check(responding("x = "+strings.Repeat("(", 1e5)), "nests more than")
	check(responding("x = "+strings.Repeat("-", 1e5)), "nests more than")
	check(responding("x = x"+strings.Repeat("*x", 5e6)), "more than 1000000 terms")

	files := fstest.MapFS{"m.mod": {Data: []byte(calibrating("p = 1;"))}, "m_steadystate.m": {}}
	if _, err := dsge.Load("m.mod", dsge.Options{Files: files}); err == nil || !strings.Contains(err.Error(), "m_steadystate.m") {
		t.Errorf("with a steady-state file the error is %v", err)
	}
}

func TestWarnings(t *testing.T) {
	for source, want := range map[string]string{
		calibrating("p = 1;\nfoo = 3; p = 9;"):    "m.mod:3: this line is MATLAB",
		calibrating("p = 1; estimation(a=1);"):    "estimation is not run",
		calibrating("p = 1; varexo idle;"):        "idle is in no equation",
		shocked("if 0\nstoch_simul(order=1);"):    `m.mod:3: the file is read as far as this stoch_simul, though it stands inside a MATLAB "if"`,
		shocked("stoch_simul;"):                   "Dynare would use 2",
		shocked("stoch_simul(order=1,loglinear)"): "loglinear is ignored",
		shocked("shocks; var e = 1; end;"):        "size 0: u",
	} {
		if notes := strings.Join(load(t, source, dsge.Options{}).Describe().Notes, "\n"); !strings.Contains(notes, want) {
			t.Errorf("the notes %q lack %q", notes, want)
		}
	}
}

// FuzzLoad goes on to solve whatever small model the parser accepts.
func FuzzLoad(f *testing.F) {
	growth, err := os.ReadFile("testdata/growth.mod")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(growth))
	for statements := range calibrations {
		f.Add(calibrating(statements))
	}
	for equations := range responses {
		f.Add(responding(equations))
	}
	for blocks := range shockBlocks {
		f.Add(shocked(blocks))
	}
	for source := range refusals {
		f.Add(source)
	}
	longLag := regexp.MustCompile(`\(\W*(\d\d|\d\.?\d*[eEdD])`)
	f.Fuzz(func(t *testing.T, source string) {
		m, err := read(source, dsge.Options{})
		if fault, placed := errors.AsType[*dsge.Error](err); err != nil && (!placed || fault.Line < 1) {
			t.Fatalf("the error %v has no place", err)
		}
		if err != nil || longLag.MatchString(source) {
			return
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := m.Solve(ctx, m.Describe().Setup().Values, 2); err != nil && ctx.Err() == nil {
			t.Errorf("the model's own values are refused: %v", err)
		}
	})
}
