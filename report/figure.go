package report

import "github.com/brink/brink/behaviour"

// Figure is a chart: layers of marks on two axes.
type Figure struct {
	Title   string  `json:"title"`
	Caption string  `json:"-"` // how to read it
	X       Axis    `json:"x"`
	Y       Axis    `json:"y"`
	Shade   Shade   `json:"shade,omitzero"`
	Layers  []Layer `json:"layers"`
	Wide    bool    `json:"-"`               // a whole row, not half of one
	Height  int     `json:"height,omitzero"` // in pixels; zero suits most figures
	// Details are shown below the figure when a mark that opens one is clicked.
	// One without layers is a heading for its own Details.
	Details []Figure `json:"details,omitempty"`
}

// Axis is one direction of a figure.
type Axis struct {
	Label string `json:"label"`
	Log   bool   `json:"log,omitzero"`
	// Min and Max fix the extent when they differ. Marks outside it are clipped.
	Min float64 `json:"min"`
	Max float64 `json:"max"`
	// Names label the positions 0, 1, 2 and so on, from the left or from the top.
	Names []string `json:"names,omitempty"`
}

// Shade is the colour scale for layers that have a Value.
type Shade struct {
	Label     string `json:"label"`
	Diverging bool   `json:"diverging,omitzero"` // symmetric about zero
}

// Mark is the way that a layer is drawn.
type Mark string

// The marks, and the coordinates that each needs. NaN leaves a gap.
const (
	Line    Mark = "line"    // X, Y
	Dot     Mark = "dot"     // X, Y
	Text    Mark = "text"    // Labels just above X, Y
	Band    Mark = "band"    // X, from Y to Y2
	Box     Mark = "box"     // from X, Y to X2, Y2: a bar or a cell
	Segment Mark = "segment" // from X, Y to X2, Y2: an error bar, say
	RuleX   Mark = "ruleX"   // a vertical line at each X
	RuleY   Mark = "ruleY"   // a horizontal line at each Y
)

// Layer is a set of marks of one kind and colour.
type Layer struct {
	Mark Mark `json:"mark"`
	// Name picks the colour and stands in the legend. A layer without one is dark grey.
	Name   string    `json:"name,omitempty"`
	X      []float64 `json:"x,omitempty"`
	Y      []float64 `json:"y,omitempty"`
	X2     []float64 `json:"x2,omitempty"`
	Y2     []float64 `json:"y2,omitempty"`
	Value  []float64 `json:"value,omitempty"`  // colours each mark by the figure's Shade
	Labels []string  `json:"labels,omitempty"` // shown on hover, above the values
	Opens  []int     `json:"opens,omitempty"`  // for each dot or box, its place in Details, or -1
	Dashed bool      `json:"dashed,omitzero"`
	Faint  bool      `json:"faint,omitzero"`
	Hollow bool      `json:"hollow,omitzero"`
	Small  bool      `json:"small,omitzero"` // dots
	Plain  bool      `json:"plain,omitzero"` // dark grey, though it has a name
	// Backdrop marks lie behind others: boxes are paler, and the pointer ignores them.
	Backdrop bool `json:"backdrop,omitzero"`
}

const maxLinePoints = behaviour.FullSketch

// Series is a line through y at times 1·step, 2·step and so on. A long series
// keeps the extremes of each stretch, so that no spike is lost.
func Series(name string, y []float64, step float64) Layer {
	return sketchLine(name, behaviour.SketchOf(y, maxLinePoints), step)
}

func sketchLine(name string, sketch behaviour.Sketch, step float64) Layer {
	line := Layer{Mark: Line, Name: name, Y: sketch.Values}
	for _, t := range sketch.Steps {
		line.X = append(line.X, float64(t)*step)
	}
	return line
}

// Cells is a heat map: cell(column, row) at whole-number positions, for axes with Names.
func Cells(columns, rows int, cell func(column, row int) float64) Layer {
	cells := Layer{Mark: Box}
	for c := range columns {
		for r := range rows {
			x, y := float64(c), float64(r)
			cells.X, cells.X2 = append(cells.X, x-0.5), append(cells.X2, x+0.5)
			cells.Y, cells.Y2 = append(cells.Y, y-0.5), append(cells.Y2, y+0.5)
			cells.Value = append(cells.Value, cell(c, r))
		}
	}
	return cells
}
