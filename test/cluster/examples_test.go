//go:build cluster

package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bucketsink/test/rig"
)

func TestClusterExampleOnDefaultFS(t *testing.T) {
	t.Parallel()
	const zone = "Asia/Kolkata"
	job := shared.Job(t, rig.Options{
		Env: []string{"HADOOP_CONF_DIR=" + shared.HDFS(t).ConfDir, "TZ=" + zone}, InBucket: inCurrentHour(t, zone),
	})
	group := job.Topic + "-to-hdfs"
	job.Produce(1000)
	instance := startExample(job, "examples/hourly-on-default-fs.toml", "output.path="+job.Dir, "kafka.group="+group)
	job.AwaitCommitted()
	awaitGroupTool(t, job, group, "offset 250, end 250, lag 0")
	drain(t, job, instance)

	job.Produce(200)
	awaitGroupTool(t, job, group, "offset 250, end 300, lag 50")
}

func TestClusterExampleOnNameNode(t *testing.T) {
	t.Parallel()
	job := shared.Job(t, rig.Options{InBucket: inCurrentHour(t, "Asia/Shanghai")})
	job.Produce(1000)
	drain(t, job, startExample(job, "examples/hourly-on-namenode.toml", "output.path="+job.HDFS.URL+job.Dir))
}

func TestClusterShippedConfigShowsFilesWhileItRuns(t *testing.T) {
	t.Parallel()
	job := shared.Job(t, rig.Options{})
	job.Produce(1000)
	instance := startExample(job, "config.toml", "output.path="+job.HDFS.URL+job.Dir)
	job.AwaitCommitted()
	job.AwaitState("the quiet files to be finished", func(state rig.State) bool { return state.Staged() == 0 })
	want := []string{"dt=2024-03-01/hr=09/part-0-0", "dt=2024-03-01/hr=10/part-0-0", "dt=2024-03-01/hr=11/part-0-0"}
	if got := job.NoteFinished(); !slices.Equal(got, want) {
		t.Errorf("finished %q, want %q", got, want)
	}
	drain(t, job, instance)
}

// startExample runs a shipped config on the job's brokers and topic.
func startExample(job *rig.Job, file string, settings ...string) *rig.Instance {
	flags := []string{"-c", "../../" + file}
	for _, setting := range append(settings, "kafka.brokers="+strings.Join(job.Kafka.Brokers, ","), "kafka.topics="+job.Topic) {
		flags = append(flags, "--set", setting)
	}
	return job.Start(flags...)
}

// inCurrentHour accepts the hour in which the test began, and the one in which it is audited.
func inCurrentHour(t *testing.T, zoneName string) func(rig.Event, string) bool {
	t.Helper()
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		t.Fatal(err)
	}
	hour := func() string { return time.Now().In(zone).Format("2006-01-02--15") }
	first := hour()
	return func(_ rig.Event, bucket string) bool { return bucket == first || bucket == hour() }
}

// awaitGroupTool waits until kafka-consumer-groups.sh shows the same for each of the job's partitions.
func awaitGroupTool(t *testing.T, job *rig.Job, group, want string) {
	t.Helper()
	job.Await("Kafka's tool to show "+want, func() error {
		table, err := job.Kafka.Tool("consumer.group.ConsumerGroupCommand", "--describe", "--group", group)
		job.Must(err)
		var got []string
		for line := range strings.Lines(table) {
			if row := strings.Fields(line); len(row) >= 6 && row[1] == job.Topic {
				got = append(got, fmt.Sprintf("offset %s, end %s, lag %s", row[3], row[4], row[5]))
			}
		}
		if !slices.Equal(got, slices.Repeat([]string{want}, int(job.Partitions))) {
			return fmt.Errorf("it shows:\n%s", table)
		}
		return nil
	})
}
