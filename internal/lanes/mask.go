package lanes

// Mask32s is the result of one comparison. It holds all ones or all zeros, so
// that a choice costs no branch.
type Mask32s struct{ v uint32 }

func mask(holds bool) Mask32s {
	var bit uint32
	if holds {
		bit = 1
	}
	return Mask32s{-bit}
}

func (x Mask32s) And(y Mask32s) Mask32s { return Mask32s{x.v & y.v} }
func (x Mask32s) Or(y Mask32s) Mask32s  { return Mask32s{x.v | y.v} }
func (x Mask32s) ToInt32s() Int32s      { return Int32s{int32(x.v)} }
