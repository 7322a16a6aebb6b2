package proc

import (
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a job object. Windows ends its processes when its last handle closes,
// which happens however this process dies.
type group windows.Handle

func (g group) kill()      { _ = windows.TerminateJobObject(windows.Handle(g), 1) }
func (g group) killAll()   { g.kill() }
func (g group) terminate() { g.kill() }

type guard struct{}

func (*guard) start(cmd *exec.Cmd, _ bool) (group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	// This fails only for a process that has already ended.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return group(job), nil
}

func (*guard) forget(ended group) { _ = windows.CloseHandle(windows.Handle(ended)) }
func (*guard) close()             {}
