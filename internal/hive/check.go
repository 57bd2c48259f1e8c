package hive

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"bucketsink/internal/fault"
	"bucketsink/internal/schema"
)

const mendByDDL = "create the table with the statement that `bucketsink ddl` prints"

// Want is what a job needs of its table.
type Want struct {
	PartitionKeys []string // of the trailing key=value levels of the bucket, in order
	Parquet       bool
	Schema        *schema.Schema // nil if the job has none of its own
}

// Check reports, as config faults, each reason why the table would not read the job's files right.
// A column that only one side has is no fault: readers skip it, or see null.
func (t *Table) Check(want Want) error {
	return errors.Join(t.checkKind(), t.checkKeys(want.PartitionKeys), t.checkFormat(want.Parquet), t.checkTypes(want.Schema))
}

func (t *Table) checkKind() error {
	switch {
	case t.transactional:
		return fault.Config("hive.table: %s is transactional, so it takes only files that Hive wrote", t.Name).WithMend(mendByDDL)
	case t.bucketed:
		return fault.Config("hive.table: %s is CLUSTERED BY a hash, and the job's files are not", t.Name).WithMend(mendByDDL)
	default:
		return nil
	}
}

func (t *Table) checkKeys(keys []string) error {
	if slices.EqualFunc(t.PartitionKeys, keys, strings.EqualFold) {
		return nil
	}
	problem := fault.Config("hive.table: %s is partitioned by %s, but output.bucket gives %s",
		t.Name, listKeys(t.PartitionKeys), listKeys(keys))
	if len(t.PartitionKeys) == 0 {
		return problem.WithMend("take the key=value levels out of output.bucket, or %s", mendByDDL)
	}
	return problem.WithMend("end output.bucket with %s={...}, or %s", strings.Join(t.PartitionKeys, "={...}/"), mendByDDL)
}

func listKeys(keys []string) string {
	if len(keys) == 0 {
		return "no keys"
	}
	return "(" + strings.Join(keys, ", ") + ")"
}

func (t *Table) checkFormat(parquet bool) error {
	written := Text
	if parquet {
		written = Parquet
	}
	if t.Format == written {
		return nil
	}
	problem := fault.Config("hive.table: %s is stored as %s, but the job writes %s", t.Name, cmp.Or(t.Format, "no files"), written)
	if t.Format == Text || t.Format == Parquet {
		return problem.WithMend("set output.format = %q, or %s", t.Format, mendByDDL)
	}
	return problem.WithMend(mendByDDL)
}

func (t *Table) checkTypes(written *schema.Schema) error {
	if written == nil {
		return nil
	}
	types := map[string]*schema.Type{}
	for _, column := range written.Columns {
		types[strings.ToLower(column.Name)] = column.Type
	}
	var faults []error
	for _, column := range t.Columns {
		if own, shared := types[strings.ToLower(column.Name)]; shared && !isSameType(column.Type, own) {
			faults = append(faults, fault.Config("hive.table: the column %q of %s is %s, but the job writes %s",
				column.Name, t.Name, column.Type, own).WithMend("give it the same type in output.schema and in the table"))
		}
	}
	return errors.Join(faults...)
}

func isSameType(text string, own *schema.Type) bool {
	if parsed, err := schema.ParseType(text); err == nil {
		text = parsed.String()
	}
	return strings.EqualFold(text, own.String())
}

// Schema returns the table's columns, for a job that has no output.schema.
func (t *Table) Schema() (*schema.Schema, error) {
	const mend = "list the columns to write in output.schema"
	columns := make([]schema.Column, len(t.Columns))
	for i, column := range t.Columns {
		parsed, err := schema.ParseType(column.Type)
		if err != nil {
			return nil, fault.Config("hive.table: the column %q of %s: %w", column.Name, t.Name, err).WithMend(mend)
		}
		columns[i] = schema.Column{Name: column.Name, Type: parsed}
	}
	s, err := schema.New(columns)
	if err != nil {
		return nil, fault.Config("hive.table: %s: %w", t.Name, err).WithMend(mend)
	}
	return s, nil
}
