// Package syntax parses the Dynare language, up to the first stoch_simul.
// Places are offsets into the expanded text, which can trace them to their files.
package syntax

import "github.com/brink/brink/model/dsge/internal/expr"

// File is a model file as far as its stopping point.
type File struct {
	Variables, Shocks, Parameters []Declaration
	Symbols                       map[string]Symbol
	Predetermined                 map[string]bool

	Equations   []Equation
	ModelAt     int
	SteadyState []Assignment // the steady_state_model block; nil without one
	NoCheck     bool         // steady(nocheck): the block's answer is taken on trust
	Estimated   []Assignment // starting values from estimated_params

	// What stoch_simul would show: its irf option, or 0, and its variables.
	Periods int
	Listed  []string

	Program []Statement // what takes effect in order
	Notes   []Note
}

// Kind is what a name was declared as.
type Kind int

// The kinds of name.
const (
	Undeclared Kind = iota
	Variable
	Shock
	Parameter
)

func (k Kind) String() string {
	return [...]string{"undeclared name", "variable", "shock", "parameter"}[k]
}

// Symbol is a declared name's kind and its index among that kind.
type Symbol struct {
	Kind  Kind
	Index int
}

// Declaration introduces a name.
type Declaration struct {
	At             int
	Name, LongName string
}

// Note tells the user of something that was skipped or assumed. A warning is one
// that can make the answer differ from what the author saw.
type Note struct {
	At      int
	Text    string
	Warning bool
}

// Equation is a line of the model block: an expression that equals zero, or the
// definition of a # local.
type Equation struct {
	At                      int
	Local                   string
	Name                    string // from the tag
	StaticOnly, DynamicOnly bool
	Value                   *Expr
}

// Statement is an [Assignment], [Initval], [Shocks], [Steady] or [Forget].
type Statement interface{ statement() }

// Target is what an assignment changes. Dynare keeps parameters apart from
// MATLAB's workspace, where a parameter has only a copy.
type Target int

// The targets.
const (
	Workspace      Target = 1 << iota // MATLAB's scalars
	Parameters                        // Dynare's parameter values
	ShockSizes                        // only in a Forget
	StartingValues                    // only in a Forget
)

// Assignment gives a name a value.
type Assignment struct {
	At     int
	Name   string
	Value  *Expr
	Target Target
	MATLAB bool // names in Value are read from the workspace
}

// Initval is a block of starting values.
type Initval []Assignment

// Shocks is a block of shock sizes.
type Shocks struct {
	Overwrite bool
	Entries   []ShockEntry
}

// Moment is what an entry of a shocks block gives.
type Moment int

// The moments.
const (
	StdErr Moment = iota
	Variance
	Covariance
	Correlation
)

// ShockEntry sets a moment of the shock First, or of First and Second.
type ShockEntry struct {
	At            int
	Moment        Moment
	First, Second int
	Value         *Expr
}

// Steady is the command steady or resid. Both run steady_state_model.
type Steady struct {
	Solves bool // without that block, the variables now hold a numerical solution
}

// Forget stands for code that is not run and may have changed any of Target.
type Forget struct {
	At     int
	Target Target
	Reason string // completes "its value ..."
}

func (Assignment) statement() {}
func (Initval) statement()    {}
func (Shocks) statement()     {}
func (Steady) statement()     {}
func (Forget) statement()     {}

// Form is the shape of an expression.
type Form int

// The forms.
const (
	Number Form = iota
	Name
	Call   // Text(Args), which for a declared name is a lead or lag
	Chain  // Args[0] Ops[0] Args[1] Ops[1] ..., from left to right
	Opaque // a value that only MATLAB could compute; Text completes "its value ..."
)

// Expr is an expression. Long sums are flat, so its depth is that of its brackets.
type Expr struct {
	At     int
	Form   Form
	Number float64
	Text   string
	Args   []*Expr
	Ops    []expr.Op
}

// Integer returns the value of a whole-number literal, which may be negative.
func (e *Expr) Integer() (int, bool) {
	if e.Form == Chain && len(e.Ops) == 1 && e.Ops[0] == expr.Sub && e.Args[0].Form == Number && e.Args[0].Number == 0 {
		n, ok := e.Args[1].Integer()
		return -n, ok
	}
	return int(e.Number), e.Form == Number && e.Number < 1e9 && e.Number == float64(int(e.Number))
}
