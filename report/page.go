// Package report puts results into words, figures and tables.
//
// Each analysis has one function here that turns its result into a [Page]. A
// page is plain data, which one template and one script draw as a single HTML
// file that needs no network.
package report

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/brink/brink/internal/stats"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
	"github.com/brink/brink/runner"
)

// Page is everything that people see of one result.
type Page struct {
	Title    string
	Answer   []string // a few plain sentences, which the terminal shows too
	Links    []string // for each sentence, if given, the Anchor of the section that is its evidence
	Notes    []string // what limits the answer, and what would help
	Sections []Section
	// Counted are the outcomes that are findings here, so AddLosses passes over them.
	Counted  []model.Outcome
	Settings string // how the runs were made, if the setup does not tell
	// Chosen are flags that repeat choices which depended on the machine.
	Chosen []string
	// Keys are the layer names, such as regimes, that keep one colour on the
	// whole page. Other names are coloured figure by figure.
	Keys  []string
	Data  []result.Table // saved as CSV beside the report
	Files []result.File  // saved beside it too, and named in the answer
	Lost  []runner.Loss  // set by AddLosses, and saved in result.json
}

// Section is one topic of a page.
type Section struct {
	Heading string
	Anchor  string   // makes the section the head of a chapter, which sentences can link to
	Text    []string // paragraphs
	Figures []Figure
	Tables  []Table
}

// Table is a short table for reading. Long ones belong in Page.Data.
type Table struct {
	Caption string
	Columns []string
	Rows    [][]string
	Code    bool // the last column holds commands
}

// Source tells a reader how the page was made.
type Source struct {
	Version  string // of brink
	Command  string // that reproduces the result
	Settings string
}

//go:embed assets
var assets embed.FS

func asset(name string) string {
	text, err := assets.ReadFile("assets/" + name)
	if err != nil {
		panic(err) // the names are constants, and the files are compiled in
	}
	return string(text)
}

// shortNumbers keeps pages small: no figure shows more than eight digits.
var shortNumbers = json.WithMarshalers(json.MarshalToFunc(func(enc *jsontext.Encoder, x float64) error {
	if !stats.Finite(x) {
		return enc.WriteToken(jsontext.Null)
	}
	return enc.WriteValue(strconv.AppendFloat(enc.AvailableBuffer(), x, 'g', 8, 64))
}))

// scriptData encodes v so that no text in it can end the script element.
func scriptData(v any) (template.JS, error) {
	text, err := json.Marshal(v, shortNumbers, jsontext.EscapeForHTML(true), jsontext.EscapeForJS(true), jsontext.AllowInvalidUTF8(true))
	return template.JS(bytes.TrimSpace(text)), err
}

// WriteHTML writes the page as one self-contained file.
func (p Page) WriteHTML(w io.Writer, source Source) error {
	page, err := template.New("page").Funcs(template.FuncMap{
		"data":   scriptData,
		"style":  func(name string) template.CSS { return template.CSS(asset(name)) },
		"script": func(name string) template.JS { return template.JS(asset(name)) },
		"text":   asset,
	}).Parse(asset("page.html"))
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		Page
		Source Source
	}{p, source})
}
