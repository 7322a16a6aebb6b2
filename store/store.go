// Package store keeps finished runs on disk, so that an interrupted study resumes
// and analyses share their runs.
//
// A store is a folder with one subfolder for each version of each model. Files are
// only appended to, each by one process at a time, and every run has a checksum.
// Whatever is damaged or missing is simply not found.
package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brink/brink/model"
)

// DefaultMaxBytes is the usual cap on a store's size.
const DefaultMaxBytes = 2_000_000_000

// A run of a model that is not external is kept only if making it again would take
// far longer than saving it.
const (
	minCost           = 10 * time.Millisecond
	maxBytesPerSecond = 10e6 // of the run's time; writing is about a hundred times faster
)

// ErrFull means that a run's series or state found no room under the cap.
var ErrFull = errors.New("the store is at its size cap")

// Options configure a Store.
type Options struct {
	// MaxBytes caps everything in the folder except the summaries of external
	// models, which are always kept. Zero means DefaultMaxBytes.
	MaxBytes int64
}

// Store holds the runs of one model: those there when it was opened, and those put
// since. It is safe for concurrent use, also by several processes.
type Store struct {
	root, dir string
	external  bool
	maxBytes  int64
	empty     atomic.Bool // spares quick runs even the lock

	mu sync.RWMutex
	index
	generation      int    // rises when the stored runs are discarded
	opened          uint64 // the order of the last record that was there at the start
	summaries, bulk appender
	synced          time.Time

	readers sync.Map // of files in use, by name
}

// Open reads the index of the runs that root holds for the model. It creates
// nothing until a run is put.
func Open(root string, d model.Description, opts Options) (*Store, error) {
	folder, err := folderName(d)
	if err != nil {
		return nil, err
	}
	s := &Store{
		root: root, dir: filepath.Join(root, formatFolder, folder),
		external: d.External, maxBytes: cmp.Or(opts.MaxBytes, DefaultMaxBytes), synced: time.Now(),
	}
	s.summaries.kind, s.bulk.kind = spareKind, bulkKind
	if d.External {
		s.summaries.kind = keptKind
	}
	if err := s.load(); err != nil {
		return nil, fmt.Errorf("reading the run store: %w", err)
	}
	s.opened = s.last
	s.empty.Store(len(s.places) == 0)
	return s, nil
}

// Found is a stored run.
type Found struct {
	model.Run
	Earlier bool // it was there when the store was opened
}

// Get returns the run that was last put for req. Failing that, it narrows the
// first run that has the same path and holds all that req asks for. So a replay is
// given what the first pass was, whatever has been stored since.
func (s *Store) Get(req model.Request) (Found, bool) {
	if s.empty.Load() {
		return Found{}, false
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if _, ok := s.glances[req.Hash()]; !ok {
		return Found{}, false // without the cost of digesting a large starting state
	}
	k := KeyOf(req)
	var records []*record
	for _, p := range s.places[k] {
		if r, ok := s.read(p); ok && r.key == k {
			records = append(records, r)
		}
	}
	slices.SortFunc(records, func(a, b *record) int { return cmp.Compare(a.order, b.order) })
	for _, r := range slices.Backward(records) {
		if r.answers(req) {
			if s.complete(r, req) || r.run.Failed() {
				return Found{r.narrow(req), r.order <= s.opened}, true
			}
			break // an older answer may be a failure that this one replaced
		}
	}
	for _, r := range records {
		if r.covers(req) && s.complete(r, req) {
			return Found{r.narrow(req), r.order <= s.opened}, true
		}
	}
	return Found{}, false
}

// HasEarlier reports whether any of the runs were there when the store was opened.
func (s *Store) HasEarlier() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.succeeded
}

// Witness returns an earlier run that is fit to be repeated as a test of the store,
// as near as possible to the given length, with the request that makes it.
func (s *Store) Witness(steps int) (model.Request, model.Run, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if p, ok := s.witness(steps); ok {
		if r, ok := s.read(p); ok {
			r.req.KeepSeries, r.req.KeepState, r.req.Vectors = false, false, nil
			return r.req, r.run, true
		}
	}
	return model.Request{}, model.Run{}, false
}

func (s *Store) read(p place) (*record, bool) {
	frame, ok := s.readAt(p.file, p.offset, p.length)
	if !ok || !intact(frame) {
		return nil, false
	}
	r, c := &record{}, codec{buf: frame[frameHeader:], reading: true}
	c.record(r)
	return r, !c.damaged
}

// complete adds the record's series, vectors and state, if req needs any.
func (s *Store) complete(r *record, req model.Request) bool {
	if !wantsBulk(req) {
		return true
	}
	data, ok := s.readAt(r.bulk.file, r.bulk.offset, r.bulk.length)
	if !ok || uint64(checksum(data)) != r.bulk.checksum {
		return false
	}
	c := codec{buf: data, reading: true}
	c.bulk(&r.run)
	return !c.damaged
}

// Put saves a run that took the given time to make, if it is worth keeping. Once
// Put returns, the run outlives the process. If there is no room for its series
// and state, its summary is still saved, and the error says why.
func (s *Store) Put(req model.Request, run model.Run, cost time.Duration) error {
	if !s.external && (cost < minCost || float64(run.Bytes()) > maxBytesPerSecond*cost.Seconds()) {
		return nil
	}
	r := record{req: req, run: run, heading: heading{key: KeyOf(req), glance: req.Hash(), steps: req.Steps, worth: worthOf(req, run)}}
	var bulk codec
	if wantsBulk(req) {
		bulk.buf = make([]byte, 0, run.Bytes())
		bulk.bulk(&run)
	}
	sum := uint64(checksum(bulk.buf))

	s.mu.Lock()
	defer s.mu.Unlock()
	var bulkErr error
	if len(bulk.buf) > 0 {
		var p place
		p, bulkErr = s.append(&s.bulk, bulk.buf)
		r.bulk = extent{p.file, p.offset, p.length, sum}
	}
	r.order = max(s.last+1, uint64(time.Now().UnixNano()))
	frame := r.frame()
	if len(frame) > maxFrame {
		return fmt.Errorf("the summary of a run takes more than %d MB", maxFrame>>20)
	}
	p, err := s.append(&s.summaries, frame)
	if err != nil {
		return err
	}
	s.add(r.heading, p)
	s.empty.Store(false)
	return errors.Join(bulkErr, s.syncIfDue())
}

// syncIfDue limits what a power cut can take to about ten seconds of runs.
func (s *Store) syncIfDue() error {
	if !s.external || time.Since(s.synced) < 10*time.Second {
		return nil
	}
	s.synced = time.Now()
	return errors.Join(s.bulk.sync(), s.summaries.sync())
}

// Discard forgets the model's runs. They stay on disk, and are found again by the
// next Open, until a run that did not fail is put in their place: a simulator that
// is broken for a while costs none.
func (s *Store) Discard() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.closeFiles() // nothing in them is wanted
	s.index = index{last: s.last}
	s.generation++
	s.empty.Store(true)
}

// Close releases the store's files.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closeFiles()
}

func (s *Store) closeFiles() error {
	for name, r := range s.readers.Range {
		s.readers.Delete(name)
		_ = r.(*os.File).Close() // only read
	}
	return errors.Join(s.summaries.close(), s.bulk.close())
}

// readAt reads part of one of the model's files, and marks that file as in use.
func (s *Store) readAt(name string, offset, length int) ([]byte, bool) {
	if offset < 0 || length <= 0 {
		return nil, false
	}
	file, err := s.reader(name)
	if err != nil {
		return nil, false
	}
	if length > maxFrame { // do not allocate on the word of a record alone
		if info, err := file.Stat(); err != nil || int64(length) > info.Size() {
			return nil, false
		}
	}
	data := make([]byte, length)
	n, _ := file.ReadAt(data, int64(offset))
	return data, n == length
}

func (s *Store) reader(name string) (*os.File, error) {
	if open, ok := s.readers.Load(name); ok {
		return open.(*os.File), nil
	}
	if !fileName.MatchString(name) {
		return nil, os.ErrNotExist
	}
	file, err := os.Open(filepath.Join(s.dir, name))
	if err != nil {
		return nil, err
	}
	if open, raced := s.readers.LoadOrStore(name, file); raced {
		return open.(*os.File), file.Close()
	}
	_ = os.Chtimes(file.Name(), time.Time{}, time.Now()) // files unused for longest are removed first
	return file, nil
}
