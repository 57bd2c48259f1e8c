package timefmt

import (
	"bytes"
	"errors"
	"time"
)

const (
	firstLikely = -2208988800 // 1900-01-01
	lastLikely  = 4102444800  // 2100-01-01
	// nearEpoch is in March 1973. Before it, an epoch's digits do not tell its unit.
	nearEpoch = 100_000_000
)

var (
	errSmallNumber = errors.New("the number is too small to tell what time it is: give its pattern or unit in time.format")
	errOtherUnit   = errors.New("the epoch is in 1970 by its unit in time.format, and seems to have another: list that one too")
)

// A ColumnParser reads the times of date and timestamp columns. Those may lie in any year, so no
// bounds tell it which of two readings is meant. It is immutable, and does not allocate.
type ColumnParser struct{ listed *Parser }

// NewColumnParser makes a parser that tries the formats, and "auto" on what none of them reads.
func NewColumnParser(formats []string, zone *time.Location) (*ColumnParser, error) {
	listed, err := NewParser(formats, zone, time.Time{}, 0)
	return &ColumnParser{listed}, err
}

// Parse returns, in the parser's zone, the first reading in the years 1900 to 2099, else the first of all.
func (c *ColumnParser) Parse(text []byte) (time.Time, error) {
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return time.Time{}, errEmpty
	}
	best, failure := time.Time{}, errMismatch
	for i := range c.listed.formats {
		switch t, err := c.read(&c.listed.formats[i], text); {
		case err == nil && isLikely(t):
			return t, nil
		case err == nil && failure != nil, errors.Is(failure, errMismatch):
			best, failure = t, err
		}
	}
	if failure == nil || errors.Is(failure, errOtherUnit) {
		return best, failure
	}
	t, err := c.read(&format{kind: autoFormat}, text)
	if err != nil && !errors.Is(failure, errMismatch) {
		return time.Time{}, failure
	}
	return t, err
}

// read refuses a number that would end up around 1970 only because it was misunderstood.
func (c *ColumnParser) read(f *format, text []byte) (time.Time, error) {
	t, err := c.listed.read(f, text, time.Time{})
	if err != nil {
		return time.Time{}, err
	}
	var number decimal
	if !isNearEpoch(t) || t.Equal(time.Unix(0, 0)) || f.kind == patternFormat || !number.read(text) {
		return t.In(c.listed.zone), nil
	}
	if f.kind == autoFormat {
		return time.Time{}, errSmallNumber
	}
	if bySize, err := number.time(number.unitBySize()); err == nil && isLikely(bySize) && !isNearEpoch(bySize) {
		return time.Time{}, errOtherUnit
	}
	return t.In(c.listed.zone), nil
}

func isLikely(t time.Time) bool { return firstLikely <= t.Unix() && t.Unix() < lastLikely }

func isNearEpoch(t time.Time) bool { return -nearEpoch < t.Unix() && t.Unix() < nearEpoch }
