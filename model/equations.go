package model

// WithEquations is a model that can state its dynamics as equations, so that its
// steady states are solved for rather than simulated.
type WithEquations interface {
	Model
	// Equations returns the equations for use at values, and along any one
	// parameter from there. Grids and other choices of form are made here.
	Equations(values []float64) (Equations, error)
}

// Equations are a deterministic flow or map. Their functions take one value per
// parameter, keep none of their arguments, and are called one at a time.
type Equations struct {
	// Field writes the state's rate of change or, for a Map, the state one step later.
	Field func(dst, state, values []float64)
	Map   bool
	// Observe returns every output, in the description's order.
	Observe func(state, values []float64) []float64
	// Starts holds at least one state from which to look for steady states.
	Starts [][]float64

	// The rest is optional.

	// Scale is a typical size of each component. Nil treats all alike.
	Scale []float64
	// Conserved lists weights c for which c·state never changes, such as those
	// of total mass. Each keeps the value that it has in a start.
	Conserved [][]float64
	// Inside reports whether the equations hold at a point. Branches end where
	// they do not: at negative populations, or at the edge of training data.
	Inside func(state, values []float64) bool
	// Exponents returns the growth rates, per unit of time, of small
	// disturbances to a steady state, leaving out conserved quantities. It is for
	// a Field that has the model's steady states but not its dynamics.
	Exponents func(state, values []float64) ([]complex128, error)
}
