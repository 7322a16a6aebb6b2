package coarse_test

import (
	"context"
	"fmt"
	"log"

	"github.com/brink/brink/coarse"
	"github.com/brink/brink/model"
	"github.com/brink/brink/model/epidemic/meanfield"
	"github.com/brink/brink/runner"
)

// The model has equations, but here only its runs are used.
func ExampleContinue() {
	m := meanfield.Model{}
	res, err := coarse.Continue(context.Background(), runner.New(m, runner.Options{}), m.Describe().Setup(),
		coarse.Settings{Parameter: "lambda", Range: model.Between(0.1, 0.2), Method: coarse.Lift})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("fold at %.3f\n", res.Folds[0].Parameter)
	// Output: fold at 0.166
}
