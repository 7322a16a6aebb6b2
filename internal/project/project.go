// Package project reads the repository's own pages, for the tests that hold the
// manual, the layout and the ways of installing to what they claim.
package project

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Root is the repository, as seen from a package two folders down.
const Root = "../.."

// Page is a Markdown file.
type Page struct {
	Path   string // from Root, with slashes
	Prose  string // the text outside fenced blocks
	Blocks []Block
}

// Block is a fenced block of code.
type Block struct {
	Language, Text string
}

var (
	fence    = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")
	fileName = regexp.MustCompile(`\A(?:#|//) (\w+\.\w+)\n`)
)

// Pages returns the pages at the top of the repository and in docs.
func Pages(tb testing.TB) (pages []Page) {
	for _, folder := range []string{"", "docs/"} {
		paths, _ := filepath.Glob(Root + "/" + folder + "*.md") // the pattern is well formed
		if len(paths) == 0 {
			tb.Fatalf("there are no pages in %s/%s", Root, folder)
		}
		for _, path := range paths {
			pages = append(pages, Read(tb, folder+filepath.Base(path)))
		}
	}
	return pages
}

// Read returns one page.
func Read(tb testing.TB, path string) Page {
	content, err := os.ReadFile(filepath.Join(Root, path))
	if err != nil {
		tb.Fatal(err)
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	page := Page{Path: path, Prose: fence.ReplaceAllString(text, "")}
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		page.Blocks = append(page.Blocks, Block{match[1], match[2]})
	}
	return page
}

// Save writes the block to dir if it shows a whole file, whose name is then the
// comment on its first line.
func (b Block) Save(tb testing.TB, dir string) {
	if match := fileName.FindStringSubmatch(b.Text); match != nil {
		if err := os.WriteFile(filepath.Join(dir, match[1]), []byte(b.Text), 0o666); err != nil {
			tb.Fatal(err)
		}
	}
}

// Commands returns the lines that a reader would type: all of an sh block, and those
// after "$ " in a console block. Comments are left out.
func (b Block) Commands() (commands []string) {
	for line := range strings.Lines(strings.ReplaceAll(b.Text, "\\\n", "")) {
		line, prompted := strings.CutPrefix(strings.TrimSpace(line), "$ ")
		line, _, _ = strings.Cut(" "+line, " # ")
		if line = strings.TrimSpace(line); line != "" && (b.Language == "sh" || b.Language == "console" && prompted) {
			commands = append(commands, line)
		}
	}
	return commands
}
