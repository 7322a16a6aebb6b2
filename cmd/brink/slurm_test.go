//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const slurmConfig = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=%[3]d
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=%[2]s
SlurmdUser=%[2]s
AuthInfo=socket=%[1]s/munge.sock
MessageTimeout=60
StateSaveLocation=%[1]s/state
SlurmdSpoolDir=%[1]s/spool-%%n
SlurmctldPidFile=%[1]s/controller.pid
SlurmdPidFile=%[1]s/%%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1
ReturnToService=2
MailProg=/bin/true
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[4]d CPUs=1
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=%[5]d CPUs=1
PartitionName=short Nodes=ALL Default=YES State=UP
`

// startSlurm runs a private cluster of two one-core nodes on loopback.
func startSlurm(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":/usr/sbin")
	for _, program := range []string{"mungekey", "munged", "slurmctld", "slurmd", "srun"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	for _, setting := range os.Environ() { // of a real cluster, which the test must not touch
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "SLURM_") {
			t.Skipf("%s is set, so this is inside a real cluster", name)
		}
	}
	dir, err := os.MkdirTemp("", "slurm") // short, for the socket, and open to all, for munge
	me, errUser := user.Current()
	if err != nil || errUser != nil || os.Chmod(dir, 0o755) != nil {
		t.Fatal(err, errUser)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	in := func(name string) string { return filepath.Join(dir, name) }
	ports := freePorts(t, 3)
	if err := os.WriteFile(in("slurm.conf"), fmt.Appendf(nil, slurmConfig, dir, me.Username, ports[0], ports[1], ports[2]), 0o644); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SLURM_CONF", in("slurm.conf"))
	startIn(t, dir, "mkdir", "state", "spool-n1", "spool-n2").output(t)
	startIn(t, dir, "mungekey", "-c", "-k", in("key")).output(t)
	startIn(t, dir, "munged", "-F", "-S", in("munge.sock"), "--key-file", in("key"), "--pid-file", in("munge.pid"), "--seed-file", in("seed"), "--origin", "127.0.0.1")
	waitUntil(t, "munge listens", func() bool { _, err := os.Stat(in("munge.pid")); return err == nil })
	startIn(t, dir, "slurmctld", "-D")
	startIn(t, dir, "slurmd", "-D", "-N", "n1")
	startIn(t, dir, "slurmd", "-D", "-N", "n2")
	waitUntil(t, "both nodes are idle", func() bool {
		states, _ := exec.Command("sinfo", "-hN", "-o", "%T").Output()
		return string(states) == "idle\nidle\n"
	})
}

func freePorts(t *testing.T, n int) (ports []int) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func TestSlurmStudySurvivesACancelledWorker(t *testing.T) {
	startSlurm(t)
	// On the cluster, runs after each job's first few wait until the test lets them go.
	dir := folderWith(t, map[string]string{
		"s.toml": "model.command = ['sh', 'sim.sh', '{seed}', '{steps}']\noutputs.x = ''\nsettings.steps = 5\n",
		"sim.sh": `cd "${0%/*}"
if [ -n "$SLURM_JOB_ID" ]; then
	echo $SLURMD_NODENAME >>nodes
	echo $1 >>job$SLURM_JOB_ID
	made=$(wc -l <job$SLURM_JOB_ID)
	[ $made -eq 3 ] && echo $SLURM_JOB_ID >>waiting
	until [ $made -lt 3 ] || [ -e go ]; do sleep 0.2; done
fi
echo x; seq $1 $(($1 + $2 - 1))`,
	})
	study := []string{"brink", "simulate", "s.toml", "--seeds", "20", "--no-cache", "--out"}
	startIn(t, dir, append(study, "local")...).output(t)

	// The third worker is still queued when work begins, and takes the cancelled one's node.
	brink := startIn(t, dir, append(study, "cluster", "--launcher", "srun -p short", "--workers", "3")...)
	waitUntil(t, "two workers are in mid-run", func() bool { return len(wordsIn(dir, "waiting")) == 2 })
	cancelled := wordsIn(dir, "waiting")[0]
	startIn(t, dir, "scancel", cancelled).output(t)
	waitUntil(t, "another worker is in mid-run", func() bool { return len(wordsIn(dir, "waiting")) == 3 })
	jobs := func() int {
		return len(bytes.Fields(startIn(t, dir, "squeue", "-h", "-t", "PD,R", "-o", "%i").output(t)))
	}
	waitUntil(t, "a replacement is queued", func() bool { return jobs() == 3 })
	startIn(t, dir, "touch", "go").output(t)
	brink.output(t)

	if nodes := wordsIn(dir, "nodes"); !slices.Contains(nodes, "n1") || !slices.Contains(nodes, "n2") {
		t.Errorf("the runs were made on %v", nodes)
	}
	// Slurm may end the simulator before its worker, which then starts it again in vain.
	finished := wordsIn(dir, "job"+cancelled)[:2]
	logs, _ := filepath.Glob(filepath.Join(dir, "job*"))
	for _, log := range logs {
		if name := filepath.Base(log); name != "job"+cancelled {
			finished = append(finished, wordsIn(dir, name)...)
		}
	}
	if slices.Sort(finished); len(finished) != 20 || len(slices.Compact(slices.Clone(finished))) != 20 {
		t.Errorf("each of 20 runs should be finished once, but the seeds were %v", finished)
	}
	for _, name := range []string{"series.csv", "runs.csv"} {
		if local := wordsIn(dir, "local/"+name); len(local) == 0 || !slices.Equal(local, wordsIn(dir, "cluster/"+name)) {
			t.Errorf("%s differs from that of the local study", name)
		}
	}
	waitUntil(t, "the queue is empty", func() bool { return jobs() == 0 })
}
