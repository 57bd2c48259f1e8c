package timefmt

import (
	"testing"
	"time"
)

func TestParseZone(t *testing.T) {
	for name, want := range map[string]string{
		"Asia/Shanghai": "+08:00", "asia/shanghai": "+08:00", "ASIA/KOLKATA": "+05:30", "america/new_york": "-05:00",
		"america/port-au-prince": "-05:00", "AMERICA/PORT_OF_SPAIN": "-04:00", "us/pacific": "-08:00", "prc": "+08:00",
		"+08:00": "+08:00", "-0330": "-03:30", "+8": "+08:00", "GMT+8": "+08:00", "utc+5:30": "+05:30", "etc/gmt+8": "-08:00",
		"utc": "+00:00", "Z": "+00:00",
	} {
		zone, err := ParseZone(name + " ")
		if err != nil {
			t.Error(err)
		} else if got := instant("2024-01-15T00:00:00Z").In(zone).Format("-07:00"); got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
	if must(ParseZone("Local")) != time.Local {
		t.Error("local is not the host's zone")
	}
}

func TestParseZoneRefuses(t *testing.T) {
	for name, want := range map[string]string{
		"CST": "abbreviation", "est": "abbreviation", "CEST": "abbreviation",
		"": "unknown", "Asia/Beijing": "unknown", "+25:00": "unknown", "8": "unknown", "../zoneinfo/UTC": "unknown",
	} {
		_, err := ParseZone(name)
		wantError(t, name, err, want)
	}
}

func TestClockAgreesWithTheStandardLibrary(t *testing.T) {
	for _, name := range oddZones() {
		zone := must(ParseZone(name))
		c := newClock(zone)
		for second := int64(firstSecond); second < lastSecond; second += 499_999_993 {
			p := c.periodAt(second)
			for _, at := range []int64{max(p.start, firstSecond), second, min(p.end-1, lastSecond)} {
				if want := offsetOf(time.Unix(at, 0).In(zone)); p.offset != want || second < p.start || second >= p.end {
					t.Fatalf("%s at %d: got %+v, want offset %d", name, at, p, want)
				}
			}
		}
	}
}
