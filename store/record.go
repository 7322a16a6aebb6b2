package store

import (
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/brink/brink/model"
)

// Key is a digest of all in a request that determines the run's path. What is
// reported of that path is left out, so that one run can serve several requests.
type Key [16]byte

// KeyOf returns the request's key.
func KeyOf(req model.Request) Key {
	c := &codec{buf: make([]byte, 0, 512)}
	if len(req.Stop) == 0 {
		req.Stop = nil
	}
	c.path(&req)
	if req.Lift != nil {
		writeSorted(c, req.Lift.Outputs, c.float)
		writeSorted(c, req.Lift.Vectors, c.floats)
	}
	if req.Start != nil {
		digest := sha256.Sum256(req.Start)
		c.string(new("start"))
		c.fixed(digest[:])
	}
	digest := sha256.Sum256(c.buf)
	return Key(digest[:len(Key{})])
}

func writeSorted[T any](c *codec, values map[string]T, each func(*T)) {
	c.int(new(len(values)))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		c.string(&name)
		each(new(values[name]))
	}
}

// path codes what determines a run's path, besides its starting state.
func (c *codec) path(req *model.Request) {
	c.floats(&req.Values)
	c.word(&req.Seed)
	c.word(&req.Structure)
	c.int(&req.Steps)
	c.int(&req.BurnIn)
	list(c, &req.Stop, func(stop *model.Stop) {
		c.string(&stop.Output)
		c.float(&stop.Level)
		c.bool(&stop.Below)
	})
}

// heading is the part of a record that opening the store reads.
type heading struct {
	key    Key
	glance uint64 // the request's Hash, which is quicker to find than its key
	order  uint64 // rises from one record to the next: nanoseconds since 1970
	steps  int    // asked for
	worth  int    // as a witness
}

// How much the repeat of a stored run would show.
const (
	worthless  = iota // it failed
	unusable          // it began from a state, which is not stored
	weak              // it has an outcome but no statistics
	convincing        // it has statistics
)

func worthOf(req model.Request, run model.Run) int {
	switch {
	case run.Failed():
		return worthless
	case req.Start != nil || req.Lift != nil:
		return unusable
	case run.Mean == nil:
		return weak
	}
	return convincing
}

func (c *codec) heading(h *heading) {
	c.fixed(h.key[:])
	c.word(&h.glance)
	c.word(&h.order)
	c.int(&h.steps)
	c.int(&h.worth)
}

// record is a stored run: its request without a starting state, its summary, and
// where the rest is.
type record struct {
	heading
	req  model.Request
	run  model.Run
	bulk extent
}

// extent locates a run's series, vectors and state. Its length is zero if they were not kept.
type extent struct {
	file           string
	offset, length int
	checksum       uint64
}

func (c *codec) record(r *record) {
	c.heading(&r.heading)

	c.path(&r.req)
	c.strings(&r.req.Outputs)
	c.strings(&r.req.Vectors)
	c.int(&r.req.VectorEvery)
	c.bool(&r.req.KeepSeries)
	c.bool(&r.req.KeepState)

	c.string((*string)(&r.run.Outcome))
	c.string(&r.run.Detail)
	c.int(&r.run.Steps)
	c.floats(&r.run.Mean)
	c.floats(&r.run.SD)
	c.failure(&r.run.Failure)

	c.string(&r.bulk.file)
	c.int(&r.bulk.offset)
	c.int(&r.bulk.length)
	c.word(&r.bulk.checksum)
}

func (c *codec) failure(p **model.Failure) {
	present := *p != nil
	if c.bool(&present); !present {
		return
	}
	if c.reading {
		*p = &model.Failure{}
	}
	f := *p
	c.strings(&f.Command)
	c.int(&f.ExitCode)
	c.string(&f.Stderr)
	c.string(&f.Replay)
	c.float(&f.TimeLimit)
}

func (c *codec) bulk(run *model.Run) {
	list(c, &run.Series, c.floats)
	list(c, &run.Vectors, func(reports *[][]float64) { list(c, reports, c.floats) })
	c.bytes(&run.State)
}

func wantsBulk(req model.Request) bool {
	return req.KeepSeries || req.KeepState || len(req.Vectors) > 0
}

// answers reports whether the record was made for this very request.
func (r *record) answers(req model.Request) bool {
	return slices.Equal(r.req.Outputs, req.Outputs) && slices.Equal(r.req.Vectors, req.Vectors) &&
		r.req.VectorEvery == req.VectorEvery && r.req.KeepSeries == req.KeepSeries && r.req.KeepState == req.KeepState
}

// covers reports whether the record holds all that req asks for. A failure or a
// value that is not finite may be the fault of an output that req does not want.
func (r *record) covers(req model.Request) bool {
	return !r.run.Failed() && r.run.Outcome != model.NotFinite &&
		includes(r.req.Outputs, req.Outputs) && includes(r.req.Vectors, req.Vectors) &&
		(len(req.Vectors) == 0 || r.req.VectorEvery == req.VectorEvery) &&
		(r.req.KeepSeries || !req.KeepSeries) && (r.req.KeepState || !req.KeepState)
}

func includes(have, want []string) bool {
	return slices.Equal(have, want) || !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(have, name) })
}

// narrow returns the part of the run that req asks for.
func (r *record) narrow(req model.Request) model.Run {
	run := r.run
	run.Mean = pick(run.Mean, r.req.Outputs, req.Outputs)
	run.SD = pick(run.SD, r.req.Outputs, req.Outputs)
	run.Series = pick(run.Series, r.req.Outputs, req.Outputs)
	run.Vectors = pick(run.Vectors, r.req.Vectors, req.Vectors)
	if !req.KeepSeries {
		run.Series = nil
	}
	if !req.KeepState {
		run.State = nil
	}
	return run
}

func pick[T any](values []T, have, want []string) []T {
	if slices.Equal(have, want) {
		return values
	}
	if len(values) != len(have) || len(want) == 0 {
		return nil
	}
	picked := make([]T, len(want))
	for i, name := range want {
		picked[i] = values[slices.Index(have, name)]
	}
	return picked
}
