package verify

import (
	"bytes"
	"hash/maphash"
	"strings"
	"time"

	"bucketsink/internal/record"
	"bucketsink/internal/schema"
)

// tally stands for some rows in any order. It sums their hashes, so that a doubled row does not cancel out.
type tally struct {
	rows int64
	sum  [2]uint64
}

func (t *tally) add(more tally, times int64) {
	t.rows += more.rows * times
	t.sum[0] += more.sum[0] * uint64(times)
	t.sum[1] += more.sum[1] * uint64(times)
}

// bucket is all that is remembered of one directory.
type bucket struct {
	end     time.Time
	columns string // of the rows that the job would write now

	due      tally // what the files must hold
	optional tally // what they may hold as well: rows that were landed before a reset, or perhaps skipped
	found    tally

	unreadable   []error
	unsettled    bool  // files were published while it was being listed
	rewritten    int64 // bytes in later files of another tool, which may have merged the job's
	otherColumns bool  // some files have other columns than the job would write now
	blindLines   bool  // some kept bad records are of offsets that cannot be read again
}

// hasher makes tallies. Its seeds are drawn for each run, so no content collides twice.
type hasher struct {
	seeds [2]maphash.Seed
	row   []byte
}

func newHasher() hasher {
	return hasher{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}}
}

func (h *hasher) one(row []byte) tally {
	return tally{rows: 1, sum: [2]uint64{maphash.Bytes(h.seeds[0], row), maphash.Bytes(h.seeds[1], row)}}
}

// all takes text line by line, since a file does not show which line breaks were inside a record.
func (h *hasher) all(rows record.Rows) (t tally) {
	switch rows := rows.(type) {
	case *record.Lines:
		for line := range bytes.Lines(rows.Text) {
			t.add(h.one(line), 1)
		}
	case *schema.Columns:
		for i := range rows.Len() {
			h.row = rows.AppendJSON(h.row[:0], i)
			t.add(h.one(h.row), 1)
		}
	}
	return t
}

// columnsOf is empty for text.
func columnsOf(rows record.Rows) string {
	var names []string
	if columns, ok := rows.(*schema.Columns); ok {
		for _, column := range columns.Schema().Columns {
			names = append(names, column.Name)
		}
	}
	return strings.Join(names, "\x00")
}
