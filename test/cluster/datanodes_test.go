//go:build cluster

package cluster

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"bucketsink/test/lab"
	"bucketsink/test/rig"
)

func TestClusterDataNodeDies(t *testing.T) {
	t.Parallel()
	hdfs := lab.StartHDFS(t, lab.HDFSOptions{DataNodes: 3})
	job := rig.NewJob(t, sharedKafka(t), hdfs, busy())
	stopFeed := job.Feed()
	instance := job.Start()
	awaitOpenParts(t, job)

	hdfs.DataNodes[0].Kill()
	measureLanding(t, job, "kill -9 of one DataNode of three, which stays dead")
	awaitNewFile(t, job)
	measureLanding(t, job, "that, with it still dead")
	// Every new file misses a few times now. Were their blocks left booked, the disks would soon look full.
	booked := mostBlocksBooked(job)
	t.Logf("measured: %d blocks booked on one DataNode", booked)
	if booked > 60 {
		t.Errorf("the NameNode has %d blocks booked on one DataNode, for a dozen open files", booked)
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

// mostBlocksBooked asks the NameNode how many blocks it expects each DataNode to receive.
func mostBlocksBooked(job *rig.Job) (most int) {
	conf, err := hadoopconf.Load(job.HDFS.ConfDir)
	job.Must(err)
	response, err := http.Get("http://" + conf["dfs.namenode.http-address"] + "/jmx?qry=Hadoop:service=NameNode,name=NameNodeInfo")
	job.Must(err)
	defer response.Body.Close()
	var info struct{ Beans [1]struct{ LiveNodes string } }
	job.Must(json.NewDecoder(response.Body).Decode(&info))
	var nodes map[string]struct{ BlockScheduled int }
	job.Must(json.Unmarshal([]byte(info.Beans[0].LiveNodes), &nodes))
	for _, node := range nodes {
		most = max(most, node.BlockScheduled)
	}
	return most
}
