package timefmt

import (
	"math/rand/v2"
	"testing"
	"time"
)

// oddZones change by half an hour, by two hours, by a whole day, at midnight or a minute past it.
func oddZones() []string {
	return []string{
		"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "America/Sao_Paulo", "America/St_Johns", "America/Havana",
		"Antarctica/Troll", "Asia/Kathmandu", "Africa/Casablanca", "America/Nuuk", "Pacific/Chatham", "+05:45",
	}
}

func gridOf(zone string, round time.Duration, sources ...string) *Grid {
	var patterns []*Pattern
	for _, source := range sources {
		patterns = append(patterns, must(Compile(source)))
	}
	return NewGrid(must(ParseZone(zone)), round, patterns...)
}

func TestFloorFollowsTheWallClock(t *testing.T) {
	for _, c := range []struct {
		zone     string
		round    time.Duration
		at, want string
	}{
		{"Asia/Shanghai", 5 * time.Minute, "2024-03-01T01:04:59.999Z", "2024-03-01T09:00:00+08:00"},
		{"Asia/Kathmandu", time.Hour, "2024-03-01T01:00:00Z", "2024-03-01T06:00:00+05:45"},
		{"UTC", 7 * time.Minute, "2024-03-02T00:06:00Z", "2024-03-02T00:00:00Z"},
		{"UTC", 7 * time.Minute, "1969-12-31T23:59:00Z", "1969-12-31T23:55:00Z"},
		{"America/New_York", day, "2024-11-03T23:30:00-05:00", "2024-11-03T00:00:00-04:00"},
		{"America/New_York", time.Hour, "2024-11-03T01:30:00-05:00", "2024-11-03T01:00:00-05:00"},
		{"America/New_York", 2 * time.Hour, "2024-03-10T03:30:00-04:00", "2024-03-10T02:00:00-04:00"},
		{"America/Sao_Paulo", day, "2018-11-04T12:00:00-02:00", "2018-11-04T00:00:00-02:00"},
	} {
		if got := gridOf(c.zone, c.round).Floor(instant(c.at)).Format(time.RFC3339Nano); got != c.want {
			t.Errorf("%s by %v in %s: got %s, want %s", c.at, c.round, c.zone, got, c.want)
		}
	}
}

func TestSpanIsAWholeBucket(t *testing.T) {
	from, to := gridOf("Asia/Shanghai", 5*time.Minute, "yyyyMMdd", "HHmm").Span(instant("2024-03-01T09:07:00+08:00"))
	if !from.Equal(instant("2024-03-01T09:05:00+08:00")) || !to.Equal(instant("2024-03-01T09:10:00+08:00")) {
		t.Errorf("got [%v, %v)", from, to)
	}
}

func TestIsInterval(t *testing.T) {
	for pattern, want := range map[string]bool{
		"yyyy": true, "yyyy-MM": true, "yyMMddHH": true, "yyyy-DDD HH": true, "yyyyMMdd a": true, "yyyyMMdd hh a": true,
		"HH": false, "MM-dd": false, "yyyy-dd": false, "yyyy-MM HH": false, "yyyyMMddHH ss": false, "yyyy-MM EEE": false,
	} {
		g := gridOf("UTC", 0, pattern)
		if g.IsInterval() != want || g.End(instant("2024-03-01T00:00:00Z")).IsZero() == want {
			t.Errorf("%q: want IsInterval, and an End, to be %v", pattern, want)
		}
	}
}

// Every change and round here is on a whole minute, so a walk by minutes sees every text.
func TestSpanAndEndAgreeWithAWalkAroundClockChanges(t *testing.T) {
	seed := rand.Uint64()
	t.Logf("seed %d", seed)
	random := rand.New(rand.NewPCG(seed, 0))
	sources := []string{"yyyyMMddHHmm", "yyyyMMddHH", "yyyyMMdd a", "yyyyMMdd", "yyyyMM", "yyyyMMddHHX", "yyyyMMddX", "HH"}
	rounds := []time.Duration{0, 0, 5 * time.Minute, 7 * time.Minute, 50 * time.Minute, 90 * time.Minute, 2 * time.Hour, 5 * time.Hour, day}
	for _, zone := range oddZones() {
		for range 6 {
			source, round := sources[random.IntN(len(sources))], rounds[random.IntN(len(rounds))]
			g := gridOf(zone, round, source)
			change := time.Date(1987+random.IntN(60), time.Month(random.IntN(12)), 1, 0, 0, 0, 0, g.zone)
			if end := g.clock.periodAt(change.Unix()).end; end != never {
				change = time.Unix(end, 0)
			}
			if problem, at := walk(g, must(Compile(source)), change); problem != "" {
				t.Errorf("%s, %q, round %v, at %v: %s", zone, source, round, at.In(g.zone), problem)
			}
		}
	}
}

func TestASkippedDayEndsTheDayBefore(t *testing.T) {
	end := gridOf("Pacific/Apia", 0, "yyyyMMdd").End(instant("2011-12-29T12:00:00-10:00"))
	if !end.Equal(instant("2011-12-31T00:00:00+14:00")) {
		t.Errorf("got %v", end)
	}
}

// walk names each minute of the days around a change, and holds Span and End against those names.
func walk(g *Grid, p *Pattern, change time.Time) (problem string, at time.Time) {
	const minutes = 52 * 60
	start := change.Add(-minutes / 2 * time.Minute)
	minute := func(i int) time.Time { return start.Add(time.Duration(i) * time.Minute) }
	var names [minutes]string
	runStart, runEnd, lastUse := [minutes]int{}, map[int]int{}, map[string]int{}
	for i := range minutes {
		names[i], runStart[i] = string(p.Append(nil, g.Floor(minute(i)))), i
		if i > 0 && names[i] == names[i-1] {
			runStart[i] = runStart[i-1]
		}
		runEnd[runStart[i]], lastUse[names[i]] = i+1, i
	}
	for i := minutes/2 - 180; i < minutes/2+180; i++ {
		at := minute(i).Add(time.Duration(i%2) * (time.Minute - 1))
		from, to := g.Span(at)
		first, limit, last := runStart[i], runEnd[runStart[i]], lastUse[names[i]]+1
		switch end := g.End(at); {
		case g.Floor(at).After(at):
			return "Floor is later", at
		case at.Before(from) || !at.Before(to):
			return "Span leaves the time out", at
		case first > 0 && from.Before(minute(first)) || limit < minutes && to.After(minute(limit)):
			return "Span holds two names", at
		case g.IsInterval() && end.Before(minute(last)):
			return "the name is used after End", at
		case last < minutes && !p.fields.has(utcOffset) && end.After(minute(last)):
			return "End is late", at
		}
	}
	return "", time.Time{}
}

func BenchmarkSpan(b *testing.B) {
	g, at := gridOf("America/New_York", 5*time.Minute, "yyyyMMddHHmm"), instant("2024-03-01T09:00:00Z")
	for b.Loop() {
		g.Span(at)
	}
}
