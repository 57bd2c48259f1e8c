//go:build cluster

package cluster

import (
	"testing"
	"time"

	"bucketsink/test/rig"
)

func TestClusterExactlyOnceAcrossKills(t *testing.T) {
	t.Parallel()
	const records, kills = 1_000_000, 6
	job := shared.Job(t, rig.Options{Partitions: 4, Config: rig.Config{"checkpoint.interval": "20ms", "roll.size": "2MiB"}})
	job.Produce(records)
	ends := job.Ends()

	left, killsWithParts := int64(records), 0
	for kill := 1; kill <= kills; kill++ {
		instance := job.Start()
		inchUntil(t, job, instance, func(state rig.State) bool { return state.Lag(ends) < left-records/50 })
		instance.Kill()

		state := job.AwaitState("what the kill left", func(rig.State) bool { return true })
		before := left
		left = state.Lag(ends)
		t.Logf("kill %d: %d records left, %d parts staged, %d files finished", kill, left, state.Staged(), len(job.NoteFinished()))
		if left == before || left == 0 {
			t.Fatalf("kill %d did not come in the middle of the work: %d records were left before, and %d after", kill, before, left)
		}
		if state.Staged() > 0 {
			killsWithParts++
		}
	}
	if killsWithParts < kills/2 {
		t.Errorf("only %d of %d kills left staged parts", killsWithParts, kills)
	}

	landed := drain(t, job, job.Start())
	t.Logf("Hadoop %s: %d records in %d files", job.HDFS.Version, landed.Records, len(landed.Files))
	if landed.Records != records || len(landed.Buckets) != 3 {
		t.Errorf("landed %d records in %v, want %d in three buckets", landed.Records, landed.Buckets, records)
	}
}

// inchUntil lets an instance run for moments at a time, and leaves it frozen wherever it is once the
// state passes test. Left to run, it could land the whole topic between two looks at its checkpoint.
func inchUntil(t *testing.T, job *rig.Job, instance *rig.Instance, test func(rig.State) bool) {
	t.Helper()
	const shortest, longest, limit = 5 * time.Millisecond, 25 * time.Millisecond, 5 * time.Minute
	moment := shortest
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		time.Sleep(moment)
		job.CheckRunning()
		if len(instance.Lines("took over")) == 0 {
			continue
		}
		instance.Freeze()
		frozen := time.Now()
		if state, err := job.State(); err == nil && test(state) {
			return
		}
		moment = min(max(time.Since(frozen)/3, shortest), longest) // a slow look means a busy machine
		instance.Thaw()
	}
	t.Fatalf("%s made too little progress in %s", instance.Name, limit)
}
