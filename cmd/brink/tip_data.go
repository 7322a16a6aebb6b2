package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/brink/brink/model"
	"github.com/brink/brink/report"
	"github.com/brink/brink/table"
	"github.com/brink/brink/tipping"
)

func (t *tipFlags) runData(cmd *cobra.Command, path string, present func(model.Description, *tipping.Result) report.Page) error {
	folder, err := t.analysis.output.folder(cmd, path)
	if err != nil {
		return err
	}
	series, err := t.readSeries(path)
	if err != nil {
		return err
	}
	followed := series.Names[max(0, slices.IndexFunc(series.Names, func(name string) bool { return name != t.settings.Parameter }))]
	if t.settings.From, err = parseFrom(t.from, followed); err != nil {
		return err
	}
	if t.settings.Thresholds, err = t.parseThresholds(followed); err != nil {
		return err
	}
	d := model.Description{Name: filepath.Base(path), TimeStep: "time"}
	t.settings.Fit.Seed = t.analysis.setup.seed
	res, err := tipping.LearnData(cmd.Context(), series, d.Name, t.settings, t.kind)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(res.Data.Outputs) > 1 && len(t.analysis.setup.outputs) == 0 {
		res.Notes = append(res.Notes, fmt.Sprintf("The series that is followed is %s; --outputs picks another.", res.Output))
	}
	if series.Time == "" && t.series.Step == 0 {
		d.TimeStep = ""
	}
	if series.Unit != "" {
		res.Notes = append(res.Notes, fmt.Sprintf("The unit of time is one %s.", series.Unit))
	}
	page := present(d, res)
	page.Notes = append(page.Notes, series.Notes...)
	return t.analysis.output.publish(cmd, folder, d, findings{res, page, model.Setup{Outputs: res.Data.Outputs, Seed: t.settings.Fit.Seed}})
}

// readSeries reads the chosen columns and the parameter's, whose name and range it fills in.
func (t *tipFlags) readSeries(path string) (*table.Series, error) {
	read, err := t.data.read(path, t.analysis.encoding)
	if err != nil {
		return nil, err
	}
	ranges, err := parseRanges(t.along.ranges)
	if err != nil {
		return nil, err
	}
	for name, over := range ranges {
		if t.settings.Range = over; name != t.along.parameter || !over.Bounded() {
			return nil, fmt.Errorf("--range %s: with a table it bounds the column that --param names, from the lower value to the higher", name)
		}
	}
	t.series.Run, t.series.Time = t.data.run, t.data.time
	t.series.Columns, t.series.Log = trimmed(t.analysis.setup.outputs), trimmed(t.series.Log)
	if len(t.series.Columns) == 0 {
		t.series.Columns = slices.Clone(t.series.Log)
	}
	if t.along.parameter != "" {
		if err := t.addParameterColumn(read); err != nil {
			return nil, err
		}
	}
	series, err := read.Series(t.series)
	if err != nil {
		return nil, err
	}
	for k, name := range series.Names {
		if !read.Header {
			series.Names[k] = "column " + name
		}
		if slices.ContainsFunc(t.series.Log, func(logged string) bool { c, err := read.Column(logged); return err == nil && c.Name == name }) {
			series.Names[k] = "ln " + series.Names[k]
		}
	}
	if t.along.parameter != "" {
		t.settings.Parameter = series.Names[len(series.Names)-1]
	}
	return series, nil
}

// addParameterColumn puts the parameter last among the columns to read.
func (t *tipFlags) addParameterColumn(read *table.Table) error {
	if len(t.series.Columns) == 0 {
		all, err := read.Series(t.series)
		if err != nil {
			return err
		}
		t.series.Columns = all.Names
	}
	column, err := read.Column(t.along.parameter)
	if err != nil {
		return err
	}
	t.series.Columns = append(slices.DeleteFunc(t.series.Columns, func(name string) bool { return name == column.Name }), column.Name)
	return nil
}
