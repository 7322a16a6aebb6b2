package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/brink/brink/internal/project"
)

var (
	// brinkCall captures the arguments of brink in a line of shell, up to any pipe or redirection.
	brinkCall = regexp.MustCompile(`(?:^|[|&] |\btime |bin/)brink ((?:'[^']*'|"[^"]*"|[^|<>&;])*)`)
	mention   = regexp.MustCompile("`brink ([a-z][^`]*)`")
	longFlag  = regexp.MustCompile(`(?:^| )--([a-z-]+)`)
	quoted    = regexp.MustCompile(`'[^']*'`)
)

// find returns the command that args name, and the rest of them.
func find(args []string) (*cobra.Command, []string, error) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(args)
	if err == nil {
		cmd.InitDefaultHelpFlag()
	}
	return cmd, rest, err
}

// parses takes a line as far as brink would before it starts work.
func parses(line string) error {
	call := brinkCall.FindStringSubmatch(line)
	if call == nil {
		return nil
	}
	args, err := shellquote.Split(call[1])
	if err != nil {
		return err
	}
	cmd, rest, err := find(args)
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil || cmd.Flags().Changed("help") {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

// namesRealFlags checks a command in running text, which may be incomplete.
func namesRealFlags(text string) error {
	cmd, _, err := find(strings.Fields(text))
	if err != nil {
		return err
	}
	for _, flag := range longFlag.FindAllStringSubmatch(quoted.ReplaceAllString(text, ""), -1) {
		if cmd.Flag(flag[1]) == nil {
			return fmt.Errorf("there is no flag --%s", flag[1])
		}
	}
	return nil
}

func TestTheManualsCommandsParse(t *testing.T) {
	for _, bad := range []string{"brink slopy mark0", "brink sloppy mark0 --lose path", "brink check", "x | brink check a --steps many"} {
		if parses(bad) == nil {
			t.Errorf("%q passes", bad)
		}
	}
	check := func(where, line string, err error) {
		if err != nil {
			t.Errorf("%s: %s: %v", where, line, err)
		}
	}
	for _, page := range project.Pages(t) {
		for _, block := range page.Blocks {
			for _, line := range block.Commands() {
				check(page.Path, line, parses(line))
			}
		}
		for _, match := range mention.FindAllStringSubmatch(page.Prose, -1) {
			check(page.Path, match[0], namesRealFlags(match[1]))
		}
	}
	for _, cmd := range rootCommand().Commands() {
		for _, line := range (project.Block{Language: "sh", Text: cmd.Example}).Commands() {
			check(cmd.Name()+" --help", line, parses(line))
		}
	}
}

func needsPython(t *testing.T) {
	for _, program := range []string{"sh", "python3"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func shell(t *testing.T, dir, line string) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	t.Logf("$ %s\n%s", line, out)
	return string(out)
}

// followTutorial saves the tutorial's files and runs its commands in order, each as
// adapt rewrites or empties it. It returns the folder and all that was printed.
func followTutorial(t *testing.T, adapt func(line string) string) (dir, printed string) {
	needsPython(t)
	dir = t.TempDir()
	for _, block := range project.Read(t, "docs/tutorial.md").Blocks {
		block.Save(t, dir)
		for _, line := range block.Commands() {
			if line = adapt(line); line != "" {
				printed += shell(t, dir, line)
			}
		}
	}
	return dir, printed
}

func wantAll(t *testing.T, printed string, patterns ...string) {
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(printed) {
			t.Errorf("nothing printed matches %q", pattern)
		}
	}
}

// This takes the tutorial as far as its first report, on a small budget.
func TestTutorial(t *testing.T) {
	reported := false
	_, printed := followTutorial(t, func(line string) string {
		if reported {
			return ""
		}
		if reported = strings.HasPrefix(line, "brink analyse"); reported {
			return line + " --budget 100"
		}
		return line
	})
	wantAll(t, printed, "is fit to analyse", "Your values are in", `Report: \S*analyse\S*report.html`)
}
