package main

import (
	"os"
	"path/filepath"
	"testing"

	"bucketsink/internal/commit"
	"bucketsink/internal/fault"
)

func (j *testJob) write(name, content string) {
	j.t.Helper()
	file := filepath.Join(j.dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		j.t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		j.t.Fatal(err)
	}
}

func (j *testJob) deleteState() {
	j.t.Helper()
	if err := os.RemoveAll(filepath.Join(j.dir, commit.StateDir)); err != nil {
		j.t.Fatal(err)
	}
}

func TestACutoverGoesOnFromTheGroupAndLeavesTheOldFilesAlone(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, byEventTime)
	j.set("kafka.group=flink-job")
	j.kafka.ProduceValues(partition(0), events(0, 1000, 9)...)
	j.kafka.CommitOffset("flink-job", partition(0), 600, "")
	j.write(hour9+"part-0-7", "old\n")

	j.start("run", "--once").expect(0, `offset=600 from="the offset of group flink-job"`)
	j.wantFiles(hour9+"part-0-7", hour9+"part-0-8")
	j.wantLines([]string{"old"}, events(600, 1000, 9))
	if offset, _ := j.kafka.GroupOffset("flink-job", partition(0)); offset != 1000 {
		t.Errorf("the group is at %d, want 1000", offset)
	}
}

func TestStartLatestCountsOnceAndANewPartitionStartsAtItsBeginning(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, byEventTime)
	j.set("kafka.start=latest")
	j.kafka.ProduceValues(partition(0), event(0, 9))
	j.runOnce()
	j.kafka.AddPartitions("events", 1)
	j.kafka.ProduceValues(partition(0), event(1, 9))
	j.kafka.ProduceValues(partition(1), event(2, 9))
	j.runOnce()
	j.wantLines(events(1, 3, 9))
}

func TestADeletedStateIsRefusedUntilAReset(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, byEventTime)
	j.kafka.ProduceValues(partition(0), events(0, 5, 9)...)
	j.runOnce()
	j.deleteState()
	j.kafka.ProduceValues(partition(0), events(5, 8, 9)...)

	j.start("run").expect(fault.CodeStopped, "is gone", "reset --to group")
	j.start("reset", "--to", "group", "--yes").expect(0)
	j.runOnce()
	j.wantLines(events(0, 8, 9))
}

func TestAGroupOfAnotherJobIsRefused(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, byEventTime)
	j.kafka.ProduceValues(partition(0), event(0, 9))
	j.runOnce("--set", "kafka.group=shared")

	j.set("output.path=file://" + t.TempDir())
	j.start("run", "--set", "kafka.group=shared").expect(fault.CodeConfig, "kafka.group", "another output")
	j.kafka.CreateTopic("others", 1)
	j.start("run", "--set", "kafka.group=shared", "--set", "kafka.topics=others").expect(fault.CodeConfig, "another output")
	j.runOnce("--set", "kafka.group=own")
	j.start("run", "--set", "kafka.group=shared").expect(fault.CodeConfig, "kafka.group", "another output")
}

func TestTheGroupAndTheParallelismMayChangeBetweenRuns(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 4, byEventTime)
	for run, setting := range []string{"parallelism=1", "parallelism=3", "kafka.group=renamed", "parallelism=6", "parallelism=2"} {
		for number := range 4 {
			j.kafka.ProduceValues(partition(number), event(4*run+number, 9))
		}
		j.set(setting)
		j.runOnce()
	}
	j.wantLines(events(0, 20, 9))
}

func TestExpiredOffsetsStopTheJobUnlessSkipped(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, byEventTime)
	j.kafka.ProduceValues(partition(0), events(0, 100, 9)...)
	j.runOnce()
	j.kafka.ProduceValues(partition(0), events(100, 600, 9)...)
	j.kafka.DeleteRecords(partition(0), 500)

	j.start("run", "--once").expect(fault.CodeStopped, "events/0: offsets 100 to 499", "kafka.on_missing_offsets")
	j.start("run", "--once", "--set", "kafka.on_missing_offsets=skip").expect(0, "400 missing offsets skipped")
	j.runOnce()
	j.wantLines(events(0, 100, 9), events(500, 600, 9))
}

func TestRecordsThatANewPartitionHasLostAreMissed(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, "parallelism = 2"+byEventTime)
	j.runOnce()
	j.kafka.AddPartitions("events", 1)
	j.kafka.ProduceValues(partition(1), events(0, 10, 9)...)
	j.kafka.DeleteRecords(partition(1), 4)
	j.start("run", "--once").expect(fault.CodeStopped, "events/1: offsets 0 to 3")
}

func TestARecreatedTopicIsNoticed(t *testing.T) {
	t.Parallel()
	for _, produced := range []int{10, 100, 200} {
		j := newTestJob(t, 1, byEventTime)
		j.kafka.ProduceValues(partition(0), events(0, 100, 9)...)
		j.runOnce()
		j.kafka.DeleteTopic("events")
		j.kafka.CreateTopic("events", 1)
		j.kafka.ProduceValues(partition(0), events(0, produced, 10)...)

		j.start("run", "--once").expect(fault.CodeStopped, "events")
		j.runOnce("--set", "kafka.on_missing_offsets=skip")
		j.wantLines(events(0, 100, 9), events(0, produced, 10))
	}
}

func TestResetShowsWhatItWouldDoUntilToldYes(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 1, byEventTime)
	j.kafka.ProduceValues(partition(0), events(0, 3, 9)...)
	j.runOnce()

	j.start("reset", "--to", "earliest").expect(0, "lands 3 offsets again", "--yes")
	j.runOnce()
	j.wantLines(events(0, 3, 9))

	j.start("reset", "--to", "earliest", "--yes").expect(0)
	j.runOnce()
	j.kafka.ProduceValues(partition(0), events(3, 5, 9)...)
	j.start("reset", "--to", "Latest", "--yes").expect(0, "leaves out 2 offsets")
	j.kafka.ProduceValues(partition(0), event(5, 9))
	j.runOnce()
	j.wantLines(events(0, 3, 9), events(0, 3, 9), events(5, 6, 9))
}
