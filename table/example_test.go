package table_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/brink/brink/table"
)

func ExampleTable_Sweep() {
	t, err := table.Read(strings.NewReader(`Trial of 3 May
run;rate;step;infected
1;0,1;0;10
1;0,1;1;8
2;0,4;0;10
2;0,4;1;17
`), table.Options{})
	if err != nil {
		log.Fatal(err)
	}
	sweep, err := t.Sweep(table.SweepOptions{})
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range sweep.Runs {
		fmt.Println(sweep.Parameters, run.Values, sweep.Outputs, run.Series)
	}
	// Output:
	// [rate] [0.1] [infected] [[10 8]]
	// [rate] [0.4] [infected] [[10 17]]
}
