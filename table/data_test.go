package table

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"unicode/utf8"
)

func read(t *testing.T, text string) *Table {
	t.Helper()
	table, err := Read(strings.NewReader(text), Options{})
	if err != nil {
		t.Fatal(err)
	}
	return table
}

const behaviorSpace = `"BehaviorSpace results (NetLogo 6.4.0)","Table version 2.0"
"Sheep.nlogo"
"experiment"
"01/02/2024 10:00:00:000 +0100"
"min-pxcor","max-pxcor","min-pycor","max-pycor"
"-25","25","-25","25"
"[run number]","gain","grass?","version","size","[step]","count sheep","[age] of turtles"
"2","4","false","""wolves""","9","0","100","[1 2]"
"1","2","true","""sheep""","9","0","100","[1 2]"
"1","2","true","""sheep""","9","1","98","[2 3]"
"2","4","false","""wolves""","9","1","100","[2]"
"3","4","true","""sheep""","9","0","7.5E2","[]"
`

func TestSweeps(t *testing.T) {
	const twoRuns = "[a] [x] [1]:[[5 6]] [2]:[[7 8]]"
	for _, c := range []struct {
		text string
		opts SweepOptions
		want string
	}{
		{behaviorSpace, SweepOptions{}, `[gain grass? version="sheep"] [count sheep] [4 0 0]:[[100 100]] [2 1 1]:[[100 98]] [4 1 1]:[[750]] short`},
		{",RunId,iteration,Step,a,seed,x\n0,0,0,0,1,7,5\n1,0,0,1,1,7,6\n2,1,0,0,2,8,7\n3,1,0,1,2,8,8\n", SweepOptions{}, twoRuns},
		{"a,time,x\n1,0,5\n1,1,6\n2,0,7\n2,1,8\n", SweepOptions{}, twoRuns},
		{"run,a,step,x\n1,1,0,5\n1,1,1,6\n1,2,0,7\n1,2,1,8\n", SweepOptions{}, twoRuns},
		{"run,a,step,x\n1,1,1,6\n2,2,0,7\n1,1,0,5\n2,2,1,8\n", SweepOptions{}, twoRuns},
		{"run,a,x\n1,1,5\n1,1,6\n2,2,7\n2,2,8\n", SweepOptions{}, twoRuns},
		{"t,a,x\n0,1,5\n0,2,7\n1,1,6\n1,2,8\n", SweepOptions{Parameters: []string{"a"}}, twoRuns},
		{"a,seed,x\n1,1,5\n2,1,7\n", SweepOptions{Parameters: []string{"a"}}, "[a] [x] [1]:[[5]] [2]:[[7]]"},
		{"run,a,iteration,x\n1,1,0,5\n1,1,1,6\n2,2,0,7\n2,2,1,8\n", SweepOptions{Time: "iteration"}, twoRuns},
		{"run,a,week,x\n1,1,1,5\n1,1,2,6\n2,2,1,7\n2,2,2,8\n", SweepOptions{}, twoRuns},
		{"id,a,x\n1,1,5\n1,1,6\n2,2,7\n2,2,8\n", SweepOptions{Run: "id"}, twoRuns},
		{"a,run,x\n1,1,5\n1,1,6\n2,1,7\n2,1,8\n", SweepOptions{Parameters: []string{"a"}}, twoRuns},
		{"run,T,x\n1,1,5\n1,1,6\n2,2,7\n2,2,8\n", SweepOptions{}, "[T] [x] [1]:[[5 6]] [2]:[[7 8]]"},
		{"run,steps,tick,x\n1,1,0,5\n1,1,1,6\n2,2,0,7\n2,2,1,8\n", SweepOptions{}, "[steps] [x] [1]:[[5 6]] [2]:[[7 8]]"},
		{"a,iteration,x\n1,0,5\n1,1,7\n", SweepOptions{Run: "iteration", Parameters: []string{"a"}}, "[] [x] []:[[5]] []:[[7]]"},
		{"size,a,x\n9,1,5\n9,2,7\n", SweepOptions{Parameters: []string{"a"}}, "[a] [x] [1]:[[5]] [2]:[[7]]"},
		{"a,t,x\nAR(1),0,5\nAR(1),1,6\nAR(2),0,7\nAR(2),1,8\n", SweepOptions{}, "[a=AR(2)] [x] [0]:[[5 6]] [1]:[[7 8]]"},
		{"a,x\n<18,5\n>65,7\n", SweepOptions{Parameters: []string{"a"}}, "[a=>65] [x] [0]:[[5]] [1]:[[7]]"},
		{"a,t,x\nnone,0,5\nnone,1,6\nmasks,0,7\nmasks,1,8\n", SweepOptions{}, "[a=masks] [x] [0]:[[5 6]] [1]:[[7 8]]"},

		{"a,t,x\nnone,0,5\n,1,6\nmasks,0,7\nmasks,1,8\n", SweepOptions{}, `line 2: the run has no value of the parameter "a"`},
		{"a,t,x\n1,0,5%\n1,1,6%\n2,0,7%\n2,1,8%\n", SweepOptions{}, `line 2: "5%" in column "x" is not a number`},
		{"a,t,x\n1,0,5\n1,1,6\ninf,0,7\ninf,1,8\n", SweepOptions{}, `line 4: the parameter "a" is infinite`},
		{"run,a,iteration,x\n1,1,0,5\n1,1,1,6\n", SweepOptions{Parameters: []string{"a"}}, `column "iteration" could count steps or runs`},
		{"a,run,x\n1,1,5\n1,2,6\n2,1,7\n2,2,8\n", SweepOptions{}, `line 4: the row has the same "run" as line 2`},
		{"a,seed,week,x\n1,1,0,5\n1,1,1,6\n", SweepOptions{Parameters: []string{"a"}}, `line 3: the row has the same "seed" and parameters`},
		{"T,seed,x\n1,1,5\n2,1,7\n", SweepOptions{}, "each row is a run of its own"},
		{"t,a,x\n0,1,5\n0,2,7\n1,1,6\n1,2,8\n", SweepOptions{}, `line 3: the row has the same "t" as line 2`},
		{"a,x\n1,5\n2,7\n", SweepOptions{}, "each row is a run of its own"},
		{"run,t,a,x\n1,0,2,5\n1,1,,6\n", SweepOptions{}, `line 3: the run has no value of the parameter "a"`},
		{"run,t,x\n1,0,5\n,1,6\n", SweepOptions{}, `line 3: the row has no "run"`},
	} {
		s, err := read(t, c.text).Sweep(c.opts)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(s.Parameters, s.Outputs)
			for _, run := range s.Runs {
				got += fmt.Sprint(" ", run.Values, ":", run.Series, map[bool]string{true: " short"}[run.Short])
			}
		}
		if got != c.want && (err == nil || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestNumbersUnderSeveralFaultyCellsAreNotLeftOut(t *testing.T) {
	text := "run,step,x,y\n"
	for step := range 60 {
		text += fmt.Sprintf([]string{"1,%d,(%[1]d.5),%[1]d\n", "1,%d,%[1]d.5,%[1]d\n"}[step/30], step)
	}
	if _, err := read(t, text).Sweep(SweepOptions{}); err == nil || !strings.Contains(err.Error(), `"(0.5)" in column "x" is not a number`) {
		t.Errorf("got %v", err)
	}
}

func TestSeries(t *testing.T) {
	const days = "[x] day [{[19753 19754] [[5 6]]}]"
	for _, c := range []struct {
		text string
		opts SeriesOptions
		want string
	}{
		{"when,x\n2024-01-31,5\n2024-02-01,6\n", SeriesOptions{}, days},
		{"when;x\n01.02.2024;6\n31.01.2024;5\n", SeriesOptions{}, days},
		{"when,x\n1/31/2024,5\n2/1/2024,6\n", SeriesOptions{}, days},
		{"when,x\n\"Jan 31, 2024\",5\n\"Feb 1, 2024\",6\n", SeriesOptions{}, days},
		{"Date,x\n20240131,5\n20240201,6\n", SeriesOptions{}, days},
		{"when,x\n1970-01-01T01:00:00+01:00,5\n1970-01-01 00:00:00.5,6\n", SeriesOptions{}, "[x] second [{[0 0.5] [[5 6]]}]"},
		{"when,x\n01/02/1970,5\n01/03/1970,6\n", SeriesOptions{Dates: "dmy"}, "[x] day [{[31 59] [[5 6]]}]"},
		{"when,x\n01/02/1970,5\n01/03/1970,6\n", SeriesOptions{Dates: "mdy"}, "[x] day [{[1 2] [[5 6]]}]"},
		{"Time (s),x\n0,1\n1,\n5,1\n", SeriesOptions{Log: []string{"x"}}, "[x]  [{[0 1 5] [[0 NaN 0]]}]"},
		{"years ago,x\n1,5\n2,6\n", SeriesOptions{}, "[x]  [{[-2 -1] [[6 5]]}]"},
		{"x\n5\n6\n\n7\n8\n\n", SeriesOptions{Step: 0.5}, "[x]  [{[0 0.5 1.5 2] [[5 6 7 8]]}]"},
		{"iteration,x\n1,5\n2,6\n", SeriesOptions{Time: "iteration"}, "[x]  [{[1 2] [[5 6]]}]"},
		{"run,step,x\n1,1,5\n1,2,6\n2,1,7\n", SeriesOptions{}, "[x]  [{[1 2] [[5 6]]} {[1] [[7]]}]"},

		{"when,x\n01/02/1970,5\n01/03/1970,6\n", SeriesOptions{}, `line 2: "01/02/1970" could have the day or the month first`},
		{"when,x\n2024-01-30,5\n2024-02-30,6\n2024-03-30,6\n", SeriesOptions{}, `line 3: "2024-02-30" in column "when" is not a number, nor a date`},
		{"age,x\n1,5\n2,6\n", SeriesOptions{}, `column "age" could count forward`},
		{"t,x\n1,5\n2,6\n2,7\n", SeriesOptions{}, `line 4: the row has the same "t" as line 3`},
		{"t,x\n1,5\n,6\n", SeriesOptions{}, "line 3: the row has no time"},
		{"t,x\n1,5\n\n2,0\n", SeriesOptions{Log: []string{"x"}}, `line 4: column "x" is 0, which has no logarithm`},
	} {
		s, err := read(t, c.text).Series(c.opts)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(s.Names, " ", s.Unit, " ", s.Records)
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%q:\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestMeasuredSeriesReadAsTheyAre(t *testing.T) {
	for name, want := range map[string]string{
		"ngrip_10yr.csv":        "[Na Ca lt d18O]: 4985 rows from -59995 by 10, gaps [173 13 0 10]",
		"fish_polarisation.csv": "[1 2]: 24635 rows from 0 by 1, gaps [15 16]",
	} {
		table, err := ReadFile("../../shared/reference/series/"+name, Options{})
		if os.IsNotExist(err) {
			t.Skip("the reference series are not here")
		} else if err != nil {
			t.Fatal(err)
		}
		s, err := table.Series(SeriesOptions{})
		if err != nil {
			t.Fatal(err)
		}
		record, gaps := s.Records[0], make([]int, len(s.Names))
		for k, values := range record.Values {
			for _, x := range values {
				if math.IsNaN(x) {
					gaps[k]++
				}
			}
		}
		if got := fmt.Sprintf("%v: %d rows from %v by %v, gaps %v", s.Names, len(record.Times), record.Times[0], s.Step, gaps); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		behaviorSpace, "t;x\r\n1;1.234,5\r\n2;\r\n", "# t x\n1 2e3\n2 nan\n", "Title\n\nwhen,x\n1/2/2024,\"1,5\"\n13/2/2024,true\nend",
		"run\tstep\ta\n1\t0\t5\n1\t1\t6\n2\t0\t1,000\n", "\xff\xfe1\x00\n\x00",
		"t x\n" + strings.Repeat("1 -0.12345678901234567\n", 20) + "2 (5)\n",
	} {
		f.Add([]byte(seed), byte(0))
	}
	f.Fuzz(func(t *testing.T, text []byte, choice byte) {
		opts := Options{Decimal: []string{"", ".", ","}[choice%3]}
		table, err := Read(bytes.NewReader(text), opts)
		if utf8.Valid(text) && !bytes.Contains(text, []byte("\r")) { // lines that end so take no shortcut
			if slow := show(Read(bytes.NewReader(bytes.ReplaceAll(text, []byte("\n"), []byte("\r"))), opts)); slow != show(table, err) {
				t.Fatalf("got %s, and line by line %s", show(table, err), slow)
			}
		}
		if err != nil {
			return
		}
		for _, c := range table.Columns {
			if len(c.Values) != table.Rows {
				t.Fatalf("column %q has %d of %d rows", c.Name, len(c.Values), table.Rows)
			}
		}
		if s, err := table.Series(SeriesOptions{}); err == nil && !rises(s.Records[0].Times) {
			t.Fatalf("times are %v", s.Records[0].Times)
		}
		if s, err := table.Sweep(SweepOptions{}); err == nil && len(s.Runs[0].Values) != len(s.Parameters) {
			t.Fatalf("got %+v", s)
		}
	})
}
