package macro

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
)

// expand expands main.mod, which may include the other files.
func expand(main string, others map[string]string) (*Text, error) {
	return Expand("main.mod", func(path string) ([]byte, error) {
		if path == "main.mod" {
			return []byte(main), nil
		}
		if text, ok := others[path]; ok {
			return []byte(text), nil
		}
		return nil, fs.ErrNotExist
	})
}

var included = map[string]string{
	"a.inc":     "@#define fromA = 7\n  in_a @{fromA} last\n",
	"sub/b.inc": "@#include \"a.inc\"\n",
	"loop.inc":  "@#include \"main.mod\"\n",
}

var expansions = []struct{ source, want string }{
	{"@{1+2*3} @{-2^2} @{2^-1} @{1/3} @{1e6} @{(1+2)*3}", "7 -4 0.5 0.333333333333333 1000000 9"},
	{"@#define n = 3\n@#for i in 1:n\nx_@{i}y\n@#endfor", "x_1y x_2y x_3y"},
	{"@#for i in 5:-2:1 when i != 3\n@{i}\n@#endfor", "5 1"},
	{"@#for (a, b) in [\"H\", \"F\"] * [1, 2]\n@{a}@{b}\n@#endfor", "H1 H2 F1 F2"},
	{"@#define x = 2\n@#if x == 1\none\n@# elseif x == 2 // two\ntwo\n@#else\nother\n@#endif", "two"},
	{"  @#IF 0.5 && !false\nyes\n@#ENDIF", "yes"},
	{"@#ifndef x\n@#define x\n@#endif\n@#ifdef x\n@{x} @{defined(y)}\n@#endif", "true false"},
	{"@{0 && undefined} @{1 || undefined}", "false true"},
	{"@#define v = [\"a\", \\\\\n \"b\", \"c\"]\n@{v[2]} @{v[2:3]} @{length(v)} @{v - [\"a\"]} @{\"b\" in v}", "b [b, c] 3 [b, c] true"},
	{"@{[1,2] | [2,3]} @{[1,2] & [2,3]} @{[1] + [1]} @{[1,2]^2}", "[1, 2, 3] [2] [1, 1] [(1, 1), (1, 2), (2, 1), (2, 2)]"},
	{"@{[i^2 for i in 1:4 when mod(i, 2) == 0]} @{[i in 1:3 when i > 1]} @{sum(1:4)}", "[4, 16] [2, 3] 10"},
	{"@#define f(x, y) = x + \"_\" + (string) y\n@#define x = 1\n@{f(\"k\", 2)} @{x} @{(real) \"2.5\" + 1} @{\"ab\" < \"b\"}", "k_2 1 3.5 true"},
	{"@{mod(-7, 3)} @{mod(7, -3)} @{lgamma(1)}", "-1 1 0"},
	{"\n// --+ options: -Dn=2,-Don nolog -Isub +--\n@{n} @{on}\n@#include \"b.inc\"", "// --+ options: -Dn=2,-Don nolog -Isub +-- 2 true in_a 7 last"},
	{"/*\n@#define inComment = 1\n*/ @{inComment}", "/* */ 1"},
	{"@#include \"sub/b.inc\"\n@{fromA}", "in_a 7 last 7"},
	{"@#includepath \"sub\"\n@#include \"b\" + \".inc\"", "in_a 7 last"},
	{"\xef\xbb\xbf@#define a = 1\r\n@{a}\r@{a}", "1 1"},
	{"\xff\xfea\x00@\x00{\x001\x00}\x00", "a1"},
}

func TestExpand(t *testing.T) {
	for _, c := range expansions {
		text, err := expand(c.source, included)
		if err != nil {
			t.Errorf("%q: %v", c.source, err)
		} else if got := strings.Join(strings.Fields(text.Content), " "); got != c.want {
			t.Errorf("%q gives %q, want %q", c.source, got, c.want)
		}
	}
}

func TestPositionsLeadBackThroughMacros(t *testing.T) {
	text, err := expand("@#for i in [100]\né@{i} after\n@#endfor\n@#include \"a.inc\"\nend", included)
	if err != nil {
		t.Fatal(err)
	}
	for word, want := range map[string]string{"00": "main.mod:2:2", "after": "main.mod:2:7", "in_a": "a.inc:2:3", "last": "a.inc:2:17", "end": "main.mod:5:1"} {
		if got := text.Position(strings.Index(text.Content, word)).String(); got != want {
			t.Errorf("%s is placed at %s, want %s", word, got, want)
		}
	}
}

var faults = []struct{ source, want string }{
	{"\n@#if x\n@#endif", `main.mod:2:6: the macro variable "x" has no value`},
	{"@#if 1\n", "main.mod:1:1: this @#if is not closed"},
	{"@#endfor", "has no @#if or @#for"},
	{"a @{1 +\n2}", "main.mod:1:8: expected a value"},
	{"@#define a = 1 2", "main.mod:1:16: expected the end of the line"},
	{"// --+ options: -Dn= nolog +--", "main.mod:1:21: expected a value"},
	{"// --+ options: exclude_eqs=a +--", "main.mod:1:17: options that choose"},
	{"@#frobnicate", "unknown macro directive"},
	{"@#error \"pick \" + \"one\"", "pick one"},
	{"@{[1,2][3]}", "out of range"},
	{"@{1 + \"a\"}", "type real, not string"},
	{"@#include \"none.inc\"", "no such file"},
	{"@#include \"loop.inc\"", "loop.inc:1:1: the includes go round in a circle"},
	{"@#define f(x) = f(x)\n@{f(1)}", "nest more than"},
	{"@#for i in 1:1e12\n@#endfor", "steps"},
}

func TestFaults(t *testing.T) {
	for _, c := range append(faults, []struct{ source, want string }{
		{strings.Repeat("\n", 1e6), "lines and macros"},
		{strings.Repeat("@#if 1\n", 1000), "nest more than"},
		{"@{" + strings.Repeat("(", 1000), "nests more than"},
		{"@#for i in 1:9999\n@#for j in 1:9999\n@#endfor\n@#endfor", "steps"},
		{"@#define s = \"ab\"\n@#for i in 1:99\n@#define s = s + s\n@#endfor", "steps"},
		{"@#define a = [1]\n@#for i in 1:99\n@#define a = [a, a]\n@#endfor\n@{a == a}", "steps"},
		{"@#for i in 1:9999\n" + strings.Repeat("x", 9999) + "\n@#endfor", "expands to more than"},
	}...) {
		if _, err := expand(c.source, included); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q gives %v, want %q", c.source, err, c.want)
		}
	}
}

func FuzzExpand(f *testing.F) {
	for _, c := range append(expansions, faults...) {
		f.Add(c.source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var at Position
		text, err := expand(source, included)
		if fault, ok := errors.AsType[*Error](err); ok {
			at = fault.Position
		} else {
			text.Position(len(text.Content) / 2)
			at = text.Position(len(text.Content))
		}
		if at.File == "" || at.Line < 1 || at.Column < 1 {
			t.Errorf("%q is placed at %v", source, at)
		}
	})
}
