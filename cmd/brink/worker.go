package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/external"
)

func workerCommand() *cobra.Command {
	var relay bool
	var opts catalog.Options
	cmd := &cobra.Command{
		Use:     "worker MODEL",
		Short:   "Serve a model on standard input and output, one JSON line per run",
		Example: `  echo '{"id": 1, "seed": 7, "steps": 5, "outputs": ["unemployment"]}' | brink worker mark0`,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if relay {
				// It may be told to end several times over, and must live to end its simulator.
				signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGHUP)
				return external.Relay(cmd.Context(), openOrder, cmd.InOrStdin(), cmd.OutOrStdout())
			}
			if err := oneModel(cmd, args); err != nil {
				return err
			}
			m, err := openModel(opts, cmd.Context(), args[0])
			if err != nil {
				return err
			}
			defer closeModel(m, &err)
			return external.Serve(cmd.Context(), m, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	encodingFlag(cmd.Flags(), &opts.Encoding)
	cmd.Flags().BoolVar(&relay, "relay", false, "be the far end of --launcher, which names the model on standard input")
	return cmd
}

func openOrder(ctx context.Context, order external.Order) (model.Model, error) {
	return catalog.Options{Encoding: order.Encoding, CacheDir: order.CacheDir}.Open(ctx, order.Model)
}
