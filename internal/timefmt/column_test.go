package timefmt

import (
	"strings"
	"testing"
	"time"
)

func TestAColumnGetsTheReadingThatIsMeantOrNone(t *testing.T) {
	for _, c := range [][3]string{
		{"epoch_millis epoch_seconds", "1709254800", "2024-03-01T01:00:00Z"},
		{"epoch_millis epoch_seconds", "1709254800000", "2024-03-01T01:00:00Z"},
		{"yyyyMMddHH auto", "1709121212", "2024-02-28T11:53:32Z"},
		{"yyyyMMddHH", "1709121212", "1709-12-12T12:00:00Z"},
		{"yyyyMMdd", "99991231", "9999-12-31T00:00:00Z"},
		{"yyyyMMdd", "19700102", "1970-01-02T00:00:00Z"},
		{"yyyyMMdd", " 2024-03-01T01:00:00Z ", "2024-03-01T01:00:00Z"},
		{"epoch_seconds", "1709254800000", "2024-03-01T01:00:00Z"},
		{"epoch_seconds", "86400", "1970-01-02T00:00:00Z"},
		{"epoch_millis", "31536000000", "1971-01-01T00:00:00Z"},
		{"epoch_millis", "1709254800", "seems to have another"},
		{"auto", "0", "1970-01-01T00:00:00Z"},
		{"auto", "1970-01-02", "1970-01-02T00:00:00Z"},
		{"auto", "0001-01-01", "0001-01-01T00:00:00Z"},
		{"auto", "2024", "too small"},
		{"auto", "202403", "too small"},
		{"auto", "20240301", `"yyyyMMdd"`},
		{"yyyy-MM-dd", "2024-02-30", "not on the calendar"},
		{"auto", " ", "empty"},
	} {
		parser, err := NewColumnParser(strings.Fields(c[0]), time.UTC)
		if err != nil {
			t.Fatal(err)
		}
		read, err := parser.Parse([]byte(c[1]))
		got := read.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%q by %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}
