package store

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/windows"
)

// lock takes the file until it is closed or the process ends, or returns errInUse.
// Locked bytes cannot be read here, so it locks one far beyond the end.
func lock(file *os.File) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, &windows.Overlapped{OffsetHigh: math.MaxInt32})
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errInUse
	}
	return err
}

// removeLocked closes the file first, since Windows removes none that is open.
func removeLocked(file *os.File) error {
	err := errors.Join(file.Close(), os.Remove(file.Name()))
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return errInUse
	}
	return err
}
