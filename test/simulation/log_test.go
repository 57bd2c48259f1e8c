package simulation

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"bucketsink/internal/record"
)

const (
	partitionCount = 3
	logLength      = 12
	doneDelay      = 10 * time.Minute
)

var (
	dayStart = time.Date(2024, 3, 1, 0, 0, 0, 0, time.UTC)
	now      = dayStart.Add(24 * time.Hour)
)

// event is one record of the simulated topic.
type event struct {
	id     string
	time   time.Time
	bucket record.Bucket
	onTime bool // it is no more than doneDelay behind any earlier record of its partition
}

// topicLog holds the events of each partition.
type topicLog [partitionCount][logLength]event

func partitionAt(number int) record.Partition {
	return record.Partition{Topic: "events", Number: int32(number)}
}

// newLog makes partitions that move through a few hours at different speeds, with some records far out of order.
func newLog(random *rand.Rand) *topicLog {
	var log topicLog
	for number := range log {
		latest, pace := dayStart.Add(time.Hour), 5+random.IntN(30)
		for offset := range log[number] {
			at := latest.Add(time.Duration(random.IntN(pace)-5) * time.Minute)
			if random.IntN(8) == 0 {
				at = latest.Add(-50 * time.Minute)
			}
			hour := at.Truncate(time.Hour)
			log[number][offset] = event{
				id: fmt.Sprintf("%d:%d", number, offset), time: at, onTime: latest.Sub(at) <= doneDelay,
				bucket: record.Bucket{Dir: fmt.Sprintf("hr=%02d", hour.Hour()), End: hour.Add(time.Hour), Table: "events"},
			}
			if at.After(latest) {
				latest = at
			}
		}
	}
	return &log
}

func allPartitions(context.Context) (map[record.Partition]string, error) {
	topicIDs := map[record.Partition]string{}
	for number := range partitionCount {
		topicIDs[partitionAt(number)] = ""
	}
	return topicIDs, nil
}

func everyPartitionAt(offset func() int64) map[record.Partition]record.Position {
	positions := map[record.Partition]record.Position{}
	for number := range partitionCount {
		positions[partitionAt(number)] = record.Position{Next: offset()}
	}
	return positions
}
