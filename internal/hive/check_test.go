package hive

import (
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"bucketsink/internal/fault"
)

func describe(t *testing.T, change func(*hms.Table)) *Table {
	t.Helper()
	stored := textTable("events", "file:/e", "dt", "hr")
	change(stored)
	table, err := startFake(t, stored).client(t).Table(t.Context(), "events")
	must(t, err)
	return table
}

func wantConfigFault(t *testing.T, err error, parts ...string) {
	t.Helper()
	wantError(t, err, parts...)
	if fault.ExitCode(err) != fault.CodeConfig {
		t.Errorf("not a config fault: %v", err)
	}
}

func TestCheckAcceptsWhatReadsRight(t *testing.T) {
	table := describe(t, func(table *hms.Table) {
		table.Sd.InputFormat = parquetInput
		table.Sd.Cols = append(table.Sd.Cols, &hms.FieldSchema{Name: "geo", Type: "struct<city:string, zip:decimal>"})
	})
	written := mustSchema(t, "ID bigint", "geo struct<City:string,zip:decimal(10,0)>", "only_ours int", "dt date")
	must(t, table.Check(Want{PartitionKeys: []string{"DT", "hr"}, Parquet: true, Schema: written}))
}

func TestCheckNamesEachDisagreement(t *testing.T) {
	keys := []string{"dt", "hr"}
	same := func(*hms.Table) {}
	for want, test := range map[string]struct {
		change func(*hms.Table)
		job    Want
	}{
		"end output.bucket with dt={...}/hr={...}": {same, Want{PartitionKeys: []string{"hr", "dt"}}},
		"output.bucket gives no keys":              {same, Want{}},
		"take the key=value levels out":            {func(s *hms.Table) { s.PartitionKeys = nil }, Want{PartitionKeys: keys}},
		`set output.format = "text"`:               {same, Want{PartitionKeys: keys, Parquet: true}},
		"stored as OrcInputFormat":                 {func(s *hms.Table) { s.Sd.InputFormat = "OrcInputFormat" }, Want{PartitionKeys: keys}},
		"is transactional":                         {func(s *hms.Table) { s.Parameters["transactional"] = "TRUE" }, Want{PartitionKeys: keys}},
		"CLUSTERED BY":                             {func(s *hms.Table) { s.Sd.BucketCols = []string{"id"} }, Want{PartitionKeys: keys}},
		"is bigint, but the job writes int":        {same, Want{PartitionKeys: keys, Schema: mustSchema(t, "Id int")}},
	} {
		wantConfigFault(t, describe(t, test.change).Check(test.job), "hive.table", "default.events", want)
	}
}

func TestSchemaTakesTheTablesColumns(t *testing.T) {
	s, err := describe(t, func(*hms.Table) {}).Schema()
	must(t, err)
	if len(s.Columns) != 2 || s.Columns[1].Name != "tags" || s.Columns[1].Type.String() != "array<string>" {
		t.Errorf("columns %v", s.Columns)
	}
	_, err = describe(t, func(table *hms.Table) { table.Sd.Cols[0].Type = "uniontype<int,string>" }).Schema()
	wantConfigFault(t, err, "hive.table", `"id"`, "output.schema")
}

func TestFieldDelimiter(t *testing.T) {
	for want, serde := range map[string]*hms.SerDeInfo{
		"\x01": {SerializationLib: simpleSerDe},
		"\t":   {SerializationLib: simpleSerDe, Parameters: map[string]string{"serialization.format": "9"}},
		"|":    {SerializationLib: simpleSerDe, Parameters: map[string]string{"field.delim": "||"}},
		"||":   {SerializationLib: "org.apache.hadoop.hive.serde2.MultiDelimitSerDe", Parameters: map[string]string{"field.delim": "||"}},
		",":    {SerializationLib: csvSerDe},
		"":     {SerializationLib: regexSerDe},
	} {
		if got := describe(t, func(table *hms.Table) { table.Sd.SerdeInfo = serde }).FieldDelimiter; got != want {
			t.Errorf("%v: got %q, want %q", serde, got, want)
		}
	}
}
