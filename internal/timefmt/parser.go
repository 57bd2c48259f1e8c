package timefmt

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
)

// These become the reasons of bad records, so they hold nothing of the value.
var (
	errEmpty      = errors.New("the time is empty: see time.field")
	errMismatch   = errors.New("the time does not match time.format")
	errNoSuchDate = errors.New("the time is not on the calendar: see time.format")
	errOutOfRange = errors.New("the time is outside the years 1 to 9999: see time.format")
	errNoZone     = errors.New("the time has no offset, and time.zone is not set")
	errTooEarly   = errors.New("the time is before time.min")
	errTooLate    = errors.New("the time is further ahead than time.max_future")
)

// A Parser reads the times in records. It is immutable, and does not allocate.
type Parser struct {
	formats   []format
	zone      *time.Location
	clock     *clock // nil without a zone
	min       time.Time
	maxFuture time.Duration
}

type format struct {
	kind    formatKind
	unit    epochUnit
	pattern *Pattern
	isPlain bool // the commonest pattern, which has a shortcut
}

type formatKind int

const (
	autoFormat formatKind = iota
	isoFormat
	epochFormat
	patternFormat
)

// NewParser makes a parser that tries the formats in order; none means "auto". A zero earliest or
// maxFuture is no bound. With a nil zone, a time needs an offset of its own.
func NewParser(formats []string, zone *time.Location, earliest time.Time, maxFuture time.Duration) (*Parser, error) {
	p := &Parser{zone: time.UTC, min: earliest, maxFuture: maxFuture}
	if zone != nil {
		p.zone, p.clock = zone, newClock(zone)
	}
	if len(formats) == 0 {
		formats = []string{"auto"}
	}
	for _, name := range formats {
		f, err := parseFormat(name)
		if err != nil {
			return nil, err
		}
		p.formats = append(p.formats, f)
	}
	return p, nil
}

func parseFormat(name string) (format, error) {
	name = strings.TrimSpace(name)
	switch lower := strings.ToLower(name); {
	case lower == "auto":
		return format{kind: autoFormat}, nil
	case lower == "iso8601":
		return format{kind: isoFormat}, nil
	case lower == "epoch_seconds":
		return format{kind: epochFormat, unit: epochSeconds}, nil
	case lower == "epoch_millis":
		return format{kind: epochFormat, unit: epochMillis}, nil
	case lower == "epoch_micros":
		return format{kind: epochFormat, unit: epochMicros}, nil
	case lower == "epoch_nanos":
		return format{kind: epochFormat, unit: epochNanos}, nil
	case isWord(lower):
		return format{}, fmt.Errorf(`unknown format %q: write "auto", "iso8601", "epoch_seconds", "epoch_millis", "epoch_micros", "epoch_nanos" or a Java pattern`, name)
	}
	pattern, err := Compile(name)
	if err != nil {
		return format{}, err
	}
	if !pattern.fields.namesInterval() || !pattern.fields.has(month|dayOfYear) {
		return format{}, fmt.Errorf(`pattern %q does not give a date: it needs a year, a month and every unit down to its finest, as in "yyyy-MM-dd HH:mm:ss"`, name)
	}
	return format{kind: patternFormat, pattern: pattern, isPlain: name == plainPattern}, nil
}

// isWord reports a failed try at a format's name: its first letters could start no pattern.
func isWord(lower string) bool {
	return lower != "" && isLetter(lower[0]) && strings.ContainsAny(lower[:min(len(lower), 2)], "inoprt")
}

// Parse returns, in the parser's zone, the first reading of text that is within the bounds.
func (p *Parser) Parse(text []byte, now time.Time) (time.Time, error) {
	if len(text) == 0 || !isDigit(text[0]) || text[len(text)-1] <= ' ' {
		if text = bytes.TrimSpace(text); len(text) == 0 {
			return time.Time{}, errEmpty
		}
	}
	failure := errMismatch
	for i := range p.formats {
		t, err := p.read(&p.formats[i], text, now)
		if err == nil {
			err = p.Check(t, now)
		}
		if err == nil {
			return t.In(p.zone), nil
		}
		if errors.Is(failure, errMismatch) {
			failure = err
		}
	}
	return time.Time{}, failure
}

// Check fails if t is outside the bounds.
func (p *Parser) Check(t, now time.Time) error {
	if t.Before(p.min) && !p.min.IsZero() {
		return errTooEarly
	}
	if p.maxFuture > 0 && t.Unix() >= now.Unix() && t.After(now.Add(p.maxFuture)) {
		return errTooLate
	}
	return nil
}

func (p *Parser) read(f *format, text []byte, now time.Time) (time.Time, error) {
	if f.kind == patternFormat {
		return p.readPattern(f, text)
	}
	if f.kind != epochFormat && !isLongNumber(text) {
		var r reading
		if r.readISO(text) {
			return p.place(&r)
		}
	}
	var d decimal
	switch {
	case f.kind == isoFormat || !d.read(text):
		return time.Time{}, errMismatch
	case f.kind == epochFormat:
		return d.time(f.unit)
	}
	if err := p.checkNotCompact(text, now); err != nil {
		return time.Time{}, err
	}
	return d.time(d.unitBySize())
}

// isLongNumber spots most epochs at a glance: a date has a separator or a T at one of these places.
func isLongNumber(text []byte) bool { return len(text) > 8 && isDigit(text[4]) && isDigit(text[8]) }

// readPattern also takes an ISO time of which the pattern matches only the start, as SimpleDateFormat
// does. It reads all of such a time, so that an offset at its end counts.
func (p *Parser) readPattern(f *format, text []byte) (time.Time, error) {
	var start, whole reading
	if s := (scanner{text: text}); f.isPlain && start.readPlain(&s) && s.done() && text[len("yyyy-MM-dd")] == ' ' {
		return p.place(&start)
	}
	switch length := f.pattern.read(text, &start); {
	case length == len(text):
		return p.place(&start)
	case length > 0 && whole.readISO(text) && whole.month == start.month:
		return p.place(&whole)
	}
	return time.Time{}, errMismatch
}

// place turns a reading into an instant.
func (p *Parser) place(r *reading) (time.Time, error) {
	switch {
	case !r.exists():
		return time.Time{}, errNoSuchDate
	case r.hasOffset:
		return time.Unix(r.wall()-int64(r.offset), int64(r.nano)), nil
	case p.clock == nil:
		return time.Time{}, errNoZone
	}
	return time.Unix(p.clock.resolve(r.wall()), int64(r.nano)), nil
}
