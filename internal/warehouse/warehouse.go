// Package warehouse ties a job to the tables that read its output: their columns and their partitions.
package warehouse

import (
	"context"
	"strings"
	"sync"

	"bucketsink/hdfsio"
	"bucketsink/internal/avro"
	"bucketsink/internal/hive"
	"bucketsink/internal/route"
	"bucketsink/internal/schema"
)

// Warehouse answers for a job's Hive tables and its schema registry. It is safe for concurrent use.
type Warehouse struct {
	metastore *hive.Client // nil without hive.metastore
	registry  *avro.Registry
	output    *hdfsio.Output
	table     string
	want      hive.Want
	readOnly  bool

	fitting sync.Map // the names of the tables that have been checked
	absent  absences
}

// Options are the parts of a config that bear on tables.
type Options struct {
	Hive     hive.Options
	Route    route.Options
	Output   *hdfsio.Output
	ReadOnly bool // nothing is written to the output
}

// Open returns a job's warehouse, and the routing plan that takes its columns from it. It does no I/O.
func Open(options Options) (*Warehouse, *route.Plan, error) {
	w := &Warehouse{
		registry: options.Route.Input.Registry, output: options.Output, table: options.Hive.Table, readOnly: options.ReadOnly,
		want: hive.Want{Parquet: options.Route.Parquet, Schema: options.Route.Schema},
	}
	options.Route.Schemas = w.Columns
	plan, err := route.Compile(options.Route)
	if err != nil || len(options.Hive.Metastores) == 0 {
		return w, plan, err
	}
	w.metastore = hive.NewClient(options.Hive)
	w.want.PartitionKeys, err = plan.PartitionKeys()
	return w, plan, err
}

// Close drops the connection to the metastore.
func (w *Warehouse) Close() {
	if w.HasMetastore() {
		w.metastore.Close()
	}
}

// HasMetastore reports whether the job registers partitions.
func (w *Warehouse) HasMetastore() bool { return w.metastore != nil }

// CheckTable returns a config fault if the job's table would not read its files. Tables that are
// named after topics or fields are not known in advance, and are checked when they are first used.
func (w *Warehouse) CheckTable(ctx context.Context) error {
	if !w.HasMetastore() || strings.Contains(w.table, "{") {
		return nil
	}
	_, err := w.fittingTable(ctx, w.table)
	return err
}

func (w *Warehouse) fittingTable(ctx context.Context, name string) (*hive.Table, error) {
	table, err := w.metastore.Table(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := table.Check(w.want); err != nil {
		return nil, err
	}
	w.fitting.Store(name, true)
	return table, nil
}

// AddPartitions implements announce.Catalog.
func (w *Warehouse) AddPartitions(ctx context.Context, table string, dirs []string) ([]string, error) {
	if _, checked := w.fitting.Load(table); !checked {
		if _, err := w.fittingTable(ctx, table); err != nil {
			return nil, err
		}
	}
	return w.metastore.AddPartitions(ctx, table, w.output.URL(), dirs)
}

// Columns gives those of Parquet files with no output.schema: the Hive table's, else the registry's latest.
func (w *Warehouse) Columns(ctx context.Context, table, topic string) (*schema.Schema, error) {
	if w.HasMetastore() {
		return w.tableColumns(ctx, table)
	}
	return w.registry.LatestColumns(ctx, topic)
}
