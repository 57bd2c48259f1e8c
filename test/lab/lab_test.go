//go:build cluster

package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantLoopbackOnly checks every TCP and UDP socket on which the daemons listen.
func wantLoopbackOnly(t *testing.T, daemons ...*Daemon) {
	t.Helper()
	sockets, err := exec.Command("ss", "--listening", "--tcp", "--udp", "--numeric", "--processes", "--no-header").Output()
	must(t, err)
	for _, daemon := range daemons {
		owner, found := fmt.Sprintf("pid=%d,", daemon.process.cmd.Process.Pid), false
		for line := range strings.Lines(string(sockets)) {
			if !strings.Contains(line, owner) {
				continue
			}
			found = true
			if local := strings.Fields(line)[4]; !strings.HasPrefix(local, loopback+":") {
				t.Errorf("%s listens on %s", daemon.Name, local)
			}
		}
		if !found {
			t.Errorf("%s listens on nothing", daemon.Name)
		}
	}
}

func put(t *testing.T, h *HDFS, path, text string) {
	t.Helper()
	local := filepath.Join(t.TempDir(), "text")
	must(t, os.WriteFile(local, []byte(text), 0o600))
	_, err := h.DFS("-put", local, path)
	must(t, err)
}

func wantFile(t *testing.T, h *HDFS, path, want string) {
	t.Helper()
	if got, err := h.DFS("-cat", path); err != nil || got != want {
		t.Fatalf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func TestClusterHDFSKeepsFilesAcrossAKill(t *testing.T) {
	h := StartHDFS(t, HDFSOptions{})
	wantLoopbackOnly(t, h.NameNodes[0], h.DataNodes[0])
	put(t, h, "/kept", "text")
	h.NameNodes[0].Kill()
	h.DataNodes[0].Kill()
	must(t, startAll([]*Daemon{h.NameNodes[0], h.DataNodes[0]}))
	must(t, h.WaitWritable())
	wantFile(t, h, "/kept", "text")
}

func TestClusterKerberizedHDFSFailsOver(t *testing.T) {
	kdc := StartKDC(t, KDCOptions{})
	h := StartHDFS(t, HDFSOptions{HA: true, KDC: kdc, Protection: "privacy"})
	wantLoopbackOnly(t, kdc.Daemon, h.NameNodes[0], h.NameNodes[1], h.DataNodes[0])
	put(t, h, "/kept", "text")
	h.NameNodes[0].Kill()
	must(t, h.Failover(1))
	wantFile(t, h, "/kept", "text")
}

func TestClusterKDCKeepsItsUsersAcrossAKill(t *testing.T) {
	kdc := StartKDC(t, KDCOptions{})
	kdc.Kill()
	must(t, kdc.Start())
	_, err := kdc.Kinit(kdc.Principal)
	must(t, err)
}

func TestClusterHiveListensOnLoopback(t *testing.T) {
	wantLoopbackOnly(t, StartHive(t, HiveOptions{}).Daemon)
}

func TestClusterAFrozenDaemonWakesUp(t *testing.T) {
	kdc := StartKDC(t, KDCOptions{})
	must(t, kdc.Freeze())
	loggedIn := make(chan error)
	go func() { _, err := kdc.Kinit(kdc.Principal); loggedIn <- err }()
	select {
	case err := <-loggedIn:
		t.Fatalf("a frozen KDC answered: %v", err)
	case <-time.After(500 * time.Millisecond):
	}
	must(t, kdc.Thaw())
	must(t, <-loggedIn)
}

func TestClusterAFailedStartShowsTheLog(t *testing.T) {
	l, err := New()
	must(t, err)
	defer l.Close()
	err = l.newDaemon("broken", command{dir: l.dir, argv: []string{"sh", "-c", "echo last words"}}, "ready").Start()
	if err == nil || !strings.Contains(err.Error(), "last words") {
		t.Errorf("got %v", err)
	}
}
