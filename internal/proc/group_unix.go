//go:build unix

package proc

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
)

// group is the number of a process group.
type group int

func (g group) kill()      { _ = syscall.Kill(-int(g), syscall.SIGKILL) }
func (g group) terminate() { _ = syscall.Kill(-int(g), syscall.SIGTERM) }

// killAll also reaches descendants that have left the group, as those of mpirun
// and timeout do. They can be found only while the leader lives.
func (g group) killAll() {
	_ = syscall.Kill(-int(g), syscall.SIGSTOP) // so that the family holds still
	for _, pid := range descendants(int(g)) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	g.kill()
}

// guardScript keeps the latest list of live groups, and signals them when its
// input ends, which it does however this process dies.
const guardScript = `trap '' INT TERM HUP
while read -r line; do groups=$line; done
for group in $groups; do kill -s "$1" -- "$group"; done`

// guard is a shell that outlives this process just long enough to clean up.
type guard struct {
	mu    sync.Mutex
	shell *exec.Cmd
	input io.WriteCloser
	live  []group
}

func (g *guard) start(cmd *exec.Cmd, gently bool) (group, error) {
	signal, name := syscall.SIGKILL, "KILL"
	if gently {
		signal, name = syscall.SIGTERM, "TERM"
	}
	if err := g.ensureShell(name); err != nil {
		return 0, fmt.Errorf("starting /bin/sh, which ends simulators if brink is killed: %w", err)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr, signal) // covers the moment before the shell is told
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.live = append(g.live, group(cmd.Process.Pid))
	g.report()
	return group(cmd.Process.Pid), nil
}

func (g *guard) ensureShell(signal string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shell != nil {
		return nil
	}
	shell := exec.Command("/bin/sh", "-c", guardScript, "brink-guard", signal)
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err == nil {
		g.shell, g.input = shell, input
	}
	return err
}

func (g *guard) forget(ended group) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.live = slices.DeleteFunc(g.live, func(other group) bool { return other == ended })
	g.report()
}

func (g *guard) report() {
	var line []byte
	for _, live := range g.live {
		line = append(strconv.AppendInt(line, -int64(live), 10), ' ')
	}
	_, _ = g.input.Write(append(line, '\n')) // runs can go on without the shell
}

func (g *guard) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shell != nil {
		g.input.Close()
		_ = g.shell.Wait()
		g.shell = nil
	}
}
