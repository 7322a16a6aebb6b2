// Command brink finds which parameter combinations of a simulator matter, which
// regimes it has, where it tips and how soon.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brink/brink/internal/memory"
)

// Exit codes, which scripts rely on.
const (
	exitOK          = 0
	exitError       = 1
	exitInterrupted = 130
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C then ends the process at once

	memory.Enforce()
	err := rootCommand().ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "brink: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "brink:", err)
	return exitError
}

func rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:           "brink",
		Short:         "Find what matters in a simulator, its regimes and its tipping points",
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(analyseCommand())
	root.AddCommand(modelsCommand())
	root.AddCommand(initCommand())
	root.AddCommand(checkCommand())
	root.AddCommand(simulateCommand())
	root.AddCommand(solveCommand())
	root.AddCommand(sloppyCommand())
	root.AddCommand(exploreCommand())
	root.AddCommand(mapCommand())
	root.AddCommand(replayCommand())
	root.AddCommand(workerCommand())
	root.AddCommand(cacheCommand())
	root.AddCommand(continueCommand())
	root.AddCommand(tipCommand())
	root.AddCommand(learnCommand())
	root.AddCommand(escapeCommand())
	root.AddCommand(versionCommand())
	addCompletions(root)
	plainSwitches(root)
	return root
}

// plainSwitches removes the "[=true|false]" that help would show after every switch.
func plainSwitches(root *cobra.Command) {
	const suffix = "[=true|false]"
	cobra.AddTemplateFunc("plain", strings.NewReplacer(suffix, strings.Repeat(" ", len(suffix))).Replace)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), "FlagUsages |", "FlagUsages | plain |"))
}
