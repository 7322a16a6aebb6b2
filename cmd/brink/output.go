package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
	"github.com/brink/brink/result"
)

const reportFile = "report.html"

// outputFlags say where a result goes and what is printed.
type outputFlags struct {
	out  string
	json bool
}

func (f *outputFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.out, "out", "", "write results to `DIR` (default: a folder under brink-out)")
	flags.BoolVar(&f.json, "json", false, "print result.json instead of the answer in words")
}

// folder returns where the result will go, having checked that it can. The
// default name depends on the arguments, so that only a repeat of the same
// command replaces a result.
func (f *outputFlags) folder(cmd *cobra.Command, subject string) (result.Folder, error) {
	folder := result.Folder(f.out)
	if f.out == "" {
		stem := strings.TrimSuffix(filepath.Base(subject), filepath.Ext(subject))
		tag := sha256.Sum256([]byte(words.Shell(os.Args[1:]...)))
		folder = result.Folder(filepath.Join("brink-out", fmt.Sprintf("%s-%s-%x", cmd.Name(), stem, tag[:3])))
	}
	return folder, folder.Check(cmd.Flags().Args()...)
}

// publish saves the findings and prints the answer.
func (f *outputFlags) publish(cmd *cobra.Command, folder result.Folder, d model.Description, found findings) error {
	header := result.Header{
		Brink:    version(),
		Analysis: cmd.Name(),
		Command:  append([]string{"brink"}, os.Args[1:]...),
		Model:    result.Model{Name: d.Name, Version: d.Version},
		Settings: result.Settings{Parameters: d.Named(found.setup.Values), Setup: found.setup},
		Answer:   found.page.Answer,
		Notes:    found.page.Notes,
		Lost:     found.page.Lost,
	}
	source := report.Source{Version: header.Brink, Command: words.Shell(slices.Concat(header.Command, found.page.Chosen)...), Settings: cmp.Or(found.page.Settings, describeSetup(found.setup))}
	files := []result.File{{Name: reportFile, Write: func(w io.Writer) error { return found.page.WriteHTML(w, source) }}}
	for _, table := range found.page.Data {
		files = append(files, table.File())
	}
	paths, err := folder.Save(header, found.body, append(files, found.page.Files...))
	if err != nil {
		return err
	}
	if f.json {
		return printFile(cmd.OutOrStdout(), paths[result.MainFile])
	}
	var text strings.Builder
	for _, sentence := range found.page.Answer {
		fmt.Fprintln(&text, sentence)
	}
	for _, note := range found.page.Notes {
		fmt.Fprintln(&text, "Note:", note)
	}
	for _, file := range found.page.Files {
		fmt.Fprintln(&text, "Saved:", paths[file.Name])
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nReport: %s\n", &text, paths[reportFile])
	return err
}

func printFile(out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}

func describeSetup(s model.Setup) string {
	if s.Steps == 0 {
		return "" // the result needed no runs
	}
	return fmt.Sprintf("Runs of %s, of which %d are burn-in; study seed %d.", words.Count(s.Steps, "step"), s.BurnIn, s.Seed)
}
