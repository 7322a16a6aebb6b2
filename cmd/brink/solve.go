package main

import (
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
	"github.com/brink/brink/report"
)

// solveFlags are few, since solving makes no runs.
type solveFlags struct {
	setup   setupFlags
	output  outputFlags
	periods int
}

func solveCommand() *cobra.Command {
	var f solveFlags
	cmd := &cobra.Command{
		Use:   "solve MODEL",
		Short: "Solve a DSGE model: steady state, determinacy, impulse responses and moments",
		Example: `  brink solve gali3 --set phi_pi=2
  brink solve rbc.mod --set stderr_e=0.01 --outputs y,c`,
		Args: oneModel,
		RunE: func(cmd *cobra.Command, args []string) error { return f.solve(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	f.setup.flags = flags
	flags.StringArrayVar(&f.setup.set, "set", nil, "give a parameter a value, as `name=value` (repeats); stderr_e is the size of shock e")
	flags.StringSliceVar(&f.setup.outputs, "outputs", nil, "variables to plot, as `a,b`, or all (default: those that stoch_simul lists)")
	flags.IntVar(&f.periods, "periods", 0, "length of the impulse responses (default: the file's irf option, else 40)")
	flags.Bool("no-cache", false, "has no effect, since solving makes no runs")
	f.output.register(flags)
	return cmd
}

func (f *solveFlags) solve(cmd *cobra.Command, name string) error {
	// A usual model is done within a few megabytes, which are not worth collecting.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	folder, err := f.output.folder(cmd, name)
	if err != nil {
		return err
	}
	notDSGE := fmt.Errorf("%s is not a DSGE model; solve takes a Dynare .mod file, gali2, gali3 or gali8", name)
	if catalog.IsStudy(name) {
		return notDSGE
	}
	opened, err := catalog.Options{Set: f.setup.given()}.Open(cmd.Context(), name)
	if err != nil {
		return err
	}
	m, ok := opened.(*dsge.Model)
	if !ok {
		return notDSGE
	}
	d := m.Describe()
	setup, periods := d.Setup(), 0
	if periods, setup.Outputs = m.Display(); cmd.Flags().Changed("periods") {
		periods = f.periods
	}
	if setup, err = f.setup.apply(d, setup); err != nil {
		return err
	}
	solution, err := m.Solve(cmd.Context(), setup.Values, periods)
	if err != nil {
		return err
	}
	page := report.Solution(d, solution, setup.Outputs)
	page.Notes = append(page.Notes, d.Notes...)
	if err := f.output.publish(cmd, folder, d, findings{solution, page, model.Setup{Values: setup.Values, Outputs: setup.Outputs}}); err != nil {
		return err
	}
	if solution.Outcome != model.OK {
		return fmt.Errorf("%s is not solved (%s: %s)", name, solution.Outcome, solution.Detail)
	}
	return nil
}
