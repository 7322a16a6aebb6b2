package lanes

// Float64s is one float64.
type Float64s struct{ v float64 }

func BroadcastFloat64s(x float64) Float64s { return Float64s{x} }
func LoadFloat64s(s []float64) Float64s    { return Float64s{s[0]} }

func (x Float64s) Len() int          { return 1 }
func (x Float64s) Store(s []float64) { s[0] = x.v }

// MulAdd is x·y + z, which may round twice.
func (x Float64s) MulAdd(y, z Float64s) Float64s { return Float64s{x.v*y.v + z.v} }

func (x Float64s) Add(y Float64s) Float64s { return Float64s{x.v + y.v} }
func (x Float64s) Sub(y Float64s) Float64s { return Float64s{x.v - y.v} }
func (x Float64s) Min(y Float64s) Float64s { return Float64s{min(x.v, y.v)} }
func (x Float64s) Max(y Float64s) Float64s { return Float64s{max(x.v, y.v)} }

// Mul rounds its product, which the conversion keeps from fusing with a later Add.
func (x Float64s) Mul(y Float64s) Float64s { return Float64s{float64(x.v * y.v)} }
