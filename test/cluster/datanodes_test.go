//go:build cluster

package cluster

import (
	"testing"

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
