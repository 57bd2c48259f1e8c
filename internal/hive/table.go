package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"
)

// Format is how a table's files are stored: Text, Parquet, or the name of another input format's class.
type Format string

// The formats that a job can write.
const (
	Text    Format = "text"
	Parquet Format = "parquet"
)

// Column is a column as the metastore spells it.
type Column struct {
	Name, Type string
}

// Table is what the metastore knows of a table.
type Table struct {
	Name           string   // database.table
	Columns        []Column // without the partition keys
	PartitionKeys  []string
	Location       string
	Format         Format
	FieldDelimiter string // empty unless the table splits its lines at one

	transactional, bucketed bool
}

// Table looks a table up. A name with no database is in "default".
func (c *Client) Table(ctx context.Context, name string) (*Table, error) {
	stored, err := c.getTable(ctx, name)
	if err != nil {
		return nil, err
	}
	t := &Table{
		Name:           stored.DbName + "." + stored.TableName,
		PartitionKeys:  keysOf(stored),
		Location:       stored.Sd.Location,
		Format:         formatOf(stored.Sd.InputFormat),
		FieldDelimiter: delimiterOf(stored),
		transactional:  strings.EqualFold(stored.Parameters["transactional"], "true"),
		bucketed:       len(stored.Sd.BucketCols) > 0,
	}
	for _, column := range stored.Sd.Cols {
		t.Columns = append(t.Columns, Column{Name: column.Name, Type: column.Type})
	}
	return t, nil
}

// getTable returns a table that has a storage descriptor.
func (c *Client) getTable(ctx context.Context, name string) (*hms.Table, error) {
	query := hms.NewGetTableRequest()
	query.DbName, query.TblName = splitName(name)
	// Without this claim the metastore hides such a table behind an error, and Check could not name it.
	query.Capabilities = &hms.ClientCapabilities{Values: []hms.ClientCapability{hms.ClientCapability_INSERT_ONLY_TABLES}}
	var result *hms.GetTableResult_
	err := c.do(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
		result, err = api.GetTableReq(ctx, query)
		return err
	})
	name = query.DbName + "." + query.TblName
	if _, missing := errors.AsType[*hms.NoSuchObjectException](err); missing {
		return nil, fmt.Errorf("hive.table: %w: %q\n  create it with the statement that `bucketsink ddl` prints", ErrNoTable, name)
	}
	if err == nil && (result == nil || result.Table == nil || result.Table.Sd == nil) {
		err = errors.New("the reply does not say how it is stored")
	}
	if err != nil {
		return nil, fmt.Errorf("look up the Hive table %q: %w", name, err)
	}
	return result.Table, nil
}

func splitName(name string) (database, table string) {
	if database, table, qualified := strings.Cut(name, "."); qualified {
		return database, table
	}
	return "default", name
}

func keysOf(table *hms.Table) []string {
	var keys []string
	for _, key := range table.PartitionKeys {
		keys = append(keys, key.Name)
	}
	return keys
}

func formatOf(inputFormat string) Format {
	switch {
	case strings.HasSuffix(inputFormat, "ParquetInputFormat") && !strings.Contains(inputFormat, "Hoodie"):
		return Parquet // Hudi's reads only the files of its own commits
	case strings.HasSuffix(inputFormat, "TextInputFormat"):
		return Text
	default:
		return Format(inputFormat)
	}
}

// delimiterOf follows Hive: a table's properties override its SerDe's.
func delimiterOf(table *hms.Table) string {
	serde := table.Sd.SerdeInfo
	if serde == nil {
		return ""
	}
	property := func(name string) string { return cmp.Or(table.Parameters[name], serde.Parameters[name]) }
	switch {
	case serde.SerializationLib == csvSerDe:
		return cmp.Or(property("separatorChar"), ",")
	case strings.HasSuffix(serde.SerializationLib, ".MultiDelimitSerDe"):
		return property("field.delim")
	case serde.SerializationLib == simpleSerDe:
		delimiter := cmp.Or(property("field.delim"), property("serialization.format"), "\x01")
		if code, err := strconv.ParseInt(delimiter, 10, 8); err == nil {
			return string([]byte{byte(code)})
		}
		return delimiter[:1]
	default:
		return ""
	}
}
