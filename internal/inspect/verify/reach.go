package verify

import (
	"time"

	"bucketsink/internal/record"
)

// reach learns from a partition's remaining records how far in time the others can have gone.
type reach struct {
	holes       int64 // offsets without a record: compacted away, or a transaction's marker or aborted record
	uncompacted bool  // the topic's config says so, or a record has no key, which a compacted topic would have refused

	afterBlind, afterHoles witness

	latest, disorder int64 // of the Kafka timestamps: the greatest, and the longest step back from it
}

// witness is the first record behind some that cannot be read. It is zero if there is none.
type witness struct {
	offset    int64
	timestamp time.Time // Kafka's
	time      time.Time // that of its bucket
}

// observe takes the records of a range, and returns the index of the one behind its last hole.
// That is len(records) if the range ends in a hole, and -1 if it has none.
func (r *reach) observe(read offsets, records []record.Record, landings int64) (afterHole int) {
	r.holes += (read.size() - int64(len(records))) * landings
	afterHole = -1
	next := read.from
	for i := range records {
		rec := &records[i]
		if rec.Offset != next || i == 0 && r.holes > 0 && r.afterHoles.timestamp.IsZero() {
			afterHole = i
		}
		next, r.uncompacted = rec.Offset+1, r.uncompacted || rec.Key == nil
		r.latest = max(r.latest, rec.Timestamp)
		r.disorder = max(r.disorder, r.latest-rec.Timestamp)
	}
	if next != read.to {
		return len(records)
	}
	return afterHole
}

func (r *reach) compacted() int64 {
	if r.uncompacted {
		return 0
	}
	return r.holes
}

// shadow says where the rows of the records that cannot be read again may be.
type shadow struct {
	rows      int64 // at most, unless uncounted
	uncounted bool

	// No such record is later than horizon, unless endless. If they came in order, none is later than likely.
	horizon, likely time.Time
	endless         bool
}

// cast adds a partition's records. A good record is at most maxFuture ahead of the clock, for which
// the timestamp of a record that followed it stands in.
func (s *shadow) cast(h *history, maxFuture time.Duration) {
	var witnesses []witness
	if len(h.blind) > 0 || h.forgotten {
		witnesses = append(witnesses, h.afterBlind)
	}
	if h.compacted() > 0 {
		witnesses = append(witnesses, h.afterHoles)
	}
	for _, w := range witnesses {
		s.endless = s.endless || w.timestamp.IsZero() || maxFuture == 0
		s.likely = later(s.likely, w.time)
		s.horizon = later(s.horizon, time.UnixMilli(later(w.timestamp, w.time).UnixMilli()+h.disorder).Add(maxFuture))
	}
	s.rows, s.uncounted = s.rows+h.compacted(), s.uncounted || h.forgotten
	for _, blind := range h.blind {
		s.rows += blind.size()
	}
}

func (s *shadow) exists() bool { return s.rows > 0 || s.uncounted }

func later(x, y time.Time) time.Time {
	if y.After(x) {
		return y
	}
	return x
}
