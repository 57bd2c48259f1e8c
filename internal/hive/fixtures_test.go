package hive

import (
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"

	"bucketsink/internal/schema"
)

const (
	textInput    = "org.apache.hadoop.mapred.TextInputFormat"
	parquetInput = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
)

// textTable is an external table of tab-separated text in the database "default".
func textTable(name, location string, keys ...string) *hms.Table {
	table := hms.NewTable()
	table.DbName, table.TableName, table.TableType = "default", name, "EXTERNAL_TABLE"
	table.Parameters = map[string]string{"EXTERNAL": "TRUE"}
	table.Sd = &hms.StorageDescriptor{
		Cols:         []*hms.FieldSchema{{Name: "id", Type: "bigint"}, {Name: "tags", Type: "array<string>"}},
		Location:     location,
		InputFormat:  textInput,
		OutputFormat: "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
		SerdeInfo:    &hms.SerDeInfo{SerializationLib: simpleSerDe, Parameters: map[string]string{"field.delim": "\t"}},
	}
	for _, key := range keys {
		table.PartitionKeys = append(table.PartitionKeys, &hms.FieldSchema{Name: key, Type: "string"})
	}
	return table
}

func newTestClient(t *testing.T, options Options) *Client {
	t.Helper()
	client := NewClient(options)
	t.Cleanup(client.Close)
	return client
}

func mustSchema(t *testing.T, columns ...string) *schema.Schema {
	t.Helper()
	s, err := schema.Parse(columns)
	must(t, err)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q: %v", part, err)
		}
	}
}
