package route

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"bucketsink/internal/record"
)

// badRecord is a line under record.BadDir: all that it takes to produce the record again.
type badRecord struct {
	Topic     string      `json:"topic"`
	Partition int32       `json:"partition"`
	Offset    int64       `json:"offset"`
	Timestamp *int64      `json:"timestamp"`
	Reason    string      `json:"reason"`
	Headers   []badHeader `json:"headers"`
	keyBytes
	valueBytes
}

type badHeader struct {
	keyBytes
	valueBytes
}

type keyBytes struct {
	Text   any    `json:"key,omitzero"`
	Base64 []byte `json:"key_base64,omitzero"`
}

type valueBytes struct {
	Text   any    `json:"value,omitzero"`
	Base64 []byte `json:"value_base64,omitzero"`
}

func keyOf(content []byte) keyBytes {
	switch {
	case content == nil:
		return keyBytes{Text: json.RawMessage("null")}
	case utf8.Valid(content):
		return keyBytes{Text: string(content)}
	}
	return keyBytes{Base64: content}
}

func valueOf(content []byte) valueBytes { return valueBytes(keyOf(content)) }

func appendBadRecord(lines *record.Lines, partition record.Partition, rec *record.Record, reason string) error {
	bad := badRecord{
		Topic: partition.Topic, Partition: partition.Number, Offset: rec.Offset, Reason: reason,
		Headers: []badHeader{}, keyBytes: keyOf(rec.Key), valueBytes: valueOf(rec.Value),
	}
	if rec.Timestamp != record.NoTimestamp {
		bad.Timestamp = &rec.Timestamp
	}
	for name, value := range rec.Headers.All() {
		bad.Headers = append(bad.Headers, badHeader{keyOf(name), valueOf(value)})
	}
	text := bytes.NewBuffer(lines.Text)
	encoder := json.NewEncoder(text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(bad); err != nil {
		return fmt.Errorf("keep the bad record of %s at offset %d: %w", partition, rec.Offset, err)
	}
	lines.Text = bytes.TrimSuffix(text.Bytes(), []byte("\n"))
	lines.EndLine()
	return nil
}
