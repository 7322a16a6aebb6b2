package model

// Recorder collects the series that a request asks for and applies its stopping
// rules, for models that advance step by step.
type Recorder struct {
	req     Request
	columns []int // where each wanted output stands among all outputs
	stops   []int // likewise for each stopping rule
	run     Run
}

// NewRecorder checks req against d and prepares to record its run.
func NewRecorder(d Description, req Request) (*Recorder, error) {
	if err := d.CheckRequest(req); err != nil {
		return nil, err
	}
	r := &Recorder{req: req, run: Run{Outcome: OK, Series: make([][]float64, len(req.Outputs))}}
	if len(req.Vectors) > 0 {
		r.run.Vectors = make([][][]float64, len(req.Vectors))
	}
	capacity := req.Steps
	if len(req.Stop) > 0 {
		capacity = min(capacity, 256) // Steps is then only a cut-off, often a distant one
	}
	outputs := finder{names: d.OutputNames()}
	for k, name := range req.Outputs {
		r.columns = append(r.columns, outputs.find(name))
		r.run.Series[k] = make([]float64, 0, capacity)
	}
	for _, stop := range req.Stop {
		r.stops = append(r.stops, outputs.find(stop.Output))
	}
	return r, nil
}

// Add records one step, given every output in the description's order, and
// reports whether the run should take another.
func (r *Recorder) Add(outputs []float64) (more bool) {
	for k, c := range r.columns {
		r.run.Series[k] = append(r.run.Series[k], outputs[c])
	}
	r.run.Steps++
	for i, c := range r.stops {
		if r.req.Stop[i].Met(outputs[c]) {
			return false
		}
	}
	return r.run.Steps < r.req.Steps
}

// AddVectors records the request's vectors if they are due after the step just
// added. The slices that vector returns are kept.
func (r *Recorder) AddVectors(vector func(name string) []float64) {
	if r.run.Steps%max(r.req.VectorEvery, 1) != 0 {
		return
	}
	for k, name := range r.req.Vectors {
		r.run.Vectors[k] = append(r.run.Vectors[k], vector(name))
	}
}

// Run returns the steps recorded so far, with outcome OK.
func (r *Recorder) Run() Run { return r.run }
