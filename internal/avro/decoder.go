package avro

import (
	"context"
	"encoding/binary"
)

// headerSize covers Confluent's frame: a zero byte and the schema's id, big-endian. Ids are Java
// ints from 0 up; asked for a larger one, a registry gives a bare 404, which would pass for an outage.
const headerSize = 5

// BadRecord is the error for a record that no retry can decode.
type BadRecord struct {
	Reason string // one of a few fixed texts, with nothing of the record in it
}

func (b *BadRecord) Error() string { return b.Reason }

// Decoder decodes the records of one subtask. It is not safe for concurrent use.
type Decoder struct {
	registry *Registry
	lastID   uint32
	last     *node // most records have the schema of the one before, and so need no lock
}

// NewDecoder makes a decoder that shares the registry's cache.
func (r *Registry) NewDecoder() *Decoder { return &Decoder{registry: r} }

// AppendJSON appends a record as one line of plain JSON, without a line end. After an error dst
// comes back as it was. The error is a *BadRecord, or else an outage of the registry to wait out.
func (d *Decoder) AppendJSON(ctx context.Context, dst, value []byte) ([]byte, error) {
	if len(value) < headerSize || value[0] != 0 || value[1] >= 0x80 {
		return dst, &BadRecord{Reason: "not in Confluent's wire format, which starts with a zero byte and a schema id"}
	}
	if id := binary.BigEndian.Uint32(value[1:]); d.last == nil || id != d.lastID {
		root, err := d.registry.schemaByID(ctx, id)
		if err != nil {
			return dst, err
		}
		d.lastID, d.last = id, root
	}
	return transcode(dst, d.last, value[headerSize:])
}
