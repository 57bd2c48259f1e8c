package route

import (
	"fmt"
	"math"
	"time"

	"bucketsink/internal/decode"
	"bucketsink/internal/record"
)

// timeSource is where a record's time comes from. Its numbers are part of the fingerprint.
type timeSource uint8

const (
	noTime timeSource = iota
	fromKafka
	fromClock
	fromField
)

// timeOf returns the time of the current record, or zero if no time is used.
func (r *Router) timeOf(rec *record.Record) (time.Time, error) {
	switch r.plan.source {
	case fromKafka:
		if !r.timestampsFit {
			if err := r.checkTimestamp(rec.Timestamp); err != nil {
				return time.Time{}, err
			}
		}
		return time.UnixMilli(rec.Timestamp), nil
	case fromField:
		return r.eventTime(&r.values[len(r.values)-1])
	case fromClock:
		return r.now, nil
	default:
		return time.Time{}, nil
	}
}

// allTimestampsFit checks the extremes of a batch, to spare each record its own check.
func (r *Router) allTimestampsFit(records []record.Record) bool {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range records {
		least, greatest = min(least, records[i].Timestamp), max(greatest, records[i].Timestamp)
	}
	return least <= greatest && r.checkTimestamp(least) == nil && r.checkTimestamp(greatest) == nil
}

func (r *Router) checkTimestamp(millis int64) error {
	const endOfYear9999 = 253402300800000
	if millis < 0 || millis >= endOfYear9999 {
		return &decode.Bad{Reason: "the record has no usable Kafka timestamp", Key: "time.from"}
	}
	if err := r.plan.parser.Check(time.UnixMilli(millis), r.now); err != nil {
		return &decode.Bad{Reason: "Kafka timestamp: " + err.Error(), Key: "time.min and time.max_future"}
	}
	return nil
}

func (r *Router) eventTime(v *decode.Value) (time.Time, error) {
	name := r.plan.options.Time.Field
	if v.IsNull() {
		return time.Time{}, &decode.Bad{Reason: fmt.Sprintf("field %q: the time is null or missing", name), Key: "time.field"}
	}
	t, err := r.plan.parser.Parse(v.Text, r.now)
	if err != nil {
		return t, &decode.Bad{Reason: fmt.Sprintf("field %q: %v", name, err), Key: "time.field and time.format"}
	}
	return t, nil
}

// span is an interval in which the template's time parts stay the same.
type span struct {
	from, to time.Time
	texts    [][]byte // escaped; for each segment of the template
	scratch  []byte
}

func (s *span) holds(t time.Time) bool { return t.Before(s.to) && !t.Before(s.from) }

func (s *span) moveTo(t time.Time, p *Plan) {
	s.from, s.to = p.grid.Span(t)
	floor := p.grid.Floor(t)
	for i := range p.bucket {
		if pattern := p.bucket[i].pattern; pattern != nil {
			s.scratch = pattern.Append(s.scratch[:0], floor)
			s.texts[i] = appendTimeText(s.texts[i][:0], s.scratch)
		}
	}
}
