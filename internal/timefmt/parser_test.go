package timefmt

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func testNow() time.Time { return instant("2024-06-01T00:00:00Z") }

// bounded makes a parser with the default bounds from formats joined by "|".
func bounded(formats string) *Parser {
	return must(NewParser(strings.Split(formats, "|"), must(ParseZone("Asia/Shanghai")), instant("2000-01-01T00:00:00+08:00"), day))
}

func wantTime(t *testing.T, p *Parser, text, want string) {
	t.Helper()
	if got, err := p.Parse([]byte(text), testNow()); err != nil || !got.Equal(instant(want)) {
		t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
	}
}

func TestAutoReadsEverySpelling(t *testing.T) {
	p := bounded("Auto")
	for want, texts := range map[string][]string{
		"2024-03-01T00:00:00+08:00": {"2024-03-01", "2024/03/01", "2024/3/1", "2024-02-29T24:00:00"},
		"2024-03-01T09:00:00+08:00": {
			"2024-03-01 09:00:00", "2024-03-01T09:00", "2024-03-01 09", "2024/3/1 9:00:00", " \t2024-03-01 09:00:00\r\n",
			"2024-03-01t01:00:00z", "2024-03-01T06:30:00+0530", "2024-02-29 20:00:00 -05", "2024-03-01 01:00:00 UTC",
			"20240301T010000Z", "2024-03-01T02:00+01:00[Europe/Paris]",
			"1709254800", "1709254800000", "1709254800000000", "1709254800000000000", "1.7092548E9", "1.7092548e+12", "17092548000e-1",
		},
		"2024-03-01T09:00:00.25+08:00":   {"2024-03-01 09:00:00,25", "2024/03/01 09:00:00.250", "1709254800.25", "1709254800250.0"},
		"2024-02-29T23:59:59.999999999Z": {"2024-02-29T23:59:59.9999999999Z", "1709251199.9999999999", "1709251199999999999"},
		"2016-12-31T23:59:59Z":           {"2016-12-31T23:59:60Z"},
		"2023-11-26T15:06:40Z":           {"1701011200"},
	} {
		for _, text := range texts {
			wantTime(t, p, text, want)
		}
	}
}

func TestFormats(t *testing.T) {
	for _, c := range [][3]string{
		{"dd/MMM/yyyy:HH:mm:ss Z", "01/Mar/2024:09:00:00 -0700", "2024-03-01T16:00:00Z"},
		{"EEE, d MMMM yy h:mm a X", "fri, 1 MARCH 24 12:05 am Z", "2024-03-01T00:05:00Z"},
		{"M/d/yyyy hh:mm a", "3/1/2024 12:05 PM", "2024-03-01T12:05:00+08:00"},
		{"yyyy年MM月dd日 'at' kk", "2024年03月01日 at 24", "2024-03-01T00:00:00+08:00"},
		{"yyyyMMddHHmmssSSS", "20240301090000123", "2024-03-01T09:00:00.123+08:00"},
		{"yyyy-DDD", "2024-061", "2024-03-01T00:00:00+08:00"},
		{plainPattern, "2024-03-01 09:08:07", "2024-03-01T09:08:07+08:00"},
		{"yyyyMM", "202403", "2024-03-01T00:00:00+08:00"},
		{"yyyy-MM-dd", "2024-03-01 23:00:00.5Z", "2024-03-01T23:00:00.5Z"},
		{"yyyy-MM-dd HH:mm:ss.SSS", "2024-03-01 09:00:00.123456", "2024-03-01T09:00:00.123456+08:00"},
		{"auto|yyyyMMdd", "20240301", "2024-03-01T00:00:00+08:00"},
		{"epoch_millis|epoch_seconds", "1709254800", "2024-03-01T01:00:00Z"},
		{"ISO8601|EPOCH_MICROS", "1709254800000001.5", "2024-03-01T01:00:00.0000015Z"},
		{"epoch_nanos", "1709254800000000001", "2024-03-01T01:00:00.000000001Z"},
	} {
		wantTime(t, bounded(c[0]), c[1], c[2])
	}
}

func TestBadTimes(t *testing.T) {
	for _, c := range []struct {
		format string
		want   error
		texts  []string
	}{
		{"auto", errEmpty, []string{"", "  "}},
		{"auto", errNoSuchDate, []string{"2024-02-30", "2023-02-29 00:00:00", "2024-13-01", "2024-03-01 24:00:01", "0000-00-00 00:00:00"}},
		{"auto", errMismatch, []string{
			"null", "01/03/2024", "2024-03", "2024-03/01", "2024-03-01T", "2024-03-01 09:00:00 CST", "2024-03-01 09:00.5",
			"2024-03-01 09:00:00.", "2024-03-01 09:00:00+19:00", "2024-03-01 09:00:00Z[", "2024-03-01 09:00:00 PM", "1709254800x", "1e", "-",
		}},
		{"auto", errTooEarly, []string{"0", "-1", "1999-12-31 23:59:59", "19991231"}},
		{"auto", errTooLate, []string{"2024-06-02T00:00:00.001Z", "2099-01-01"}},
		{"auto", errOutOfRange, []string{"1e999", strings.Repeat("9", 40)}},
		{"auto", errCompactDay, []string{"20230101"}},
		{"auto", errCompactHour, []string{"2023010112"}},
		{"auto", errCompactMinute, []string{"202301011200"}},
		{"auto", errCompactSecond, []string{"20230101120000"}},
		{"auto", errCompactMilli, []string{"20230101120000123"}},
		{"iso8601", errMismatch, []string{"1709254800"}},
		{"epoch_seconds", errOutOfRange, []string{"1709254800000"}},
		{"yyyyMMdd", errMismatch, []string{"20240301120000", "2024031", "2024-03-01"}},
		{plainPattern, errMismatch, []string{"2024-03-01T09:00:00", "2024-03-01 09:00:0x", "2024-03-01"}},
		{"yyyy-dd-MM", errMismatch, []string{"2024-03-01 09:00:00"}},
		{"yyyy-MM-dd EEE", errMismatch, []string{"2024-03-01 Mon", "2024-03-01 junk"}},
		{"yyyy-DDD", errNoSuchDate, []string{"2023-366", "2023-000"}},
	} {
		p := bounded(c.format)
		for _, text := range c.texts {
			if got, err := p.Parse([]byte(text), testNow()); !errors.Is(err, c.want) {
				t.Errorf("%q as %s: got %v, %v; want %v", text, c.format, got, err, c.want)
			}
		}
	}
}

func TestWithoutBounds(t *testing.T) {
	auto, millis := must(NewParser(nil, time.UTC, time.Time{}, 0)), must(NewParser([]string{"epoch_millis"}, nil, time.Time{}, 0))
	wantTime(t, auto, "1815-12-10", "1815-12-10T00:00:00Z")
	wantTime(t, auto, "9999-12-31 23:59:59", "9999-12-31T23:59:59Z")
	wantTime(t, auto, "-1.25", "1969-12-31T23:59:58.75Z")
	wantTime(t, auto, "-631152000000", "1950-01-01T00:00:00Z")
	wantTime(t, auto, "1701011200", "2023-11-26T15:06:40Z")
	wantTime(t, millis, "1", "1970-01-01T00:00:00.001Z")
	_, err := auto.Parse([]byte("19650301"), testNow())
	wantError(t, "19650301", err, `"yyyyMMdd"`)
}

// The expected instants are those of Java 17's LocalDateTime.atZone.
func TestLocalTimesResolveAsInJava(t *testing.T) {
	for _, c := range [][3]string{
		{"America/New_York", "2024-03-10T02:30:00", "2024-03-10T07:30:00Z"},
		{"America/New_York", "2024-03-10T03:00:00", "2024-03-10T07:00:00Z"},
		{"America/New_York", "2024-11-03T01:30:00", "2024-11-03T05:30:00Z"},
		{"America/New_York", "2024-11-03T02:00:00", "2024-11-03T07:00:00Z"},
		{"Europe/Berlin", "2024-03-31T02:30:00", "2024-03-31T01:30:00Z"},
		{"Europe/Berlin", "2024-10-27T02:30:00", "2024-10-27T00:30:00Z"},
		{"Australia/Lord_Howe", "2024-04-07T01:45:00", "2024-04-06T14:45:00Z"},
		{"Australia/Lord_Howe", "2024-10-06T02:15:00", "2024-10-05T15:45:00Z"},
		{"Pacific/Apia", "2011-12-30T12:00:00", "2011-12-30T22:00:00Z"},
		{"America/Sao_Paulo", "2018-11-04T00:00:00", "2018-11-04T03:00:00Z"},
		{"Asia/Shanghai", "1988-07-01T00:00:00", "1988-06-30T15:00:00Z"},
		{"Asia/Shanghai", "1900-01-01T00:00:00", "1899-12-31T15:54:17Z"},
		{"America/New_York", "2040-12-31T12:00:00", "2040-12-31T17:00:00Z"},
		{"America/New_York", "9999-07-01T12:00:00", "9999-07-01T16:00:00Z"},
		{"America/New_York", "0001-01-01T00:00:00", "0001-01-01T04:56:02Z"},
	} {
		wantTime(t, must(NewParser(nil, must(ParseZone(c[0])), time.Time{}, 0)), c[1], c[2])
	}
}

func TestNewParserRefuses(t *testing.T) {
	for format, want := range map[string]string{
		"HH:mm:ss": "does not give a date", "MMM dd HH:mm": "does not give a date", "yyyy": "does not give a date",
		"epoch_ms": "epoch_millis", "unix": "epoch_seconds", "rfc3339": "iso8601", "millis": "epoch_millis", "YYYY-MM-dd": "write yyyy",
	} {
		_, err := NewParser([]string{format}, time.UTC, time.Time{}, 0)
		wantError(t, format, err, want)
	}
}

func TestParseInstant(t *testing.T) {
	shanghai := must(ParseZone("Asia/Shanghai"))
	for text, zone := range map[string]*time.Location{"2024-03-01 09:00": shanghai, "2024-03-01T01:00:00Z": nil, "1709254800000": nil} {
		if got, err := ParseInstant(text, zone); err != nil || !got.Equal(instant("2024-03-01T01:00:00Z")) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"2024-03-01": "time.zone", "2024-02-30T00:00Z": "calendar", "yesterday": "not a time", "2024": "not a time", "2024030109": "not a time",
	} {
		_, err := ParseInstant(text, nil)
		wantError(t, text, err, want)
	}
}

func samples() [][2]string {
	return [][2]string{
		{"auto", "2024-03-01 09:00:00"},
		{"auto", "2024-03-01T09:00:00.123+08:00"},
		{"auto", "1709254800123"},
		{"auto", "20240301"},
		{"yyyy-MM-dd HH:mm:ss", "2024-03-01 09:00:00"},
		{"dd/MMM/yyyy:HH:mm:ss Z", "01/Mar/2024:09:00:00 -0700"},
	}
}

func TestParseDoesNotAllocate(t *testing.T) {
	for _, c := range samples() {
		p, text, now := bounded(c[0]), []byte(c[1]), testNow()
		if n := testing.AllocsPerRun(10, func() { _, _ = p.Parse(text, now) }); n > 0 {
			t.Errorf("%q: %v allocations", c, n)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range samples() {
		f.Add(c[1])
	}
	p := must(NewParser([]string{"auto", "dd/MMM/yyyy:HH:mm:ss Z", "EEE yyyy-DDD h a"}, must(ParseZone("America/New_York")), time.Time{}, 0))
	f.Fuzz(func(t *testing.T, text string) {
		got, err := p.Parse([]byte(text), testNow())
		want, wantErr := time.Parse(time.RFC3339Nano, text)
		if offset := offsetOf(want); wantErr != nil || want.Year() == 0 || max(offset, -offset) > 18*secondsPerHour || strings.HasSuffix(text, ":60") {
			return
		}
		if err != nil || !got.Equal(want) {
			t.Errorf("%q: got %v, %v; the standard library reads %v", text, got, err, want)
		}
	})
}

func BenchmarkParse(b *testing.B) {
	for _, c := range samples() {
		b.Run(c[0]+"="+c[1], func(b *testing.B) {
			p, text, now := bounded(c[0]), []byte(c[1]), testNow()
			for b.Loop() {
				_, _ = p.Parse(text, now)
			}
		})
	}
}
