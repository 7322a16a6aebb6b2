package external

import (
	"fmt"
	"io/fs"
	"os"
	"time"
)

// watchedFile is a source as it was last seen.
type watchedFile struct {
	path string
	info fs.FileInfo
	// mayBeLog is set for an argument that the simulator may write rather than read.
	mayBeLog bool
	changed  time.Time // when such a file was first seen to change
	isLog    bool
}

// checkUnchanged returns an error if a file was edited during the study, since
// later runs would then be mixed with, and stored as, those of the old version.
// It looks after every run, unless that would take over 1% of the time.
func (s *sources) checkUnchanged(runStarted time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	start := time.Now()
	if start.Before(s.nextCheck) {
		return nil
	}
	for i := range s.watched {
		if f := &s.watched[i]; f.edited(runStarted) {
			return fmt.Errorf("%s changed during the study; start again, so that all runs come from one version", f.path)
		}
	}
	s.nextCheck = start.Add(min(100*time.Since(start), time.Second))
	return nil
}

// edited tells an edit, which happens once, from a log, which every run changes.
func (f *watchedFile) edited(runStarted time.Time) bool {
	if f.isLog || runStarted.Before(f.changed) {
		return false // only a later run can tell
	}
	now, differs := f.look()
	switch {
	case !f.changed.IsZero():
		// A clock may be too coarse to show that a file was written again.
		f.isLog = differs
		return !differs && runStarted.Sub(f.changed) > coarsestClock
	case differs && f.mayBeLog:
		f.changed, f.info = time.Now(), now
		return false
	}
	f.mayBeLog = false // it outlasted a run
	return differs
}

// coarsestClock is the step of the times that the coarsest file systems keep.
const coarsestClock = 2 * time.Second

// noteLogs marks the arguments that a worker wrote as it started.
func (s *sources) noteLogs() {
	for i, f := range s.watched {
		_, differs := f.look()
		s.watched[i].isLog = f.mayBeLog && differs
	}
}

// look returns the file's present state, or its last if it is gone.
func (f *watchedFile) look() (now fs.FileInfo, differs bool) {
	now, err := os.Stat(f.path)
	if err != nil {
		return f.info, true
	}
	return now, now.Size() != f.info.Size() || !now.ModTime().Equal(f.info.ModTime())
}
