package tipping

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/brink/brink/internal/memory"
	"github.com/brink/brink/internal/suggest"
	"github.com/brink/brink/surrogate"
	"github.com/brink/brink/table"
)

// OfData finds the stable states of measured series and the waits between them. The
// first series is the one that is followed, and the others may improve its coordinate.
// If the settings name one as the parameter, it finds the folds along that too.
func OfData(ctx context.Context, series *table.Series, source string, s Settings) (*Result, error) {
	if len(s.At) > 0 && s.Parameter == "" {
		return nil, errors.New("values were given without their parameter; name its column with --param")
	}
	if err := s.check(series.Names); err != nil {
		return nil, err
	}
	res := newResult(s.Parameter, s.Range)
	var err error
	if res.Data, err = pathsOf(series, s); err != nil {
		return nil, err
	}
	res.Output = res.Data.Outputs[0]
	if err := memory.Check(res.Data.Size()*res.Data.Workspace(), "the fit", "rows or --outputs"); err != nil {
		return nil, err
	}
	if s.Parameter != "" && levels(series, s.Parameter) < 2 {
		return nil, fmt.Errorf("%s does not vary, so there is no fold to find along it; leave out --param", s.Parameter)
	}
	if res.Why = res.unsuitable(series); res.Why != "" {
		return res, nil
	}
	if !s.Range.Bounded() && s.Parameter != "" {
		res.Range = res.Data.ParameterRange()
	}
	if err := res.describe(ctx, s, source); err != nil {
		return nil, err
	}
	if res.Fit != nil {
		res.checkAgainst(series, s)
	}
	return res, nil
}

// pathsOf cuts the records into stretches, which stand in for independent runs.
// Residuals of a good fit are uncorrelated, so stretches need not be far apart.
func pathsOf(series *table.Series, s Settings) (surrogate.Data, error) {
	d, parameter := surrogate.Data{Parameter: s.Parameter}, slices.Index(series.Names, s.Parameter)
	if s.Parameter != "" && parameter < 0 {
		return d, suggest.Unknown("column", s.Parameter, series.Names)
	}
	var columns []int
	for k, name := range series.Names {
		if name == s.namedOutput() && k != parameter {
			d.Outputs, columns = slices.Insert(d.Outputs, 0, name), slices.Insert(columns, 0, k)
		} else if k != parameter {
			d.Outputs, columns = append(d.Outputs, name), append(columns, k)
		}
	}
	if len(columns) == 0 {
		return d, errors.New("the table has no column of numbers to follow, beside its time and its parameter")
	}
	var total int
	for _, record := range series.Records {
		total += len(record.Times)
	}
	length := max(total/families+1, 2)
	for _, record := range series.Records {
		for from := 0; from+1 < len(record.Times); from += length {
			end := min(from+length+1, len(record.Times)) // each ends where the next begins
			path := surrogate.Path{Group: len(d.Paths) % families, Time: record.Times[from:end]}
			for _, k := range columns {
				path.Outputs = append(path.Outputs, record.Values[k][from:end])
			}
			if parameter >= 0 {
				path.Parameter = slices.Clone(record.Values[parameter][from:end])
			}
			for t, p := range path.Parameter {
				if s.Range.Bounded() && !s.Range.Contains(p) {
					path.Parameter[t] = math.NaN()
				}
			}
			d.Paths = append(d.Paths, path)
		}
	}
	return d, nil
}
