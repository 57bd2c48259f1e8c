//go:build cluster

package cluster

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"bucketsink/test/lab"
	"bucketsink/test/rig"
)

func TestClusterDataNodeDies(t *testing.T) {
	t.Parallel()
	hdfs := lab.StartHDFS(t, lab.HDFSOptions{DataNodes: 3})
	job := rig.NewJob(t, shared.Kafka(t), hdfs, busy())
	stopFeed := job.Feed()
	instance := job.Start()
	awaitOpenParts(t, job)

	hdfs.DataNodes[0].Kill()
	measureLanding(t, job, "kill -9 of one DataNode of three, which stays dead")
	awaitNewFile(t, job)
	measureLanding(t, job, "that, with it still dead")
	// Every new file misses a few times now. Were their blocks left booked, the disks would soon look full.
	// The dead one does not count: the NameNode books on it the replicas that it wants to restore.
	nodes := dataNodesBySilence(job)
	t.Logf("measured: %+v", nodes)
	for _, live := range nodes[:2] {
		if live.BlockScheduled > 60 {
			t.Errorf("the NameNode has %d blocks booked on a live DataNode, for a dozen open files", live.BlockScheduled)
		}
	}

	job.Must(hdfs.DataNodes[0].Start())
	for _, dataNode := range hdfs.DataNodes {
		awaitOpenParts(t, job)
		dataNode.Kill()
		job.Must(dataNode.Start())
		measureLanding(t, job, "a restart of "+dataNode.Name)
	}

	stopFeed()
	drain(t, job, instance)
}

// dataNodeView is what the NameNode knows of a DataNode.
type dataNodeView struct {
	LastContact    int // seconds ago
	BlockScheduled int
}

func dataNodesBySilence(job *rig.Job) []dataNodeView {
	conf, err := hadoopconf.Load(job.HDFS.ConfDir)
	job.Must(err)
	response, err := http.Get("http://" + conf["dfs.namenode.http-address"] + "/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo")
	job.Must(err)
	defer response.Body.Close()
	var info struct{ Beans [1]struct{ LiveNodes string } }
	job.Must(json.NewDecoder(response.Body).Decode(&info))
	var nodes map[string]dataNodeView
	job.Must(json.Unmarshal([]byte(info.Beans[0].LiveNodes), &nodes))
	return slices.SortedFunc(maps.Values(nodes), func(a, b dataNodeView) int { return a.LastContact - b.LastContact })
}
