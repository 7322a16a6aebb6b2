package main

import (
	"github.com/spf13/pflag"

	"github.com/brink/brink/table"
)

// dataFlags say how to read a table of the user's.
type dataFlags struct{ run, time, decimal string }

func (f *dataFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.run, "run-column", "", "DATA: the column that tells runs or records apart (default: worked out)")
	flags.StringVar(&f.time, "time-column", "", "DATA: the column of time (default: worked out)")
	flags.StringVar(&f.decimal, "decimal", "", `DATA: the decimal mark, "." or "," (default: worked out)`)
}

func (f *dataFlags) read(path, encoding string) (*table.Table, error) {
	return table.ReadFile(path, table.Options{Encoding: encoding, Decimal: f.decimal})
}
