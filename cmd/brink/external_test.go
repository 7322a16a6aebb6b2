//go:build unix

package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// folderWith makes a folder that holds the files, given by name.
func folderWith(t testing.TB, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o777); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// started is a program under way, which is killed if it outlasts the test.
type started struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func startIn(t testing.TB, dir string, args ...string) *started {
	t.Helper()
	s := &started{Cmd: exec.Command(args[0], args[1:]...)}
	s.Dir, s.Stdout, s.Stderr, s.WaitDelay = dir, &s.stdout, &s.stderr, time.Second
	if err := s.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = s.Process.Signal(syscall.SIGTERM)
		defer time.AfterFunc(5*time.Second, func() { _ = s.Process.Kill() }).Stop()
		_ = s.Wait()
	})
	return s
}

// output waits for a program that must succeed.
func (s *started) output(t testing.TB) []byte {
	t.Helper()
	if err := s.Wait(); err != nil {
		t.Fatalf("%q: %v\n%s%s", s.Args, err, &s.stdout, &s.stderr)
	}
	return s.stdout.Bytes()
}

func wordsIn(dir, name string) []string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.Fields(string(text))
}

func waitUntil(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still waiting until", what)
		}
	}
}

func TestNoSimulatorOutlivesBrink(t *testing.T) {
	// brink reads a program's messages only once its guard knows of it, and these overfill a pipe.
	const hang = "head -c 1100000 /dev/zero >&2; sleep 300 & echo $$ $! >>${0%/*}/pids; wait\n"
	for name, c := range map[string]struct{ kind, script, launcher string }{
		"command":  {"command", hang, ""},
		"worker":   {"worker", `echo '{"protocol": 1}'; read request; ` + hang, ""},
		"launcher": {"command", hang, "env"},
	} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
			t.Run(name+" "+signal.String(), func(t *testing.T) {
				dir := folderWith(t, map[string]string{
					"sim.sh": c.script,
					"s.toml": "model." + c.kind + " = ['sh', 'sim.sh']\noutputs.x = ''\nsettings.steps = 5\n",
				})
				t.Setenv("TMPDIR", dir)
				brink := startIn(t, dir, "brink", "simulate", "s.toml", "--seeds", "4", "--jobs", "2", "--launcher", c.launcher)
				waitUntil(t, "both runs start", func() bool { return len(wordsIn(dir, "pids")) == 4 })
				_ = brink.Process.Signal(signal)
				if _ = brink.Wait(); signal == syscall.SIGINT && brink.ProcessState.ExitCode() != exitInterrupted {
					t.Errorf("brink ended with %v: %s", brink.ProcessState, &brink.stderr)
				}
				for _, text := range wordsIn(dir, "pids") {
					pid, _ := strconv.Atoi(text)
					waitUntil(t, "process "+text+" ends", func() bool {
						state, _ := os.ReadFile("/proc/" + text + "/stat") // nobody may be there to reap it
						return syscall.Kill(pid, 0) != nil || bytes.Contains(state, []byte(") Z"))
					})
				}
			})
		}
	}
}
