package lab

import (
	"encoding/json"
	"errors"
	"net/http"
	"os/exec"
	"time"
)

// ShellClass is Hadoop's `dfs` command, for Command.
const ShellClass = "org.apache.hadoop.fs.FsShell"

// DFS runs Hadoop's own `hdfs dfs` as the superuser, and returns its standard output.
func (h *HDFS) DFS(args ...string) (string, error) { return h.Tool(ShellClass, args...) }

// DFSAdmin is as DFS, for `hdfs dfsadmin`.
func (h *HDFS) DFSAdmin(args ...string) (string, error) {
	return h.Tool("org.apache.hadoop.hdfs.tools.DFSAdmin", args...)
}

// Tool is as DFS, for any main class, such as org.apache.hadoop.hdfs.tools.ECAdmin.
func (h *HDFS) Tool(class string, args ...string) (string, error) {
	return h.tool(class).with(args...).output()
}

// Command is what Tool would run, for a caller that wants to stream its input or output.
func (h *HDFS) Command(class string, args ...string) *exec.Cmd {
	return h.tool(class).with(args...).build()
}

func (h *HDFS) tool(class string) command {
	j := h.jvm
	j.workDir, j.benchmark = "", false
	c := j.command(class, Properties{"lab.log": "ERROR"})
	c.env = append(c.env, h.toolEnv...)
	return c
}

// Failover makes NameNodes[to] of an HA pair the active one, and waits until it can be written to.
// The other must be responsive or killed: a frozen one keeps its lock on the shared edits.
func (h *HDFS) Failover(to int) error {
	if from := 1 - to; h.NameNodes[from].Responsive() {
		if err := h.haAdmin("-transitionToStandby", nameNodeID(from)); err != nil {
			return err
		}
	}
	if err := h.haAdmin("-transitionToActive", "--forceactive", nameNodeID(to)); err != nil {
		return err
	}
	return h.WaitWritable()
}

func (h *HDFS) haAdmin(args ...string) error {
	_, err := h.Tool("org.apache.hadoop.hdfs.tools.DFSHAAdmin", args...)
	return err
}

// WaitWritable waits until a NameNode is active, out of safe mode, and knows as many DataNodes
// as are responsive.
func (h *HDFS) WaitWritable() error {
	err := poll(func() (bool, error) {
		waiting := false
		for i, nameNode := range h.NameNodes {
			if !nameNode.Responsive() {
				continue
			}
			if h.isWritable(i) {
				return true, nil
			}
			waiting = true
		}
		if !waiting {
			return false, errors.New("no NameNode is running")
		}
		return false, nil
	})
	if err != nil {
		return errors.Join(h.NameNodes[0].failure("wait for", err), h.DataNodes[0].failure("wait for", err))
	}
	return nil
}

func (h *HDFS) isWritable(nameNode int) bool {
	var status struct{ State string }
	var state struct {
		FSState          string
		NumLiveDataNodes int
		CapacityTotal    int64 // arrives with the first heartbeat
	}
	if h.readBean(nameNode, "NameNodeStatus", &status) != nil || h.readBean(nameNode, "FSNamesystemState", &state) != nil {
		return false
	}
	responsive := 0
	for _, dataNode := range h.DataNodes {
		if dataNode.Responsive() {
			responsive++
		}
	}
	return status.State == "active" && state.FSState == "Operational" &&
		state.NumLiveDataNodes >= responsive && (responsive == 0 || state.CapacityTotal > 0)
}

// readBean decodes one of a NameNode's JMX beans.
func (h *HDFS) readBean(nameNode int, name string, bean any) error {
	client := http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + h.httpAddrs[nameNode] + "/jmx?qry=Hadoop:service=NameNode,name=" + name)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(&struct{ Beans []any }{Beans: []any{bean}})
}
