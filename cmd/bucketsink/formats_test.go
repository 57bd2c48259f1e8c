package main

import (
	"slices"
	"strings"
	"testing"

	"bucketsink/internal/format"
	"bucketsink/internal/record"
	"bucketsink/internal/schema"
	"bucketsink/internal/schema/schematest"
)

// wantRows checks the rows of a Parquet file, as JSON and in order.
func (j *testJob) wantRows(name string, want ...string) {
	j.t.Helper()
	var got []string
	content := j.files()[name]
	err := format.Read(name, strings.NewReader(content), int64(len(content)), func(rows record.Rows) error {
		got = slices.Concat(got, schematest.Render(rows.(*schema.Columns)))
		return nil
	})
	if err != nil {
		j.t.Fatal(err)
	}
	schematest.Equal(j.t, got, want)
}

// In GBK the second byte of 億 is "|", and that of 誠 a backslash.
const (
	gbkCells = "\x83\x7c|2024-03-01 09:30:00"
	gbkJSON  = "{\"name\":\"\xd5\x5c\",\"ts\":\"2024-03-01 09:30:00\"}"
)

func TestGBKKeepsItsBytesInTextAndIsUTF8InParquetAndPaths(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		input       []string
		value, name string
	}{
		{[]string{"input.format=delimited", "input.separator=|", `input.columns=["name", "ts"]`}, gbkCells, "億"},
		{[]string{"input.format=json"}, gbkJSON, "誠"},
	} {
		newJob := func(t *testing.T) *testJob {
			t.Parallel()
			j := newTestJob(t, 1, byEventTime)
			j.set(append(c.input, "input.charset=GBK", "output.bucket={field:name}/{time:yyyy-MM-dd}")...)
			j.kafka.ProduceValues(partition(0), c.value)
			return j
		}
		t.Run(c.input[0]+" to text", func(t *testing.T) {
			j := newJob(t)
			j.runOnce()
			j.wantFiles(c.name + "/2024-03-01/part-0-0")
			j.wantLines([]string{c.value})
		})
		t.Run(c.input[0]+" to Parquet", func(t *testing.T) {
			j := newJob(t)
			j.set("output.format=parquet", `output.schema=["name string", "ts timestamp"]`)
			j.runOnce()
			j.wantRows(c.name+"/2024-03-01/part-0-0.snappy.parquet", `{"name":"`+c.name+`","ts":"2024-03-01T09:30:00Z","_extra":null}`)
		})
	}
}
