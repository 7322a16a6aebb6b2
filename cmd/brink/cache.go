package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/result"
	"github.com/brink/brink/store"
)

func cacheCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show the size of the run store, or clear it",
		Long: "Show the size of the run store, or clear it.\n\n" +
			cacheVariable + " names its folder, and " + capVariable + " caps its series and states.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return showCache(cmd, asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON instead of a table")
	cmd.AddCommand(&cobra.Command{
		Use:   "clear [NAME...]",
		Short: `Remove all stored runs, or those of models that "brink cache" lists`,
		RunE:  clearCache,
	})
	return cmd
}

func showCache(cmd *cobra.Command, asJSON bool) error {
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	maxBytes, err := cacheCap()
	if err != nil {
		return err
	}
	models, err := store.List(dir)
	if err != nil {
		return err
	}
	runs, bytes := 0, int64(0)
	for _, u := range models {
		runs, bytes = runs+u.Runs, bytes+u.SummaryBytes+u.SeriesBytes
	}
	if asJSON {
		text, err := result.JSON(map[string]any{"folder": dir, "runs": runs, "bytes": bytes, "cap_bytes": maxBytes, "models": models})
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	}
	out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 3, ' ', 0)
	fmt.Fprintf(out, "%s holds %s in %s. Series and states are capped at %s.\n", dir, words.Count(runs, "run"), words.Bytes(bytes), words.Bytes(maxBytes))
	if len(models) > 0 {
		fmt.Fprintln(out, "\nmodel\truns\tsummaries\tseries and states\tlast used")
		for _, u := range models {
			fmt.Fprintf(out, "%s\t%d\t%s\t%s\t%s\n", u.Model, u.Runs, words.Bytes(u.SummaryBytes), words.Bytes(u.SeriesBytes), u.LastUsed.Format(time.DateOnly))
		}
		fmt.Fprintln(out, "\n\"brink cache clear\" removes them all, and \"brink cache clear NAME\" those of one model.")
	}
	return out.Flush()
}

func clearCache(cmd *cobra.Command, names []string) error {
	dir, err := cacheDir()
	if err != nil {
		return err
	}
	if len(names) > 0 {
		models, err := store.List(dir)
		if err != nil {
			return err
		}
		var known []string
		for _, u := range models {
			known = append(known, u.Model)
		}
		for _, name := range names {
			if !slices.Contains(known, name) {
				return suggest.Unknown("stored model", name, known)
			}
		}
	}
	if len(names) == 0 {
		remembered, _ := fs.Glob(os.DirFS(dir), outputsFolder+"/*.outputs.json") // the pattern is valid
		requests, _ := fs.Glob(os.DirFS(dir), outputsFolder+"/*"+external.RequestEnding)
		for _, name := range slices.Concat(remembered, requests) {
			_ = os.Remove(filepath.Join(dir, name)) // one that stays is checked against the next run
		}
	}
	freed, inUse, err := store.Clear(dir, names...)
	fmt.Fprintf(cmd.OutOrStdout(), "Freed %s.\n", words.Bytes(freed))
	if inUse > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Left %s in use by a running study.\n", words.Count(inUse, "file"))
	}
	return err
}
