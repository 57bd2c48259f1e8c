//go:build cluster

package cluster

import (
	"testing"
	"time"

	"bucketsink/test/lab"
	"bucketsink/test/rig"
)

// frozenFor is longer than the sink waits for any NameNode or DataNode.
const frozenFor = 20 * time.Second

func TestClusterNameNodeFailover(t *testing.T) {
	t.Parallel()
	hdfs := lab.StartHDFS(t, lab.HDFSOptions{HA: true})
	job := rig.NewJob(t, sharedKafka(t), hdfs, busy())
	job.Config["log.level"] = "debug" // shows every reason, and not only an outage's first
	job.Must(hdfs.Failover(1))
	stopFeed := job.Feed()
	instance := job.Start()
	measureLanding(t, job, "a start with the standby listed first")

	awaitOpenParts(t, job)
	job.StandBy(1)
	job.Outlast(15 * time.Second)
	instance.AwaitLine("no active NameNode")
	job.Must(hdfs.Failover(0))
	measureLanding(t, job, "15 s with no active NameNode")

	awaitNewFile(t, job)
	job.Must(hdfs.NameNodes[0].Freeze())
	job.Outlast(frozenFor)
	hdfs.NameNodes[0].Kill()
	job.Must(hdfs.Failover(1))
	measureLanding(t, job, "a failover from a frozen NameNode")

	job.Must(hdfs.NameNodes[0].Start())
	job.Must(hdfs.NameNodes[0].Freeze())
	instance.Terminate()
	instance = job.Start()
	measureLanding(t, job, "a start with a NameNode listed first that accepts and never answers")
	job.Must(hdfs.NameNodes[0].Thaw())

	stopFeed()
	drain(t, job, instance)
}

func TestClusterNameNodeRestartAndFrozenDataNode(t *testing.T) {
	t.Parallel()
	hdfs := lab.StartHDFS(t, lab.HDFSOptions{})
	job := rig.NewJob(t, sharedKafka(t), hdfs, busy())
	job.Config["log.level"] = "debug"
	stopFeed := job.Feed()
	instance := job.Start()
	awaitOpenParts(t, job)
	awaitNewFile(t, job)

	// A NameNode stays in safe mode until it hears of the blocks.
	hdfs.NameNodes[0].Kill()
	instance.AwaitLine(hdfs.Addrs[0] + ": connect: connection refused")
	job.Must(hdfs.DataNodes[0].Freeze())
	job.Must(hdfs.NameNodes[0].Start())
	instance.AwaitLine("safe mode")
	job.Must(hdfs.DataNodes[0].Thaw())
	job.Must(hdfs.WaitWritable())
	measureLanding(t, job, "a restarted NameNode left safe mode")

	awaitNewFile(t, job)
	job.Must(hdfs.DataNodes[0].Freeze())
	job.Outlast(frozenFor)
	job.Must(hdfs.DataNodes[0].Thaw())
	measureLanding(t, job, "the only DataNode thawed")

	stopFeed()
	drain(t, job, instance)
}
