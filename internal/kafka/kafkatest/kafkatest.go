// Package kafkatest gives a test a Kafka cluster of its own, in the same process.
package kafkatest

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"bucketsink/internal/record"
)

// Cluster is a fake cluster on loopback. Its methods fail the test on any error.
type Cluster struct {
	Fake *kfake.Cluster // for scripted replies and leader moves

	t        testing.TB
	producer *kgo.Client
}

// Record is a record to produce. A zero Time means now, and a nil Value is a tombstone.
type Record struct {
	Key, Value []byte
	Time       time.Time
	Headers    record.Headers
}

// Start starts a cluster, of one broker unless the options say otherwise, until the test ends.
func Start(t testing.TB, options ...kfake.Opt) *Cluster {
	t.Helper()
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1)}, options...)...)
	if err != nil {
		t.Fatalf("start the fake cluster: %v", err)
	}
	t.Cleanup(fake.Close)
	c := &Cluster{Fake: fake, t: t}
	c.producer = c.Client(kgo.DisableIdempotentWrite())
	return c
}

// Brokers lists the addresses of the brokers.
func (c *Cluster) Brokers() []string { return c.Fake.ListenAddrs() }

// Client returns a new client that sends each record to the partition that the record names.
func (c *Cluster) Client(options ...kgo.Opt) *kgo.Client {
	c.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(c.Brokers()...),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchMaxBytes(80 << 20),
		kgo.MetadataMinAge(10 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
		kgo.DisableClientMetrics(),
	}, options...)...)
	c.must("make a client", err)
	c.t.Cleanup(client.Close)
	return client
}

// CreateTopic makes a topic.
func (c *Cluster) CreateTopic(topic string, partitions int) {
	c.t.Helper()
	c.must("create "+topic, c.Fake.CreateTopic(topic, int32(partitions), map[string]string{"max.message.bytes": "100000000"}))
}

// DeleteTopic deletes a topic. Creating it again gives it a new ID.
func (c *Cluster) DeleteTopic(topic string) {
	c.t.Helper()
	c.must("delete "+topic, c.Fake.DeleteTopic(topic))
	c.producer.PurgeTopicsFromClient(topic)
}

// AddPartitions gives a topic that many more partitions.
func (c *Cluster) AddPartitions(topic string, more int) {
	c.t.Helper()
	replies, err := kadm.NewClient(c.producer).CreatePartitions(c.t.Context(), more, topic)
	c.must("grow "+topic, err)
	c.must("grow "+topic, replies.Error())
	c.producer.PurgeTopicsFromClient(topic)
}

// Produce appends records to a partition.
func (c *Cluster) Produce(p record.Partition, records ...Record) {
	c.t.Helper()
	sent := make([]*kgo.Record, len(records))
	for i, r := range records {
		sent[i] = &kgo.Record{Topic: p.Topic, Partition: p.Number, Key: r.Key, Value: r.Value, Timestamp: r.Time}
		for name, value := range r.Headers.All() {
			sent[i].Headers = append(sent[i].Headers, kgo.RecordHeader{Key: string(name), Value: value})
		}
	}
	c.must(fmt.Sprint("produce to ", p), c.producer.ProduceSync(c.t.Context(), sent...).FirstErr())
}

// ProduceValues appends one record for each value.
func (c *Cluster) ProduceValues(p record.Partition, values ...string) {
	c.t.Helper()
	records := make([]Record, len(values))
	for i, value := range values {
		records[i].Value = []byte(value)
	}
	c.Produce(p, records...)
}

// DeleteRecords drops the records below an offset, as retention does.
func (c *Cluster) DeleteRecords(p record.Partition, below int64) {
	c.t.Helper()
	c.must(fmt.Sprint("delete records of ", p), c.Fake.DeleteRecords(p.Topic, p.Number, below))
}

// CommitOffset sets an offset of a group that has no members, as another tool would have.
func (c *Cluster) CommitOffset(group string, p record.Partition, offset int64, metadata string) {
	c.t.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: p.Topic, Partition: p.Number, At: offset, LeaderEpoch: -1, Metadata: metadata})
	c.must("commit for "+group, kadm.NewClient(c.producer).CommitAllOffsets(c.t.Context(), group, offsets))
}

// GroupOffset reads an offset of a group. It is -1 if there is none.
func (c *Cluster) GroupOffset(group string, p record.Partition) (offset int64, metadata string) {
	c.t.Helper()
	if c.Fake.GroupInfo(group) == nil {
		return -1, ""
	}
	offsets, err := kadm.NewClient(c.producer).FetchOffsets(c.t.Context(), group)
	c.must("read the offsets of "+group, err)
	if found, ok := offsets.Lookup(p.Topic, p.Number); ok {
		return found.At, found.Metadata
	}
	return -1, ""
}

func (c *Cluster) must(action string, err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%s: %v", action, err)
	}
}
