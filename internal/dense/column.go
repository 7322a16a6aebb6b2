package dense

// Height is the number of rows in a [Column]. A few dozen columns fit the first-level cache.
const Height = 160

// Column is one quantity over a batch of rows. Work on columns fills every vector
// lane, however few quantities a row has.
type Column [Height]float64

// Columns returns n columns of zeros.
func Columns(n int) []*Column {
	all, columns := make([]Column, n), make([]*Column, n)
	for i := range all {
		columns[i] = &all[i]
	}
	return columns
}

var onesThenZeros = func() (s [2 * Height]float64) {
	for i := range Height {
		s[i] = 1
	}
	return s
}()

// First is 1 in the first n rows and 0 in the rest. It must not be changed.
func First(n int) *Column { return (*Column)(onesThenZeros[Height-min(n, Height):]) }

// Ones is 1 in every row. It must not be changed.
var Ones = First(Height)
