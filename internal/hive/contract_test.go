package hive

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	hms "github.com/beltran/gohive/hive_metastore"
	"golang.org/x/sync/errgroup"

	"bucketsink/internal/fault"
)

// testContract holds for the fake metastore and for real ones.
func testContract(t *testing.T, options Options) {
	for name, test := range map[string]func(*testing.T, *Client){
		"describes a table":              describesTable,
		"misses a table":                 missesTable,
		"adds partitions once":           addsPartitionsOnce,
		"adds many partitions in a race": addsPartitionsInRace,
	} {
		t.Run(name, func(t *testing.T) { test(t, newTestClient(t, options)) })
	}
}

func describesTable(t *testing.T, c *Client) {
	location := "file:" + t.TempDir()
	createTable(t, c, textTable("described", location, "dt", "hr"))
	got, err := c.Table(t.Context(), "described")
	must(t, err)
	want := &Table{
		Name: "default.described", Columns: []Column{{"id", "bigint"}, {"tags", "array<string>"}},
		PartitionKeys: []string{"dt", "hr"}, Location: location, Format: Text, FieldDelimiter: "\t",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func missesTable(t *testing.T, c *Client) {
	for _, name := range []string{"absent", "nowhere.absent"} {
		_, lookup := c.Table(t.Context(), name)
		for _, err := range []error{lookup, add(t, c, name, "file:/x", []string{"dt=1"})} {
			wantError(t, err, "hive.table", name, "bucketsink ddl")
			if !errors.Is(err, ErrNoTable) || fault.IsFatal(err) {
				t.Errorf("want a retryable ErrNoTable, got %v", err)
			}
		}
	}
}

func addsPartitionsOnce(t *testing.T, c *Client) {
	root := t.TempDir()
	createTable(t, c, textTable("cities", "file:"+root, "dt", "city"))
	want := map[string]string{}
	var dirs []string
	for level, value := range map[string]string{
		"a%2Fb": "a/b", "100%25": "100%", "%252F": "%2F", "12%3A30": "12:30", "a b+c": "a b+c", "上海": "上海",
		"Oslo": "Oslo", "oslo": "oslo", "__HIVE_DEFAULT_PARTITION__": "__HIVE_DEFAULT_PARTITION__",
	} {
		dir := "events/dt=1/city=" + level
		dirs, want["1|"+value] = append(dirs, dir, dir), "file:"+root+"/"+dir
		land(t, root, dir, "")
	}
	for range 2 {
		must(t, add(t, c, "default.cities", "file:"+root+"/", dirs))
		if got := partitionsIn(t, c, "cities"); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
	const twin, fresh = "Events/dt=1/city=a%2Fb", "Events/dt=2/city=a%2Fb"
	land(t, root, twin, "")
	land(t, root, fresh, "")
	registered, err := c.AddPartitions(t.Context(), "cities", "file://"+root, []string{twin, fresh})
	wantError(t, err, "events/dt=1/city=a%2Fb and "+twin+" are one partition")
	if len(registered) != 1 || registered[0] != fresh {
		t.Errorf("reported as registered: %v", registered)
	}
}

func addsPartitionsInRace(t *testing.T, c *Client) {
	root := t.TempDir()
	createTable(t, c, textTable("raced", "file:"+root, "n"))
	var dirs []string
	for n := range batchSize + 3 {
		dirs = append(dirs, fmt.Sprintf("n=%d", n))
		land(t, root, dirs[n], "")
	}
	var racers errgroup.Group
	for range 2 {
		racers.Go(func() error { return add(t, c, "raced", "file:"+root, dirs) })
	}
	must(t, racers.Wait())
	files, err := filepath.Glob(root + "/*/part-0-0")
	must(t, err)
	if got := partitionsIn(t, c, "raced"); len(got) != len(dirs) || len(files) != len(dirs) {
		t.Errorf("%d partitions and %d files, want %d of each", len(got), len(files), len(dirs))
	}
}

func land(t *testing.T, root, dir, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Join(root, dir), 0o755))
	must(t, os.WriteFile(filepath.Join(root, dir, "part-0-0"), []byte(text), 0o644))
}

func createTable(t *testing.T, c *Client, table *hms.Table) {
	t.Helper()
	must(t, c.do(t.Context(), func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		return api.CreateTable(ctx, table)
	}))
}

// partitionsIn maps each partition's values, joined by "|", to its location.
func partitionsIn(t *testing.T, c *Client, table string) map[string]string {
	t.Helper()
	locations := map[string]string{}
	must(t, c.do(t.Context(), func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		partitions, err := api.GetPartitions(ctx, "default", table, -1)
		for _, partition := range partitions {
			locations[strings.Join(partition.Values, "|")] = partition.Sd.Location
			if partition.Sd.InputFormat != textInput || partition.Sd.SerdeInfo.Parameters["field.delim"] != "\t" {
				t.Errorf("partition %v is not stored as its table is: %v", partition.Values, partition.Sd)
			}
		}
		return err
	}))
	return locations
}
