package study

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/brink/brink/internal/suggest"
)

// Error is a fault in a study file.
type Error struct {
	File string
	Line int // from 1; zero when the fault has no one place
	Err  error
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.File, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *Error) Unwrap() error { return e.Err }

// document is a parsed file. Its nodes record the first fault and then give zero
// values, so that reading needs no check after every key.
type document struct {
	file   string
	breaks []int          // the offset of each line break
	places map[string]int // the offset of each key, by its path
	err    error
}

// node is a value in a document, or the absence of one.
type node struct {
	doc    *document
	path   string
	name   string
	offset int // of its key, or else of the nearest key above; -1 if there is none
	value  any // nil if absent
}

func parseDocument(file string, text []byte) (node, error) {
	doc := &document{file: file, places: map[string]int{}}
	for i, b := range text {
		if b == '\n' {
			doc.breaks = append(doc.breaks, i)
		}
	}
	if err := doc.locate(text); err != nil {
		return node{}, err
	}
	var root map[string]any
	if err := toml.Unmarshal(text, &root); err != nil {
		fault := &Error{File: file, Err: err}
		if decode, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = decode.Position()
			lines := strings.Split(string(text), "\n")
			fault.Err = fmt.Errorf("%s; %s", strings.TrimPrefix(err.Error(), "toml: "), mend(lines[min(fault.Line, len(lines))-1], err))
		}
		return node{}, fault
	}
	return node{doc: doc, name: "the file", offset: -1, value: root}, nil
}

// slips are the usual causes of a line that is not TOML.
var slips = []struct {
	sign *regexp.Regexp
	mend string
}{
	{regexp.MustCompile(`[“”„‘’]`), `use straight quotation marks (")`},
	{regexp.MustCompile(`\x{a0}`), "the line holds a non-breaking space; type it again as an ordinary one"},
	{regexp.MustCompile(`=\s*[-+]?\d+,\d`), "write numbers with a decimal point, as in 0.3"},
	{regexp.MustCompile(`=\s*[-+]?(\.\d|\d+\.(\D|$))`), "write a digit on each side of a decimal point, as in 0.5 and 1.0"},
	{regexp.MustCompile(`"[^"]*\\`), "write paths with / or in single quotation marks, since \\ starts an escape"},
	{regexp.MustCompile(`=\s*(True|False|TRUE|FALSE)\b`), "write true and false in lower case"},
	{regexp.MustCompile(`^[^"#]*;`), "separate items with commas"},
	{regexp.MustCompile(`^\s*[^"'=#\[]*([^-\w\s."'=#\[]|\w\s+\w)[^=]*=`), `put a name with spaces, symbols or letters beyond a to z in quotation marks, as in "β" = 2`},
	{regexp.MustCompile(`^[^=\[]*$`), "start a comment or a title with #"},
}

func mend(line string, err error) string {
	if strings.Contains(err.Error(), "already") {
		return "keep only one"
	}
	for _, slip := range slips {
		if slip.sign.MatchString(line) {
			return slip.mend
		}
	}
	return `a line reads name = value, with text in "quotation marks"`
}

// locate finds where each key stands, and refuses a document too large to decode
// quickly. It leaves faults of syntax to the decoder.
func (d *document) locate(text []byte) error {
	var p unstable.Parser
	p.Reset(text)
	table, counts := "", map[string]int{}
	for p.NextExpression() && d.err == nil {
		switch n := p.Expression(); n.Kind {
		case unstable.Table:
			table = d.locateKey("", n)
		case unstable.ArrayTable:
			list := d.locateKey("", n)
			table = childPath(list, strconv.Itoa(counts[list]))
			d.places[table] = int(n.Child().Raw.Offset)
			counts[list]++
		default:
			d.locateValue(table, n)
		}
	}
	return d.err
}

func childPath(path, key string) string { return path + "\x00" + key }

func (d *document) locateKey(path string, n *unstable.Node) string {
	for key := n.Key(); key.Next() && d.err == nil; {
		path = childPath(path, string(key.Node().Data))
		at := node{doc: d, offset: int(key.Node().Raw.Offset)}
		if _, seen := d.places[path]; !seen {
			d.places[path] = at.offset
		}
		if len(d.places) > maxKeys || len(path) > maxPathBytes {
			at.fail("a study file may hold %d keys, each of up to %d bytes with those above it", maxKeys, maxPathBytes)
		}
	}
	return path
}

func (d *document) locateValue(path string, n *unstable.Node) {
	switch n.Kind {
	case unstable.KeyValue:
		d.locateValue(d.locateKey(path, n), n.Value())
	case unstable.InlineTable, unstable.Array:
		for i, child := 0, n.Children(); child.Next() && d.err == nil && len(path) <= maxPathBytes; i++ {
			inner := path
			if n.Kind == unstable.Array {
				inner = childPath(path, strconv.Itoa(i))
				if child.Node().Raw.Length > 0 && len(d.places) < maxKeys {
					d.places[inner] = int(child.Node().Raw.Offset)
				}
			}
			d.locateValue(inner, child.Node())
		}
	}
}

func (n node) fail(format string, args ...any) {
	if n.doc.err != nil {
		return
	}
	fault := &Error{File: n.doc.file, Err: fmt.Errorf(format, args...)}
	if n.offset >= 0 {
		fault.Line = sort.SearchInts(n.doc.breaks, n.offset) + 1
	}
	n.doc.err = fault
}

func (n node) check(err error) {
	if err != nil {
		n.fail("%w", err)
	}
}

func (n node) given() bool { return n.value != nil }

func (n node) child(key, name string, value any) node {
	c := node{doc: n.doc, path: childPath(n.path, key), name: name, offset: n.offset, value: value}
	if offset, ok := n.doc.places[c.path]; ok {
		c.offset = offset
	}
	return c
}

func (n node) get(key string) node {
	table, _ := n.value.(map[string]any)
	return n.child(key, key, table[key])
}

// as returns the node's value if it has the type, which want describes.
func as[T any](n node, want string) T {
	value, ok := n.value.(T)
	if !ok && n.given() {
		n.fail("%s must be %s", n.name, want)
	}
	return value
}

func (n node) text() string  { return as[string](n, `text in "quotation marks"`) }
func (n node) boolean() bool { return as[bool](n, "true or false, without quotation marks") }

func (n node) number() float64 {
	if whole, ok := n.value.(int64); ok {
		if max(whole, -whole) > 1<<53 {
			n.fail("%s has more digits than brink can carry; the largest whole number is %d", n.name, 1<<53)
		}
		return float64(whole)
	}
	x := as[float64](n, "a number such as 0.3, without quotation marks")
	if math.IsNaN(x) {
		n.fail("%s must be a number, and nan is not one", n.name)
	}
	return x
}

func (n node) whole(least, most int) int {
	x := n.number()
	if n.given() && (x != math.Round(x) || x < float64(least) || x > float64(most)) {
		n.fail("%s is %v; it must be a whole number from %d to %d", n.name, x, least, most)
		return 0
	}
	return int(x)
}

func (n node) choice(choices ...string) string {
	text := strings.ToLower(n.text())
	if n.given() && !slices.Contains(choices, text) {
		n.check(suggest.Unknown(n.name, text, choices))
	}
	return text
}

func (n node) items(example string) []node {
	var items []node
	for i, value := range as[[]any](n, "a list, as in "+example) {
		items = append(items, n.child(strconv.Itoa(i), "each item of "+n.name, value))
	}
	return items
}

func (n node) texts(example string) []string {
	var texts []string
	for _, item := range n.items(example) {
		texts = append(texts, item.text())
	}
	return texts
}

// entries lists a table's values in the order written.
func (n node) entries() []node {
	var entries []node
	for _, key := range slices.Sorted(maps.Keys(as[map[string]any](n, "a table of name = value pairs"))) {
		entries = append(entries, n.get(key))
	}
	slices.SortStableFunc(entries, func(a, b node) int { return cmp.Compare(a.offset, b.offset) })
	return entries
}

// allow refuses any other key.
func (n node) allow(kind string, keys ...string) {
	for _, e := range n.entries() {
		if !slices.Contains(keys, e.name) && n.doc.err == nil {
			e.check(suggest.Unknown(kind, e.name, keys))
		}
	}
}
