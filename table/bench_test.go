package table

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"testing"
)

// printed is a table as a C program would print it.
func printed(rows, columns int, format string) []byte {
	rng := rand.New(rand.NewPCG(1, 2))
	var text []byte
	for row := range rows {
		text = fmt.Append(text, row)
		for range columns - 1 {
			text = fmt.Appendf(text, "\t"+format, rng.ExpFloat64())
		}
		text = append(text, '\n')
	}
	return text
}

// readWithCSV is the baseline: the standard library, told the layout.
func readWithCSV(text []byte, columns int) ([][]float64, error) {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.ReuseRecord = '\t', true
	values := make([][]float64, columns)
	for {
		cells, err := r.Read()
		for i := 0; i < len(cells) && err == nil; i++ {
			var x float64
			x, err = strconv.ParseFloat(cells[i], 64)
			values[i] = append(values[i], x)
		}
		if err != nil {
			return values, err
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		rows, columns int
		format        string
	}{{100, 3, "%g"}, {6000, 21, "%e"}, {200_000, 5, "%.6f"}} {
		text := printed(c.rows, c.columns, c.format)
		b.Run(fmt.Sprintf("%dx%d/brink", c.rows, c.columns), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := Read(bytes.NewReader(text), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(fmt.Sprintf("%dx%d/csv", c.rows, c.columns), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := readWithCSV(text, c.columns); err != io.EOF {
					b.Fatal(err)
				}
			}
		})
	}
}
