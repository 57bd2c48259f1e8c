package timefmt

import (
	"errors"
	"fmt"
	"time"
)

// ParseInstant reads a time that a person typed, in the config or on the command line. With a nil
// zone it needs an offset of its own.
func ParseInstant(text string, zone *time.Location) (time.Time, error) {
	p, err := NewParser(nil, zone, time.Time{}, 0)
	if err != nil {
		return time.Time{}, err
	}
	t, err := p.Parse([]byte(text), time.Time{})
	switch {
	case errors.Is(err, errNoZone):
		return time.Time{}, fmt.Errorf(`%q has no offset and time.zone is not set: set it, or add an offset, as in "2024-03-01T09:00:00+08:00"`, text)
	case errors.Is(err, errNoSuchDate):
		return time.Time{}, fmt.Errorf("%q is not on the calendar", text)
	case err != nil || isSmallNumber(text):
		return time.Time{}, fmt.Errorf(`%q is not a time: write one like "2024-03-01", "2024-03-01 09:00:00" or "2024-03-01T09:00:00+08:00"`, text)
	}
	return t, nil
}

// isSmallNumber reports a number that is more likely a year or a Kafka offset than an epoch.
func isSmallNumber(text string) bool {
	var d decimal
	return d.read([]byte(text)) && (d.negative || d.point-d.first < len("1000000000"))
}
