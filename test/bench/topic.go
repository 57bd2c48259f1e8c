package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const hours = 6

// topic holds JSON events of ten fields and about 240 bytes, over six hours, in lz4 batches.
type topic struct{ partitions, records int }

func (t topic) name() string { return fmt.Sprintf("events-%d-in-%d", t.records, t.partitions) }

// timeOf is the event time and the Kafka timestamp of the event with an id.
func (t topic) timeOf(id int) time.Time {
	first := time.Date(2024, 3, 1, 9, 0, 0, 0, time.FixedZone("", 8*3600))
	return first.Add(hours * time.Hour / time.Duration(t.records) * time.Duration(id))
}

func (t topic) fill(broker string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(t.name()), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.Lz4Compression()), kgo.ProducerBatchMaxBytes(128<<10), kgo.ProducerLinger(50*time.Millisecond),
		kgo.MaxBufferedRecords(2500*t.partitions))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx := context.Background()
	if _, err := kadm.NewClient(client).CreateTopic(ctx, int32(t.partitions), 1, nil, t.name()); err != nil {
		return err
	}
	random, sent := rand.New(rand.NewPCG(1, 2)), kgo.AbortingFirstErrPromise(client)
	for id := range t.records {
		at := t.timeOf(id)
		client.Produce(ctx, &kgo.Record{Partition: int32(id % t.partitions), Timestamp: at, Value: event(random, id, at)}, sent.Promise())
	}
	return sent.Err()
}

func event(random *rand.Rand, id int, at time.Time) []byte {
	oneOf := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	return fmt.Appendf(make([]byte, 0, 300),
		`{"id":%d,"user_id":%d,"session":"%016x","event":%q,"url":"https://shop.example/item/%d?ref=%d",`+
			`"city":%q,"event_time":%q,"agent":%q,"price":%.2f,"member":%t}`,
		id, random.IntN(5_000_000), random.Uint64(), oneOf("view", "click", "add_to_cart", "search", "purchase"),
		random.IntN(200_000), random.IntN(50), oneOf("北京", "上海", "深圳", "杭州", "成都", "Singapore", "Frankfurt"),
		at.Format(time.DateTime), oneOf("Android 14; Pixel 8", "iPhone; iOS 17.4", "Windows NT 10.0", "Macintosh; 14_4"),
		random.Float64()*500, random.IntN(4) == 0)
}
