package dense

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
)

func random[T Real](rng *rand.Rand, rows, cols int) Matrix[T] {
	m := New[T](rows, cols)
	for i := range rows {
		for j := range cols {
			m.Row(i)[j] = T(rng.IntN(9) - 4) // whole numbers make every sum exact
		}
	}
	return m
}

func checkProduct[T Real](t *rapid.T) {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	rows, inner, cols := rapid.IntRange(1, 15).Draw(t, "rows"), rapid.IntRange(1, 300).Draw(t, "inner"), rapid.IntRange(1, 50).Draw(t, "cols")
	a, b, c := random[T](rng, rows, inner), random[T](rng, inner, cols), random[T](rng, rows, cols)
	if rapid.Bool().Draw(t, "transposed") {
		a = random[T](rng, inner, rows).T()
	}
	got := New[T](rows, cols)
	got.Copy(1, c)
	MulAdd(got, a, b)
	for i := range rows {
		for j := range cols {
			want := c.At(i, j)
			for k := range inner {
				want += a.At(i, k) * b.At(k, j)
			}
			if got.At(i, j) != want {
				t.Fatalf("element (%d, %d) is %v, want %v", i, j, got.At(i, j), want)
			}
		}
	}
}

func TestProduct(t *testing.T) {
	rapid.Check(t, checkProduct[float32])
	rapid.Check(t, checkProduct[float64])
}

func TestDoubleKernelIsUpToDate(t *testing.T) {
	body := func(name string) string {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		_, after, _ := strings.Cut(string(text), "// lanes")
		return after
	}
	if strings.ReplaceAll(body("product32.go"), "32", "64") != body("product64.go") {
		t.Error("run go generate ./internal/dense ./internal/lanes")
	}
}

func TestExpAndTanh(t *testing.T) {
	x := make([]float32, 4096)
	for i := range x {
		x[i] = -60 + 140*float32(i)/float32(len(x))
	}
	exp, tanh := append([]float32{}, x...), append([]float32{}, x...)
	Exp(exp)
	Tanh(tanh)
	for i, v := range x {
		if miss := float64(exp[i])/math.Exp(float64(v)) - 1; math.Abs(miss) > 2e-7 {
			t.Fatalf("exp(%v) is off by a relative %g", v, miss)
		}
		if miss := float64(tanh[i]) - math.Tanh(float64(v)); !(math.Abs(miss) <= 2e-7) {
			t.Fatalf("tanh(%v) is off by %g", v, miss)
		}
	}
}

func TestInvert(t *testing.T) {
	for _, n := range []int{1, 31, 32, 70, 171} {
		root, a := random[float64](rand.New(rand.NewPCG(1, 2)), n+3, n), New[float64](n, n)
		MulAdd(a, root.T(), root)
		reference := mat.NewSymDense(n, nil)
		for i := range n {
			for j := range n {
				reference.SetSym(i, j, a.At(i, j))
			}
		}
		var factor mat.Cholesky
		factor.Factorize(reference)
		if err := factor.InverseTo(reference); err != nil {
			t.Fatal(err)
		}
		logDet, ok := Invert(a, New[float64](n, n))
		if !ok || math.Abs(logDet-factor.LogDet()) > 1e-8 {
			t.Fatalf("n = %d: log determinant %v, want %v", n, logDet, factor.LogDet())
		}
		for i := range n {
			for j := range n {
				if math.Abs(a.At(i, j)-reference.At(i, j)) > 1e-9 {
					t.Fatalf("n = %d: element (%d, %d) is %v, want %v", n, i, j, a.At(i, j), reference.At(i, j))
				}
			}
		}
	}
	if _, ok := Invert(New[float64](3, 3), New[float64](3, 3)); ok {
		t.Error("the zero matrix was inverted")
	}
}

func benchmarkProduct[T Real](b *testing.B) {
	const n = 240
	rng := rand.New(rand.NewPCG(1, 2))
	x, y, z := random[T](rng, n, n), random[T](rng, n, n), New[T](n, n)
	for b.Loop() {
		MulAdd(z, x, y)
	}
	b.ReportMetric(2*n*n*n*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
}

func BenchmarkProduct32(b *testing.B) { benchmarkProduct[float32](b) }
func BenchmarkProduct64(b *testing.B) { benchmarkProduct[float64](b) }
