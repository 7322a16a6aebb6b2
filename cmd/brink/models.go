package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/result"
)

func modelsCommand() *cobra.Command {
	var asJSON bool
	var opts catalog.Options
	var setup setupFlags
	cmd := &cobra.Command{
		Use:   "models [NAME]",
		Short: "List the built-in models, or one model's parameters and outputs",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			names := args
			if len(args) == 0 {
				names = catalog.Names()
			}
			var all []model.Description
			opts.Set = setup.given()
			for _, name := range names {
				m, err := openModel(opts, cmd.Context(), name)
				if err != nil {
					return err
				}
				d := m.Describe()
				if closeModel(m, &err); err != nil {
					return err
				}
				if _, err := setup.apply(d, d.Setup()); err != nil && setup.set != nil {
					return err
				}
				all = append(all, d)
			}
			out := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			switch {
			case asJSON && len(args) == 0:
				return printJSON(cmd, all)
			case asJSON:
				return printJSON(cmd, all[0])
			case len(args) == 0:
				for _, d := range all {
					fmt.Fprintf(out, "%s\t%s\n", d.Name, d.Summary)
				}
			default:
				printModel(out, all[0])
			}
			return out.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	setup.flags = cmd.Flags()
	cmd.Flags().StringArrayVar(&setup.set, "set", nil, "supply a value that a Dynare file needs, as `name=value` (repeats)")
	encodingFlag(cmd.Flags(), &opts.Encoding)
	return cmd
}

func printJSON(cmd *cobra.Command, v any) error {
	text, err := result.JSON(v)
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

func printModel(w io.Writer, d model.Description) {
	yesNo := map[bool]string{true: "yes", false: "no"}
	fmt.Fprintf(w, "%s: %s\nA run has %d steps by default, of which %d are burn-in.\n", d.Name, d.Summary, d.Steps, d.BurnIn)
	fmt.Fprint(w, "\nPARAMETER\tDEFAULT\tRANGE\tVARIED\tMEANING\n")
	for _, p := range d.Parameters {
		valid := p.Valid().String()
		if p.Discrete() {
			valid = "whole, " + valid
		}
		fmt.Fprintf(w, "%s\t%v\t%s\t%s\t%s\n", p.Name, p.Value, valid, yesNo[!p.Fixed], p.Meaning)
	}
	fmt.Fprint(w, "\nOUTPUT\tANALYSED\tMEANING\n")
	for _, o := range d.Outputs {
		fmt.Fprintf(w, "%s\t%s\t%s\n", o.Name, yesNo[!o.Secondary], o.Meaning)
	}
	for _, o := range d.Vectors {
		fmt.Fprintf(w, "%s\t(vector)\t%s\n", o.Name, o.Meaning)
	}
	if len(d.Rules) > 0 {
		fmt.Fprint(w, "\nREGIME\tFIRST MATCH WINS\tMEANING\n")
	}
	for _, rule := range d.Rules {
		var when []string
		for _, c := range rule.When {
			when = append(when, fmt.Sprintf("%s of %s %v", c.Statistic, c.Output, c.In))
		}
		if len(when) == 0 {
			when = []string{"any other run"}
		}
		fmt.Fprintf(w, "%s\t%s\t%s\n", rule.Name, strings.Join(when, ", "), rule.Meaning)
	}
}
