// Package proc runs other programs so that neither they nor their children
// outlive their use, even if this process is killed.
package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// drainLimit bounds the wait for the output of a process that has ended. Only a
// child that left the process group can still hold its pipes open.
const drainLimit = 2 * time.Second

// Supervisor starts processes and answers for their end. The zero value is ready.
type Supervisor struct {
	// Grace is how long a process has between being asked to end and being
	// killed. Zero kills at once. Launchers need it to release what they hold.
	Grace time.Duration

	guard guard
}

// Command says what to start. Its two readers run concurrently, and the process
// is killed when Stdout's returns an error.
type Command struct {
	Args []string
	Dir  string
	// Stdout reads its output, and its input is empty. Without one, the caller
	// converses with it through the Process's Stdin and Stdout.
	Stdout func(io.Reader) error
	Stderr io.Writer
}

// Process is a running program together with all its children.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.Reader // closed soon after the process ends

	group group
	grace time.Duration
	done  chan struct{}

	mu    sync.Mutex
	state *os.ProcessState // nil while it runs
}

// Start starts c in a process group of its own.
func (s *Supervisor) Start(c Command) (*Process, error) {
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir = c.Dir
	p := &Process{grace: s.Grace, done: make(chan struct{})}
	stdout, childOut, errOut := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer childOut.Close()
	defer childErr.Close()
	cmd.Stdout, cmd.Stderr = childOut, childErr
	err := errors.Join(errOut, errErr)
	if err == nil && c.Stdout == nil {
		p.Stdout = stdout
		p.Stdin, err = cmd.StdinPipe()
	}
	if err == nil {
		p.group, err = s.guard.start(cmd, s.Grace > 0)
	}
	if err != nil {
		stdout.Close()
		stderr.Close()
		return nil, err
	}
	var readers sync.WaitGroup
	readers.Go(func() { _, _ = io.Copy(c.Stderr, stderr) })
	if c.Stdout != nil {
		readers.Go(func() {
			if c.Stdout(stdout) != nil {
				p.Kill()
			}
		})
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // the state tells the rest
		p.mu.Lock()
		p.state = cmd.ProcessState
		p.group.kill()
		s.guard.forget(p.group)
		p.mu.Unlock()
		closePipes := func() { stdout.Close(); stderr.Close() }
		late := time.AfterFunc(drainLimit, closePipes)
		if readers.Wait(); c.Stdout != nil && late.Stop() {
			closePipes()
		}
	}()
	return p, nil
}

// Close releases the supervisor, and kills whatever still runs.
func (s *Supervisor) Close() { s.guard.close() }

// Done is closed when the process has ended and its output has been read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Kill ends the process and its children. It does not wait for them.
func (p *Process) Kill() {
	if p.grace == 0 {
		p.signal(p.group.killAll)
		return
	}
	p.signal(p.group.terminate)
	time.AfterFunc(p.grace, func() { p.signal(p.group.killAll) })
}

// signal does nothing once the process has ended, since its number may be reused.
func (p *Process) signal(send func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == nil {
		send()
	}
}

// Ending gives the exit code, or -1 if there is none, and the same in words.
func (p *Process) Ending() (code int, words string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.state == nil {
		return -1, "still running"
	}
	return p.state.ExitCode(), p.state.String()
}
