package escape_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/escape"
	"github.com/brink/brink/model/epidemic"
	"github.com/brink/brink/runner"
)

func ExampleRun() {
	m := epidemic.Model{}
	setup := m.Describe().Setup()
	setup.Seeds = 30
	res, err := escape.Run(context.Background(), runner.New(m, runner.Options{}), setup, escape.Settings{Parameter: "lambda", At: []float64{0.31}})
	if err != nil {
		log.Fatal(err)
	}
	e := res.Escapes[0]
	fmt.Printf("%.0f steps (%.0f to %.0f), all by %s\n", e.Mean, e.Low, e.High, e.Exits[0].Name)
	// Output: 121 steps (95 to 159), all by infected ≥ 0.6
}
