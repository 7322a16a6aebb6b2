package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/internal/words"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
	"github.com/brink/brink/runner"
)

func replayCommand() *cobra.Command {
	var flags setupFlags
	var opts catalog.Options
	var structure uint64
	var request string
	cmd := &cobra.Command{
		Use:     "replay MODEL",
		Short:   "Repeat one run, showing the simulator's own messages and keeping its scratch folder",
		Example: "  brink replay study.toml --set rate=0.9 --seed 42",
		Args:    oneModel,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := onlyWith(cmd, request == "", "a replay that has no --request", "set", "outputs", "steps", "burn-in", "seed", "structure-seed"); err != nil {
				return err
			}
			opts.Trace, opts.CacheDir, opts.Set = cmd.ErrOrStderr(), new(storeFlags).outputsDir(), flags.given()
			m, err := openModel(opts, cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer closeModel(m, &err)
			d, seed := m.Describe(), flags.seed
			flags.seed = 0 // the seed of a run may be wider than that of a study
			setup := d.Setup()
			setup.BurnIn = 0
			if setup, err = flags.apply(d, setup); err != nil {
				return err
			}
			req := d.Request(setup, setup.Values, 0)
			req.Seed, req.Structure = seed, structure
			if request != "" {
				if req, err = external.ReadRequest(d, request); err != nil {
					return fmt.Errorf("--request: %w", err)
				}
			}
			run, err := runner.New(m, runner.Options{}).Run(cmd.Context(), req)
			if err != nil {
				return err
			}
			if run.Outcome != model.OK {
				return fmt.Errorf("the run ended in %q: %s", run.Outcome, run.Detail)
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "The run ended well after %s.\n", words.Count(run.Steps, "step"))
			return err
		},
	}
	flags.register(cmd.Flags())
	cmd.Flags().Lookup("seed").Usage = "seed of the run"
	cmd.Flags().Lookup("seeds").Hidden = true
	cmd.Flags().Uint64Var(&structure, "structure-seed", 0, "seed of what stays fixed in the run (default: the seed)")
	cmd.Flags().StringVar(&request, "request", "", "a whole request of the worker protocol, or its `FILE`, for a run that starts from a state")
	encodingFlag(cmd.Flags(), &opts.Encoding)
	return cmd
}
