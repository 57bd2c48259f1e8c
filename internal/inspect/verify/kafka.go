package verify

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"bucketsink/internal/inspect"
	"bucketsink/internal/record"
)

// tallyKafka routes again all that was landed and can still be read.
func (a *audit) tallyKafka(ctx context.Context, taken *cut) error {
	logs, err := inspect.Logs(ctx, a.Kafka)
	if err != nil {
		return err
	}
	wanted := map[record.Partition]inspect.Log{}
	for partition, progress := range taken.Progress() {
		var log *inspect.Log
		if found, exists := logs[partition]; exists {
			log = &found
		}
		h := newHistory(progress, log, a.Routing.Fingerprint())
		if a.histories[partition] = h; len(h.spans) > 0 {
			log.Earliest, log.End = h.spans[0].from, h.spans[len(h.spans)-1].to
			wanted[partition] = *log
			a.Progress.AllOffsets.Add(log.End - log.Earliest)
		}
	}
	if err := inspect.Read(ctx, a.Kafka, wanted, func(batch *record.Batch) error { return a.tallyBatch(ctx, batch) }); err != nil {
		return err
	}
	a.explainHoles(ctx)
	return nil
}

// explainHoles tells the holes that transactions leave from those of compaction, where the broker lets us ask.
func (a *audit) explainHoles(ctx context.Context) {
	for partition, h := range a.histories {
		if h.compacted() > 0 {
			compacted, err := a.Kafka.IsCompacted(ctx, partition)
			h.uncompacted = err == nil && !compacted
		}
	}
}

func (a *audit) tallyBatch(ctx context.Context, batch *record.Batch) error {
	h := a.histories[batch.Partition]
	if gap := batch.Gap; gap != nil && gap.Missing == 0 {
		return fmt.Errorf("%s changed while it was being read, so verify again: %s", batch.Partition, gap.Cause)
	} else if gap != nil {
		h.expire(offsets{batch.From - gap.Missing, batch.From})
		a.Progress.Offsets.Add(gap.Missing)
	}
	read := offsets{batch.From, batch.Position.Next}
	a.Progress.Offsets.Add(read.size())
	for _, s := range h.spans {
		if s.offsets = s.within(read); s.size() == 0 {
			continue
		}
		share := &record.Batch{Partition: batch.Partition, Records: startingAt(batch.Records, s.from)}
		share.Records = share.Records[:len(share.Records)-len(startingAt(share.Records, s.to))]
		if err := a.findWitnesses(ctx, h, share, s); err != nil {
			return err
		}
		if err := a.tallyShare(ctx, share, s); err != nil {
			return err
		}
	}
	return nil
}

func startingAt(records []record.Record, offset int64) []record.Record {
	return records[sort.Search(len(records), func(i int) bool { return records[i].Offset >= offset }):]
}

func (a *audit) findWitnesses(ctx context.Context, h *history, share *record.Batch, s span) (err error) {
	if i := h.observe(s.offsets, share.Records, s.due+s.optional); i >= 0 {
		if h.afterHoles, err = a.witness(ctx, share.Partition, share.Records[i:]); err != nil {
			return err
		}
	}
	if end := h.blindEnd(); h.afterBlind.timestamp.IsZero() || h.afterBlind.offset < end {
		h.afterBlind, err = a.witness(ctx, share.Partition, startingAt(share.Records, end))
	}
	return err
}

// witness describes the first of some records.
func (a *audit) witness(ctx context.Context, partition record.Partition, records []record.Record) (witness, error) {
	if len(records) == 0 || records[0].Timestamp == record.NoTimestamp {
		return witness{}, nil
	}
	fate, err := a.router.Explain(ctx, partition, records[0], a.now)
	return witness{offset: records[0].Offset, timestamp: time.UnixMilli(records[0].Timestamp), time: fate.Time}, err
}

func (a *audit) tallyShare(ctx context.Context, share *record.Batch, s span) error {
	routed, err := a.router.Route(ctx, share, a.now)
	if err != nil {
		return err
	}
	var ends []time.Time
	for _, chunk := range routed.Chunks {
		b := a.bucket(chunk.Bucket.Dir, chunk.Bucket.End)
		rows, err := a.tallyChunk(chunk)
		if err != nil {
			return err
		}
		b.due.add(rows, s.due)
		b.optional.add(rows, s.optional)
		b.columns, ends = columnsOf(chunk.Rows), append(ends, chunk.Bucket.End)
		chunk.Release()
	}
	if a.Route.BadRecords == "skip" && a.Route.Time.MaxFuture > 0 && s.due > 0 {
		return a.excuseSkipped(ctx, share, ends)
	}
	return nil
}

func (a *audit) tallyChunk(chunk *record.Chunk) (t tally, err error) {
	if chunk.Bucket.Dir != record.BadDir {
		return a.hasher.all(chunk.Rows), nil
	}
	for line := range bytes.Lines(chunk.Rows.(*record.Lines).Text) {
		kept, err := parseKept(line)
		if err != nil {
			return t, err
		}
		t.add(a.hasher.one(kept.identity()), 1)
	}
	return t, nil
}

// excuseSkipped makes optional each row that may have been too far ahead of the clock when it was
// routed. That was after the job began, and after the record and those behind it were made.
func (a *audit) excuseSkipped(ctx context.Context, share *record.Batch, bucketEnds []time.Time) error {
	least := int64(math.MaxInt64)
	for _, rec := range slices.Backward(share.Records) {
		least = min(least, rec.Timestamp)
		soonest := later(a.began, time.UnixMilli(least))
		limit := soonest.Add(a.Route.Time.MaxFuture)
		if !slices.ContainsFunc(bucketEnds, func(end time.Time) bool { return end.IsZero() || end.After(limit) }) {
			continue
		}
		fate, err := a.router.Explain(ctx, share.Partition, rec, a.now)
		if err != nil {
			return err
		}
		if fate.Time.After(limit) && !a.Routing.FollowsClock() {
			b, row := a.bucket(fate.Bucket.Dir, fate.Bucket.End), a.hasher.all(fate.Rows)
			b.due.add(row, -1)
			b.optional.add(row, 1)
		}
	}
	return nil
}
