package hive

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"bucketsink/internal/fault"
)

func numberedDirs(count int) []string {
	dirs := make([]string, count)
	for n := range dirs {
		dirs[n] = fmt.Sprintf("n=%03d", n)
	}
	return dirs
}

// add is for tests that judge by what the metastore then holds.
func add(t *testing.T, c *Client, table, outputURL string, dirs []string) error {
	_, err := c.AddPartitions(t.Context(), table, outputURL, dirs)
	return err
}

func TestPartitionsGoInBatches(t *testing.T) {
	fake := startFake(t, textTable("events", "file:/e", "n"))
	must(t, add(t, fake.client(t), "events", "file:/e", numberedDirs(2*batchSize+1)))
	if got := fake.batchSizes(); !slices.Equal(got, []int{batchSize, batchSize, 1}) {
		t.Errorf("batches of %v", got)
	}
}

func TestATableWithNoKeysGetsNoPartitions(t *testing.T) {
	fake := startFake(t, textTable("events", "file:/e"))
	must(t, add(t, fake.client(t), "events", "file:/e", []string{"2024-01-01"}))
	if got := fake.batchSizes(); len(got) > 0 {
		t.Errorf("batches of %v", got)
	}
}

func TestARefusedPartitionKeepsNoOtherOut(t *testing.T) {
	fake := startFake(t, textTable("events", "file:/e", "n"))
	fake.refuseWith(func(p *hms.Partition) error {
		if p.Values[0] == "003" {
			return &hms.MetaException{Message: "Incorrect string value\n\tat org.apache.Some.class"}
		}
		return nil
	})
	c := fake.client(t)
	registered, err := c.AddPartitions(t.Context(), "events", "file:/e", numberedDirs(batchSize+1))
	if len(registered) != batchSize || slices.Contains(registered, "n=003") {
		t.Errorf("reported as registered: %v", registered)
	}
	wantError(t, err, "file:/e/n=003", "Incorrect string value")
	if strings.Contains(err.Error(), "org.apache") {
		t.Errorf("a stack trace in %v", err)
	}
	if got := partitionsIn(t, c, "events"); len(got) != batchSize {
		t.Errorf("%d partitions, want %d", len(got), batchSize)
	}
}

func TestAMetastoreThatRefusesAllIsNotFlooded(t *testing.T) {
	fake := startFake(t, textTable("events", "file:/e", "n"))
	fake.refuseWith(func(*hms.Partition) error { return &hms.MetaException{Message: "Permission denied"} })
	wantError(t, add(t, fake.client(t), "events", "file:/e", numberedDirs(500)), "Permission denied")
	if n := len(fake.batchSizes()); n > 1+2*maxRefusals {
		t.Errorf("%d requests", n)
	}
}

func TestLosingRacesIsSuccess(t *testing.T) {
	fake := startFake(t, textTable("events", "file:/e", "n"))
	losses := 2 // as a batch, and again alone
	fake.refuseWith(func(*hms.Partition) error {
		if losses--; losses >= 0 {
			return &hms.MetaException{Message: "duplicate key value"}
		}
		return nil
	})
	must(t, add(t, fake.client(t), "events", "file:/e", numberedDirs(1)))
}

func TestADirectoryThatDoesNotFitIsReportedAndTheRestAdded(t *testing.T) {
	for dir, want := range map[string]string{
		"":              "does not end with the table's keys (dt, hr)",
		"hr=2":          "does not end",
		"hr=2/dt=1":     "does not end",
		"dt=1/hr=2/sub": "does not end",
		"x/dt=1/hr=1":   "are one partition",
	} {
		c := startFake(t, textTable("events", "file:/e", "dt", "hr")).client(t)
		err := add(t, c, "events", "file:/e", []string{dir, "DT=1/hr=1"})
		wantError(t, err, want)
		if got := partitionsIn(t, c, "events"); fault.IsFatal(err) || len(got) != 1 || got["1|1"] != "file:/e/DT=1/hr=1" {
			t.Errorf("%q: partitions %v after %v", dir, got, err)
		}
	}
}

func TestUnescape(t *testing.T) {
	for name, want := range map[string]string{
		"a%2Fb": "a/b", "%2f": "/", "%252F": "%2F", "100%": "100%", "%2": "%2", "%zz%3D": "%zz=", "a+b": "a+b", "%E9": "é", "上": "上",
	} {
		if got := unescape(name); got != want {
			t.Errorf("unescape(%q) = %q, want %q", name, got, want)
		}
	}
}
