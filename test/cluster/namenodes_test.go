//go:build cluster

package cluster

import (
	"slices"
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
	job := rig.NewJob(t, shared.Kafka(t), hdfs, busy())
	job.Config["log.level"] = "debug" // shows every reason, and not only an outage's first
	// The client goes by the order of the addresses, and not by that of the config.
	first := slices.Index(hdfs.Addrs, slices.Min(hdfs.Addrs))
	second := 1 - first
	job.Must(hdfs.Failover(second))
	stopFeed := job.Feed()
	instance := job.Start()
	measureLanding(t, job, "a start with the standby tried first")

	awaitOpenParts(t, job)
	job.StandBy(second)
	job.Outlast(15 * time.Second)
	instance.AwaitLine("no active NameNode")
	job.Must(hdfs.Failover(first))
	measureLanding(t, job, "15 s with no active NameNode")

	awaitNewFile(t, job)
	job.Must(hdfs.NameNodes[first].Freeze())
	job.Outlast(frozenFor)
	hdfs.NameNodes[first].Kill()
	job.Must(hdfs.Failover(second))
	measureLanding(t, job, "a failover from a frozen NameNode")

	job.Must(hdfs.NameNodes[first].Start())
	job.Must(hdfs.NameNodes[first].Freeze())
	instance.Terminate()
	instance = job.Start()
	measureLanding(t, job, "a start with a NameNode tried first that accepts and never answers")
	job.Must(hdfs.NameNodes[first].Thaw())

	stopFeed()
	drain(t, job, instance)
}

func TestClusterNameNodeRestartAndFrozenDataNode(t *testing.T) {
	t.Parallel()
	hdfs := lab.StartHDFS(t, lab.HDFSOptions{})
	job := rig.NewJob(t, shared.Kafka(t), hdfs, busy())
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
