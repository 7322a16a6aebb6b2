package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// filesUnderCap is how many full files the cap holds. Room is made a file at a time.
const filesUnderCap = 16

// appender is the file of one kind that this process has locked and is adding to.
type appender struct {
	kind        string
	file        *os.File
	name        string
	size, limit int64
	refused     time.Time // when room was last sought in vain
}

func (a *appender) sync() error {
	if a.file == nil {
		return nil
	}
	return a.file.Sync()
}

func (a *appender) close() error {
	if a.file == nil {
		return nil
	}
	defer func() { a.file = nil }()
	return a.file.Close()
}

// append writes data with one call, straight to the operating system.
func (s *Store) append(a *appender, data []byte) (place, error) {
	if a.file == nil || a.kind != keptKind && a.size+int64(len(data)) > a.limit {
		if err := s.claim(a, int64(len(data))); err != nil {
			return place{}, err
		}
	}
	if _, err := a.file.WriteAt(data, a.size); err != nil {
		_ = a.file.Truncate(a.size) // give a full disk the part back; readers would skip it anyway
		return place{}, err
	}
	p := place{a.name, int(a.size), len(data)}
	a.size += int64(len(data))
	return p, nil
}

// claim gives a a file with room for the given bytes: one that no process is
// using if there is one, so that files stay few.
func (s *Store) claim(a *appender, bytes int64) error {
	if err := a.close(); err != nil {
		return err
	}
	a.limit = max(s.maxBytes/filesUnderCap, bytes)
	if a.kind != keptKind {
		if bytes > s.maxBytes/2 || time.Since(a.refused) < time.Minute {
			return ErrFull
		}
		if !s.makeRoom(a.limit) {
			a.refused = time.Now()
			return ErrFull
		}
	}
	if err := s.openAny(a, bytes); err != nil {
		return err
	}
	_, err := s.reader(a.name)
	return err
}

func (s *Store) openAny(a *appender, bytes int64) error {
	files, err := listFiles(s.dir)
	if err != nil {
		return err
	}
	for _, f := range files {
		fits := a.kind == keptKind || f.size+bytes <= a.limit
		if fits && f.kind == a.kind && f.generation == s.generation && a.open(f.path(), 0) == nil {
			return nil
		}
	}
	// Another process may lock a new file before its maker does, or clear the folder away.
	for range 10 {
		var id [8]byte
		_, _ = rand.Read(id[:]) // it never fails
		if err = os.MkdirAll(s.dir, 0o700); err == nil {
			err = a.open(filepath.Join(s.dir, fmt.Sprintf("%d-%x.%s", s.generation, id, a.kind)), os.O_CREATE|os.O_EXCL)
		}
		if !errors.Is(err, errInUse) && !errors.Is(err, os.ErrNotExist) {
			break
		}
	}
	return err
}

func (a *appender) open(path string, create int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|create, 0o600)
	if err != nil {
		return err
	}
	// Where the file system has no locks, a file is written only by its maker.
	if err = lock(file); create != 0 && !errors.Is(err, errInUse) {
		err = nil
	}
	if _, gone := os.Stat(path); err == nil && gone != nil {
		err = errInUse // it was removed before the lock was taken
	}
	if err == nil {
		a.size, err = file.Seek(0, io.SeekEnd)
	}
	if err != nil {
		return errors.Join(err, file.Close())
	}
	a.file, a.name = file, filepath.Base(path)
	return nil
}

// makeRoom removes the files that have gone unused for longest, until the given
// bytes fit under the cap. It spares those that this study has used: dropping the
// first runs of a long study for its last would leave a replay none that it needs.
func (s *Store) makeRoom(bytes int64) bool {
	files, _ := listAll(s.root) // what cannot be listed cannot be removed either
	files = slices.DeleteFunc(files, func(f storedFile) bool { return f.kind == keptKind })
	for _, f := range files {
		bytes += f.size
	}
	for _, a := range []*appender{&s.summaries, &s.bulk} {
		if a.file != nil && a.kind != keptKind {
			bytes += a.limit - a.size
		}
	}
	slices.SortFunc(files, func(a, b storedFile) int { return a.used.Compare(b.used) })
	for _, f := range files {
		if _, used := s.readers.Load(f.name); bytes > s.maxBytes && !used && f.remove() == nil {
			bytes -= f.size
		}
	}
	return bytes <= s.maxBytes
}
