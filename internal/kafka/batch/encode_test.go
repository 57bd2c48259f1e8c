package batch

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kmsg"

	"bucketsink/internal/record"
)

// packer is one way in which producers compress.
type packer struct {
	name  string
	codec byte
	pack  func([]byte) []byte
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func through(open func(io.Writer) io.WriteCloser) func([]byte) []byte {
	return func(plain []byte) []byte {
		var packed bytes.Buffer
		w := open(&packed)
		must(w.Write(plain))
		must(0, w.Close())
		return packed.Bytes()
	}
}

func packLZ4(options ...lz4.Option) func([]byte) []byte {
	return through(func(to io.Writer) io.WriteCloser {
		w := lz4.NewWriter(to)
		return must(w, w.Apply(options...))
	})
}

func uncompressed() packer {
	return packer{"none", codecNone, func(plain []byte) []byte { return plain }}
}

func packers() []packer {
	small := lz4.BlockSizeOption(lz4.Block64Kb)
	whole := must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1)))
	return []packer{
		uncompressed(),
		{"gzip", codecGzip, through(func(to io.Writer) io.WriteCloser { return must(gzip.NewWriterLevel(to, gzip.BestSpeed)) })},
		{"snappy", codecSnappy, func(plain []byte) []byte { return snappy.Encode(nil, plain) }},
		{"xerial", codecSnappy, func(plain []byte) []byte { return xerial.Encode(nil, plain) }},
		{"lz4", codecLZ4, packLZ4(small, lz4.ChecksumOption(false))},
		{"lz4 with all flags", codecLZ4, func(plain []byte) []byte {
			return packLZ4(small, lz4.BlockChecksumOption(true), lz4.ChecksumOption(true), lz4.SizeOption(uint64(len(plain))))(plain)
		}},
		{"zstd", codecZstd, func(plain []byte) []byte { return whole.EncodeAll(plain, nil) }},
		{"zstd with no size", codecZstd, through(func(to io.Writer) io.WriteCloser { whole.Reset(to); return flushing{whole} })},
	}
}

// flushing keeps an encoder from learning the size before it writes the header.
type flushing struct{ *zstd.Encoder }

func (f flushing) Close() error { return must(f.Encoder, f.Flush()).Close() }

// encodeBatch completes a header that has at least its offsets, and adds the records.
func encodeBatch(h kmsg.RecordBatch, p packer, records ...record.Record) []byte {
	var plain []byte
	for _, r := range records {
		encoded := kmsg.Record{
			OffsetDelta: int32(r.Offset - h.FirstOffset), TimestampDelta64: r.Timestamp - h.FirstTimestamp, Key: r.Key, Value: r.Value,
		}
		for name, value := range r.Headers.All() {
			encoded.Headers = append(encoded.Headers, kmsg.Header{Key: string(name), Value: value})
		}
		body := encoded.AppendTo(nil)[1:]
		plain = append(binary.AppendVarint(plain, int64(len(body))), body...)
	}
	h.Magic, h.NumRecords, h.Records = 2, int32(len(records)), p.pack(plain)
	h.Attributes |= int16(p.codec)
	return seal(h.AppendTo(nil))
}

// seal sets the length and the checksum of a batch or a message.
func seal(entry []byte) []byte {
	binary.BigEndian.PutUint32(entry[8:], uint32(len(entry)-prefixSize))
	if entry[magicAt] == 2 {
		binary.BigEndian.PutUint32(entry[checksumAt:], crc32.Checksum(entry[attributesAt:], crc32.MakeTable(crc32.Castagnoli)))
	} else {
		binary.BigEndian.PutUint32(entry[prefixSize:], crc32.ChecksumIEEE(entry[magicAt:]))
	}
	return entry
}

func encodeMessage(magic, flags byte, r record.Record) []byte {
	if magic == 0 {
		return seal((&kmsg.MessageV0{Offset: r.Offset, Attributes: int8(flags), Key: r.Key, Value: r.Value}).AppendTo(nil))
	}
	return seal((&kmsg.MessageV1{Offset: r.Offset, Magic: 1, Attributes: int8(flags), Timestamp: r.Timestamp, Key: r.Key, Value: r.Value}).AppendTo(nil))
}

const wrapperTime = 777

func encodeMessages(magic, flags byte, p packer, records ...record.Record) []byte {
	var set []byte
	for _, r := range records {
		if magic == 1 && p.codec != codecNone {
			r.Offset -= records[0].Offset
		}
		set = append(set, encodeMessage(magic, 0, r)...)
	}
	if p.codec == codecNone {
		return set
	}
	return encodeMessage(magic, flags|p.codec, record.Record{Offset: records[len(records)-1].Offset, Timestamp: wrapperTime, Value: p.pack(set)})
}

func spanning(records []record.Record) kmsg.RecordBatch {
	first, last := records[0], records[len(records)-1]
	return kmsg.RecordBatch{FirstOffset: first.Offset, LastOffsetDelta: int32(last.Offset - first.Offset), FirstTimestamp: first.Timestamp}
}

// decodeAll walks a whole set.
func decodeAll(codecs *Codecs, walk Walk) (records []record.Record, next int64, err error) {
	var buffer Buffer
	for {
		span, err := walk.Next(codecs, &buffer)
		if err != nil {
			return buffer.Records, next, err
		}
		next = span.Next
	}
}

// same tells null from empty.
func same(a, b []record.Record) bool {
	equal := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	return slices.EqualFunc(a, b, func(a, b record.Record) bool {
		return a.Offset == b.Offset && a.Timestamp == b.Timestamp && equal(a.Key, b.Key) && equal(a.Value, b.Value) &&
			bytes.Equal(a.Headers, b.Headers)
	})
}
