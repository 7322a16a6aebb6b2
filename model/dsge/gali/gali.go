// Package gali holds three textbook DSGE models, from J. Galí, Monetary Policy,
// Inflation, and the Business Cycle, 2nd edition (2015).
package gali

import (
	"embed"

	"github.com/brink/brink/model"
	"github.com/brink/brink/model/dsge"
)

//go:embed *.mod *.inc
var files embed.FS

// Chapter2 is the classical monetary model.
func Chapter2() *dsge.Model {
	return load("gali2", "Galí's classical monetary model, with flexible prices")
}

// Chapter3 is the basic New Keynesian model.
func Chapter3() *dsge.Model { return load("gali3", "Galí's New Keynesian model, with sticky prices") }

// Chapter8 is the small open economy.
func Chapter8() *dsge.Model { return load("gali8", "Galí's small open economy, with sticky prices") }

var (
	share       = model.Range{Max: 1, OpenMax: true}
	persistence = bounds{search: model.Between(0.05, 0.98)}
)

type bounds struct{ valid, search model.Range }

// limits keep values to those that have a meaning, and say where to explore.
var limits = map[string]bounds{
	"beta":    {model.Range{Max: 1, OpenMin: true}, model.Between(0.95, 0.999)},
	"sigma":   {model.Above(0), model.Between(0.5, 5)},
	"phi":     {model.AtLeast(0), model.Between(0.5, 10)},
	"alpha":   {share, model.Between(0.1, 0.5)},
	"epsilon": {model.Above(1), model.Between(3, 21)},
	"theta":   {model.Range{Max: 1, OpenMin: true, OpenMax: true}, model.Between(0.3, 0.95)},
	"upsilon": {model.Between(0, 1), model.Between(0.05, 0.9)},
	"eta":     {valid: model.AtLeast(0)},
	"phi_pi":  {search: model.Between(0, 3)},
	"phi_y":   {search: model.Between(0, 2)},
	"rho_a":   persistence,
	"rho_z":   persistence,
	"rho_nu":  persistence,
}

func load(name, summary string) *dsge.Model {
	m, err := dsge.Load(name+".mod", dsge.Options{Files: files, Describe: func(d *model.Description) {
		d.Summary = summary
		for i, p := range d.Parameters {
			if b, ok := limits[p.Name]; ok {
				d.Parameters[i].Range, d.Parameters[i].Search = b.valid, b.search
			}
		}
	}})
	if err != nil {
		panic(err) // the files are compiled in
	}
	return m
}
