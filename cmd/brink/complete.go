package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/brink/brink/adapters"
	"github.com/brink/brink/catalog"
	"github.com/brink/brink/model"
	"github.com/brink/brink/study"
)

// namingFlags take names from the model. A name is followed by a value, or by a comma and another name.
var namingFlags = map[string]struct {
	names func(model.Description) []cobra.Completion
	value string
}{
	"set":     {parameterChoices, "="},
	"range":   {parameterChoices, "="},
	"vary":    {parameterChoices, ""},
	"axes":    {parameterChoices, ""},
	"param":   {parameterChoices, ""},
	"outputs": {outputChoices, ""},
	"from":    {outputChoices, "="},
}

// flagChoices are the words that a command's flag may be.
var flagChoices = map[string][]string{
	"init kind":       adapters.Kinds(),
	"sloppy loss":     {"behaviour", "path", "exact"},
	"explore method":  {"guided", "walk", "lhs", "sobol"},
	"continue method": {"equations", "restart", "lift"},
	"escape method":   {"auto", "brute", "flux"},
	"learn kind":      {"sde", "map", "field"},
}

// addCompletions lets the shell complete models, and their parameters and outputs.
// Registering fails only for a flag that the command lacks, which needs no completion.
func addCompletions(root *cobra.Command) {
	for key, choices := range flagChoices {
		name, flag, _ := strings.Cut(key, " ")
		cmd, _, _ := root.Find([]string{name})
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
	}
	for _, cmd := range root.Commands() {
		if !strings.Contains(cmd.Use, "MODEL") && cmd.Name() != "models" {
			continue
		}
		cmd.ValidArgsFunction = completeModel
		for flag, kind := range namingFlags {
			_ = cmd.RegisterFlagCompletionFunc(flag, completeName(kind.names, kind.value))
		}
	}
}

// completeModel offers built-in models, and leaves the shell to offer files when none fits.
func completeModel(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 && !strings.Contains(cmd.Use, "...") {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	var choices []cobra.Completion
	for _, name := range append(catalog.Names(), catalog.Files()...) {
		if strings.HasPrefix(name, typed) {
			choices = append(choices, name)
		}
	}
	return choices, cobra.ShellCompDirectiveDefault
}

func completeName(names func(model.Description) []cobra.Completion, value string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) (choices []cobra.Completion, directive cobra.ShellCompDirective) {
		directive = cobra.ShellCompDirectiveNoFileComp
		if value != "" {
			directive |= cobra.ShellCompDirectiveNoSpace
		}
		if len(args) == 0 {
			return nil, directive
		}
		earlier := typed[:strings.LastIndex(typed, ",")+1]
		for _, choice := range names(declared(cmd.Context(), args[0])) {
			if name, meaning, _ := strings.Cut(choice, "\t"); strings.HasPrefix(earlier+name, typed) {
				choices = append(choices, cobra.CompletionWithDesc(earlier+name+value, meaning))
			}
		}
		return choices, directive
	}
}

// declared describes a model as far as its file does, since a key press must not
// start the user's simulator. A model that cannot be read has nothing to complete.
func declared(ctx context.Context, name string) model.Description {
	if catalog.IsStudy(name) {
		spec, _ := study.Read(name, "")
		return spec.Description
	}
	m, err := catalog.Open(ctx, name)
	if err != nil {
		return model.Description{}
	}
	return m.Describe()
}

func parameterChoices(d model.Description) (choices []cobra.Completion) {
	for _, p := range d.Parameters {
		choices = append(choices, cobra.CompletionWithDesc(p.Name, p.Meaning))
	}
	return choices
}

func outputChoices(d model.Description) (choices []cobra.Completion) {
	for _, o := range d.Outputs {
		choices = append(choices, cobra.CompletionWithDesc(o.Name, o.Meaning))
	}
	return choices
}
