package table

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// show gives a table as "name=values" for each column, or its error.
func show(t *Table, err error) string {
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, c := range t.Columns {
		values, err := t.Numbers(&c)
		switch {
		case c.Kind == Text:
			parts = append(parts, fmt.Sprintf("%s=%q", c.Name, c.Levels))
		case err != nil:
			return err.Error()
		default:
			parts = append(parts, fmt.Sprint(c.Name, "=", values))
		}
	}
	return strings.Join(parts, " ")
}

func TestSpellingsOfOneTable(t *testing.T) {
	for name, text := range map[string]string{
		"clean":            "t,x\n1,0.5\n2,-1250\n",
		"no last break":    "t,x\n1,0.5\n2,-1250",
		"windows":          "\ufefft,x\r\n1,0.5\r\n2,-1250\r\n",
		"doubled return":   "t,x\r\r\n1,0.5\r\r\n2,-1250\r\r\n",
		"old mac":          "t,x\r1,0.5\r2,-1250\r",
		"utf-16":           "\xff\xfe" + strings.Join(strings.Split("t\tx\n1\t.5\n2\t-1250\n", ""), "\x00") + "\x00",
		"semicolons":       "t;x\n1;0,5\n2;-1.250\n",
		"tabs and commas":  "t\tx\n1\t0,5\n2\t-1,25E3\n",
		"spaces":           "  t     x\n  1   0.5\n  2 -1250 \n",
		"comma and space":  "t, x\n1, 0.5\n2, -1250\n",
		"bars":             "t|x\n1|0.5\n2|-1250\n",
		"quoted":           "\"t\",\"x\"\n\"1\",\"0.5\"\n\"2\",\"-1,250\"\n",
		"quoted decimals":  "t,x\n1,\"0,5\"\n2,\"-1 250,0\"\n",
		"full width":       "t,x\n１,０．５\n2,-1250\n",
		"fortran":          "t x\n1 5.0D-01\n+2 −1.25d+03\n",
		"ending separator": "t,x\n1,0.5,\n2,-1250,\n",
		"title":            "Results, run 7\nSeed,42\n\nt,x\n1,0.5\n2,-1250\n",
		"padded title":     "Results,\n,\nt,x\n1,0.5\n,\n2,-1250\nSource: us,\n",
		"chatter":          "rate = 3\nseed = 4\nsteps = 2\nt,x\n1,0.5\n2,-1250\nDone in 3 s\n",
		"comments":         "# made \"today\nt,x\n# first\n1,0.5\n\n2,-1250\n",
		"numpy":            "# t x\n1.0e+00 5.0e-01\n2.0e+00 -1.25e+03\n",
		"no units":         "t,x\n-,-\n1,0.5\n2,-1250\n",
		"units":            "t,x\n(s),(m)\n1,0.5\n2,-1250\n",
	} {
		got := show(Read(iotest.OneByteReader(strings.NewReader(text)), Options{}))
		if want := "t=[1 2] x=[0.5 -1250]"; got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestReadsOrExplains(t *testing.T) {
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{"1\t2\t\n3\t4\t\n", Options{}, "1=[1 3] 2=[2 4]"},
		{"1 2\n3 4\n", Options{Names: []string{"a"}}, "a=[1 3] 2=[2 4]"},
		{"#\n1 2", Options{}, "1=[1] 2=[2]"},
		{"0.5\n", Options{}, "1=[0.5]"},
		{"nan,nan\n1,inf\n", Options{}, "1=[NaN 1] 2=[NaN +Inf]"},
		{"a,b\nnan,nan\n", Options{}, "a=[NaN] b=[NaN]"},
		{"a,b,c\n1,,NA\n2,-nan,true\n", Options{}, "a=[1 2] b=[NaN NaN] c=[NaN 1]"},
		{"a,b\n#N/A,1\n2,3\n", Options{}, "a=[NaN 2] b=[1 3]"},
		{"\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", Options{}, "1=[1 2] a=[5 7] b=[6 8]"},
		{"mean rate   step size\n0.5   3\n", Options{}, "mean rate=[0.5] step size=[3]"},
		{"who,x\n\"a,\n\"\"b\"\"\",1\nc,2\n", Options{}, `who=["a, \"b\"" "c"] x=[1 2]`},
		{"time,1,2\n0.5,3,4\n0.6,5,6\n", Options{}, "time=[0.5 0.6] 1=[3 5] 2=[4 6]"},
		{"caf\xe9\n1\n", Options{Encoding: "windows-1252"}, "café=[1]"},
		{"x\n1,5\n2,25\n", Options{Decimal: ","}, "x=[1.5 2.25]"},
		{"a\tb\n1,234\t5\n2\t0.5\n", Options{}, "a=[1234 2] b=[5 0.5]"},

		{"caf\xe9\n1\n", Options{Name: "f.csv"}, "f.csv:1: the text is not UTF-8; name its encoding, as in --encoding"},
		{"a\x00,\x00b\x00", Options{}, "line 1: this is not text"},
		{"x\n1,5\n2,25\n", Options{}, "line 2: this could be two columns, or one with a decimal comma"},
		{"a\tb\n1,234\t5\n", Options{}, "line 2: the mark in 1,234 could start decimals"},
		{"a;b\n" + strings.Repeat("1,500;2,500\n", 600) + "0.5;1\n", Options{}, `line 602: "0.5" in column "a" is not a number`},
		{"a;b\n0,5;1\n0.5;2\n", Options{}, `line 3: "0.5" in column "a" is not a number`},
		{"a,b\n1,2\n2,oops\n", Options{}, `line 3: "oops" in column "b" is not a number`},
		{"#DIV/0!,0.5\n1.5,2.5\n", Options{}, `line 1: "#DIV/0!" in column "1" is not a number`},
		{"a,b\n1,oops\n2,3\n3,4\n", Options{}, `line 2: "oops" in column "b" is not a number`},
		{"a,b\n1\n2,3\n4,5\n", Options{}, `line 2: the row "1" has fewer`},
		{"a,b\n1,2\n3,4,5\n6,7\n", Options{}, "line 3: the row has 3 cells"},
		{"a,b\n1,2\nWarning!\n3,4\n", Options{}, `line 3: "Warning!" stands between rows`},
		{"a,b\n1,2\n3,4\nTotal,6\n", Options{}, `line 4: "Total" in column "a"`},
	} {
		if got := show(Read(strings.NewReader(c.text), c.opts)); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestFindingAColumn(t *testing.T) {
	for _, c := range []struct{ text, name, want string }{
		{"a,Rate\n1,2\n", "rate", "[2] <nil>"},
		{"a,b\n1,2\n", "2", "[2] <nil>"},
		{"a,b\n1,2\n3,oops\n", "a", "[1 3] <nil>"},
		{"a,b,c\n1,2\n3,4\n", "a", `[] line 1: there is no column "a": "a,b,c" is not a header`},
		{"a,a\n1,2\n", "a", `[] columns 1 and 2 are both called "a"`},
		{"rate,b\n1,2\n", "rat", `[] unknown column "rat"; did you mean "rate"?`},
	} {
		var values []float64
		table := read(t, c.text)
		column, err := table.Column(c.name)
		if err == nil {
			values, err = table.Numbers(column)
		}
		if got := fmt.Sprint(values, err); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q: got %s", c.text, got)
		}
	}
}

// endless repeats its text for ever.
type endless string

func (e endless) Read(p []byte) (n int, err error) {
	for n+len(e) <= len(p) {
		n += copy(p[n:], e)
	}
	return n, nil
}

func TestCauses(t *testing.T) {
	for _, c := range []struct {
		source io.Reader
		want   error
	}{
		{strings.NewReader(""), ErrEmpty},
		{strings.NewReader("a,b\n"), ErrEmpty},
		{endless("rubbish\n"), ErrEmpty},
		{strings.NewReader("a,b,c\n1,2,3\n4,5"), ErrTruncated},
		{strings.NewReader("1 2 3\n4 5\n"), ErrTruncated},
		{strings.NewReader("a,b\n\"1\",\"2\"\n\"3\",\"4"), ErrTruncated},
		{endless("1,2\n"), ErrTooLarge},
		{endless("1"), ErrTooLarge},
		{io.MultiReader(strings.NewReader("1,2\n3"), iotest.ErrReader(io.ErrClosedPipe)), io.ErrClosedPipe},
	} {
		if _, err := Read(c.source, Options{MaxRows: 1000}); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
	}
}

func TestNumbersAreExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		format := rapid.SampledFrom([]byte("efg")).Draw(t, "format")
		text := strconv.FormatFloat(rapid.Float64Range(-1e9, 1e9).Draw(t, "x"), format, rapid.IntRange(-1, 24).Draw(t, "digits"), 64)
		want, _ := strconv.ParseFloat(text, 64)
		for _, spelling := range []string{text, strings.Replace(text, ".", ",", 1)} {
			if got := readCell([]byte(spelling)); got.kind != Number || math.Float64bits(got.value) != math.Float64bits(want) {
				t.Fatalf("%s read as %v", spelling, got)
			}
		}
	})
}

// Digits that no float printed include those that lie halfway between two.
func TestAnyDigitsRoundCorrectly(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 60_000 {
		digits := strconv.FormatUint(rng.Uint64()>>rng.IntN(20), 10)
		point := rng.IntN(len(digits) + 1)
		text := []string{
			digits[:point] + "." + digits[point:],
			"-0." + strings.Repeat("0", rng.IntN(12)) + digits,
			fmt.Sprintf("%s.%se%d", digits[:1], digits[1:], rng.IntN(60)-30),
			fmt.Sprintf("%d.%s", 1<<52+rng.Uint64N(1<<52), []string{"5", "499", "501"}[rng.IntN(3)]),
		}[i%4]
		want, _ := strconv.ParseFloat(text, 64)
		if got, length := scanNumber([]byte(text+",12345678"[:rng.IntN(10)]), '.'); got != want || length != len(text) {
			t.Fatalf("%s read as %v, of length %d", text, got, length)
		}
	}
}

func TestAColumnOfMostlyNumbersIsNeverTakenForWords(t *testing.T) {
	for cells, want := range map[string]string{
		"(0.5) 1 0.5- 1 1":        `line 2: "(0.5)" in column "x" is not a number; write a negative number as -0.5`,
		"1 2 0.5- 1 1":            `line 4: "0.5-" in column "x" is not a number; write a negative number as -0.5`,
		"(0.5) (0.7) (0.5)":       `line 2: "(0.5)" in column "x" is not a number; write a neg`,
		"5% 6% 7%":                `line 2: "5%" in column "x" is not a number; write the bare number`,
		"np.float64(0.5) [0.5] 1": `line 2: "np.float64(0.5)" in column "x" is not a number; write the bare number`,
		"low high 0 0 1 0":        `line 2: "low" in column "x" is not a number; mend the cell`,
		"low high low 0":          `t=[0 1 2 3] x=["low" "high" "0"]`,
		"v1 v2 v1":                `t=[0 1 2] x=["v1" "v2"]`,
	} {
		text := "t,x\n"
		for i, cell := range strings.Fields(cells) {
			text += fmt.Sprintf("%d,%s\n", i, cell)
		}
		if got := show(Read(strings.NewReader(text), Options{})); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", cells, got)
		}
	}
}

func TestReadingOnlyWhatIsNeeded(t *testing.T) {
	got, err := Read(io.MultiReader(strings.NewReader("a,b\n"), endless("1,2\n")), Options{
		Keep:   func(name string) bool { return name == "b" },
		Enough: func(t *Table) bool { return t.Rows > 1000 },
	})
	if err != nil || got.Rows != 1024 || got.Columns[0].Values != nil || len(got.Columns[1].Values) != 1024 {
		t.Errorf("got %v", err)
	}
}

func TestLongLinesInSmallPieces(t *testing.T) {
	row := strings.Repeat("0.25,", 400) + "1"
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		got, err := Read(iotest.HalfReader(strings.NewReader(strings.Repeat(row+ending, 100))), Options{})
		if err != nil || got.Rows != 100 || got.Line(99) != 100 || got.Columns[400].Values[99] != 1 {
			t.Errorf("%q: %v", ending, err)
		}
	}
}
