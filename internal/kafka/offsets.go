package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bucketsink/internal/record"
)

// Point is a place in every partition's log.
type Point struct {
	timestamp int64 // Unix milliseconds, or one of Kafka's two negative codes
}

// Earliest is the first record that is still there.
func Earliest() Point { return Point{sarama.OffsetOldest} }

// Latest is the last stable offset: the end of the log, or the start of its oldest open transaction.
func Latest() Point { return Point{sarama.OffsetNewest} }

// At is the first record whose Kafka timestamp is t or later. It is never beyond Latest.
func At(t time.Time) Point { return Point{max(t.UnixMilli(), 0)} }

func (p Point) String() string {
	switch p {
	case Earliest():
		return "earliest"
	case Latest():
		return "latest"
	default:
		return time.UnixMilli(p.timestamp).UTC().Format(time.RFC3339Nano)
	}
}

// Offsets finds a point in each of some partitions.
func (c *Client) Offsets(ctx context.Context, partitions []record.Partition, at Point) (record.Offsets, error) {
	found := record.Offsets{}
	if len(partitions) == 0 {
		return found, nil
	}
	err := c.persist(ctx, func(ctx context.Context) error {
		shares, err := c.byLeader(ctx, partitions)
		if err != nil {
			return err
		}
		for addr, share := range shares {
			if err := c.call(ctx, addr, func(cn *conn) error { return cn.findPoint(share, at, found) }); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("find Kafka's offsets at %s: %w", at, err)
	}
	return found, nil
}

func (c *Client) byLeader(ctx context.Context, partitions []record.Partition) (map[string][]record.Partition, error) {
	got, err := c.describe(ctx, slices.Collect(maps.Keys(byTopic(partitions))))
	if err != nil {
		return nil, err
	}
	shares := map[string][]record.Partition{}
	for _, p := range partitions {
		addr, err := got.value.leaderOf(p)
		if err != nil {
			return nil, atBroker(got.addr, err)
		}
		shares[addr] = append(shares[addr], p)
	}
	return shares, nil
}

// findPoint asks for the end before it asks for a time. The other way round, a record that
// arrived in between would be passed over.
func (cn *conn) findPoint(partitions []record.Partition, at Point, found record.Offsets) error {
	points := []Point{at}
	if at.timestamp >= 0 {
		points = []Point{Latest(), at}
	}
	for i, point := range points {
		listed, err := cn.listOffsets(partitions, point, sarama.ReadCommitted)
		if err != nil {
			return err
		}
		for _, p := range partitions {
			offset, err := listed.of(p)
			if err != nil {
				return err
			}
			if i == 0 || offset >= 0 && offset < found[p] {
				found[p] = offset
			}
		}
	}
	return nil
}

// listing is a broker's answer to listOffsets.
type listing struct {
	reply *sarama.OffsetResponse
	at    Point
}

func (cn *conn) listOffsets(partitions []record.Partition, at Point, isolation sarama.IsolationLevel) (listing, error) {
	request := &sarama.OffsetRequest{Version: cn.version(kmsg.ListOffsets, 5), IsolationLevel: isolation}
	for _, p := range partitions {
		request.AddBlock(p.Topic, p.Number, at.timestamp, 1)
	}
	reply, err := cn.broker.GetAvailableOffsets(request)
	return listing{reply: reply, at: at}, err
}

// of gives -1 where no record is as late as the time that was asked for.
func (l listing) of(p record.Partition) (int64, error) {
	block := l.reply.GetBlock(p.Topic, p.Number)
	switch {
	case block != nil && block.Err != sarama.ErrNoError:
		return 0, explainTopic(p.Topic, block.Err)
	case block == nil || block.Offset < 0 && l.at.timestamp < 0:
		return 0, reword(sarama.ErrOffsetNotAvailable, "it gave no offset for %s", p)
	}
	return block.Offset, nil
}

func (cn *conn) listOffset(p record.Partition, at Point, isolation sarama.IsolationLevel) (int64, error) {
	listed, err := cn.listOffsets([]record.Partition{p}, at, isolation)
	if err != nil {
		return 0, err
	}
	return listed.of(p)
}
