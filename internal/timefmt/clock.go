package timefmt

import "time"

const (
	secondsPerMinute = 60
	secondsPerHour   = 60 * secondsPerMinute
	secondsPerDay    = 24 * secondsPerHour

	// The calendar repeats every 400 years, weekdays included, and so does a zone's last rule.
	secondsPerCycle = 146097 * secondsPerDay
	tableStart      = -5364662400                  // 1800-01-01, before any zone's first change
	tableEnd        = 4133980800 + secondsPerCycle // one cycle after 2101-01-01, when only rules are left
	never           = 1 << 61

	indexShift = 24 // an index entry covers about half a year
)

// A period is a stretch of Unix seconds, [start, end), in which a zone keeps one offset.
type period struct {
	start, end int64
	offset     int64
}

// A clock is the table of a zone's periods. The standard library will not do: time.Date leaves
// open which instant a repeated time means, and ZoneBounds is exact only near a change.
type clock struct {
	periods []period
	index   []int32 // the period at each multiple of 1<<indexShift after tableStart
}

func newClock(zone *time.Location) *clock {
	c := &clock{periods: listPeriods(zone)}
	var i int32
	for second := int64(tableStart); second < tableEnd; second += 1 << indexShift {
		for c.periods[i].end <= second {
			i++
		}
		c.index = append(c.index, i)
	}
	return c
}

func listPeriods(zone *time.Location) []period {
	t := time.Unix(tableStart, 0).In(zone)
	periods := []period{{start: -never, end: never, offset: offsetOf(t)}}
	for t.Unix() < tableEnd+secondsPerCycle/100 {
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(t) { // ZoneBounds ends a leap year a day early
			end = t.Add(secondsPerDay * time.Second)
		}
		t = end
		if last := &periods[len(periods)-1]; offsetOf(t) != last.offset {
			last.end = t.Unix()
			periods = append(periods, period{start: t.Unix(), end: never, offset: offsetOf(t)})
		}
	}
	return periods
}

func offsetOf(t time.Time) int64 {
	_, offset := t.Zone()
	return int64(offset)
}

// periodAt returns the period that holds a Unix second.
func (c *clock) periodAt(second int64) period {
	var skipped int64
	if second >= tableEnd {
		skipped = ((second-tableEnd)/secondsPerCycle + 1) * secondsPerCycle
		second -= skipped
	}
	i := int(c.index[max(second-tableStart, 0)>>indexShift])
	for c.periods[i].end <= second && i+1 < len(c.periods) {
		i++
	}
	p := c.periods[i]
	return period{start: p.start + skipped, end: p.end + skipped, offset: p.offset}
}

// resolve turns wall-clock seconds into Unix seconds. A time that a change skips or repeats takes
// the offset from before the change, as in java.time.
func (c *clock) resolve(wall int64) int64 {
	p := c.periodAt(wall - secondsPerDay)
	for wall-p.offset >= p.end {
		next := c.periodAt(p.end)
		if wall-next.offset < next.start {
			break
		}
		p = next
	}
	return wall - p.offset
}
