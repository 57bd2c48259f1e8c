package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"bucketsink/internal/record"
)

// kept is a line under record.BadDir.
type kept struct {
	Topic     string
	Partition int32
	Offset    int64
	Timestamp *int64
	Headers   []pair
	pair
}

type pair struct {
	Key, Value  *string
	KeyBase64   []byte `json:"key_base64"`
	ValueBase64 []byte `json:"value_base64"`
}

func (p pair) key() []byte   { return either(p.Key, p.KeyBase64) }
func (p pair) value() []byte { return either(p.Value, p.ValueBase64) }

func either(text *string, binary []byte) []byte {
	if text == nil {
		return binary
	}
	return append([]byte{}, *text...)
}

func parseKept(line []byte) (k kept, err error) {
	if json.Unmarshal(line, &k) != nil || k.Topic == "" {
		return k, errors.New("a line is not a kept bad record") // the parser's words would quote it
	}
	return k, nil
}

// identity leaves out the reason, which a later release may word otherwise.
func (k kept) identity() []byte {
	return fmt.Appendf(nil, "%s/%d@%d:%s", k.Topic, k.Partition, k.Offset, k.value())
}

func (k kept) record() record.Record {
	rec := record.Record{Offset: k.Offset, Timestamp: record.NoTimestamp, Key: k.key(), Value: k.value()}
	if k.Timestamp != nil {
		rec.Timestamp = *k.Timestamp
	}
	for _, header := range k.Headers {
		rec.Headers = rec.Headers.With(string(header.key()), header.value())
	}
	return rec
}

// routingError is the failure of a registry or metastore, and says nothing about a file.
type routingError struct{ error }

// tallyKept counts kept bad records. One that was only too far ahead of the clock may be good by now,
// and Kafka's side has then counted it in a bucket. So each is routed again, and counts where it goes.
func (a *audit) tallyKept(ctx context.Context, rows record.Rows, into findings) error {
	lines, isText := rows.(*record.Lines)
	if !isText {
		return errors.New("it is not text")
	}
	for line := range bytes.Lines(lines.Text) {
		k, err := parseKept(line)
		if err != nil {
			return err
		}
		partition := record.Partition{Topic: k.Topic, Number: k.Partition}
		h := a.histories[partition]
		if h != nil && !h.wasRead(k.Offset) && (h.forgotten || h.isBlind(k.Offset)) {
			into.add(&a.unjudgedKept, tally{rows: 1})
			continue
		}
		fate, err := a.router.Explain(ctx, partition, k.record(), a.now)
		if err != nil {
			return routingError{err}
		}
		if fate.Rows != nil {
			into.add(a.bucket(fate.Bucket.Dir, fate.Bucket.End), a.hasher.all(fate.Rows))
			continue
		}
		b := a.bucket(record.BadDir, time.Time{})
		into.add(b, a.hasher.one(k.identity()))
		b.blindLines = b.blindLines || h != nil && (h.isBlind(k.Offset) || h.compacted() > 0)
	}
	return nil
}
