package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brink/brink/adapters"
	"github.com/brink/brink/internal/words"
)

func initCommand() *cobra.Command {
	var kind string
	cmd := &cobra.Command{
		Use:     "init [FOLDER]",
		Short:   "Write a starter study file and adapter for your own simulator",
		Example: "  brink init\n  brink init --kind command my-study",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths, err := adapters.Write(append(args, ".")[0], strings.ToLower(kind))
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. They run as they are:\n\n  %s\n\nThen put your model in %s and its parameters in %s.\n",
				words.List(paths), words.Shell("brink", "check", paths[0]), paths[1], paths[0])
			return err
		},
	}
	cmd.Flags().StringVar(&kind, "kind", "python", "a worker in python, mesa, r or julia, or command for any program that prints a table")
	return cmd
}
