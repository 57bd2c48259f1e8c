package main

import (
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"bucketsink/internal/kafka/kafkatest"
)

// testdata/state-v1 is the output of storedJob as a kill left it, in state format 1. It has a
// retired and a live layout, finished files, buckets that wait for their marker, parts in progress
// with bytes past their committed length, and a part that no checkpoint lists.
// Every later release must resume from it, so it never changes.
const storedJob = byEventTime + `
[kafka]
group = "stored"
[done]
marker = "_SUCCESS"
`

var storedRecords = [2][]string{
	{event(0, 9), event(1, 10), event(2, 10), `{"ts":`, event(3, 10), event(4, 10), event(5, 12)},
	{event(6, 9), event(7, 9), event(8, 11), event(9, 11), event(10, 11), event(11, 12)},
}

func TestAJobResumesFromStateFormat1(t *testing.T) {
	t.Parallel()
	j := newTestJob(t, 2, storedJob)
	// A broker from before topic IDs, because no new topic can have the ID that the state names.
	j.kafka = kafkatest.Start(t, kfake.MaxVersions(kversion.V2_7_0()))
	j.kafka.CreateTopic("events", 2)
	j.set("kafka.brokers="+j.kafka.Brokers()[0], "parallelism=2")
	for number, values := range storedRecords {
		j.kafka.ProduceValues(partition(number), values...)
	}
	if err := os.CopyFS(j.dir, os.DirFS("testdata/state-v1")); err != nil {
		t.Fatal(err)
	}

	j.start("run", "--once").expect(0, "landed 6 records")
	j.wantLines(slices.Delete(slices.Concat(storedRecords[0], storedRecords[1]), 3, 4))
	for _, name := range []string{".bad/part-0-0.json", hour9 + "_SUCCESS", hour10 + "_SUCCESS"} {
		if _, found := j.files()[name]; !found {
			t.Errorf("%s is missing", name)
		}
	}
}
