package warehouse

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"strings"

	"bucketsink/hdfsio"
	"bucketsink/internal/commit"
	"bucketsink/internal/decode"
	"bucketsink/internal/fault"
	"bucketsink/internal/hive"
	"bucketsink/internal/schema"
)

// remembered is a table's columns as last seen. With it, a job that restarts while the metastore is
// down goes on landing. It is only a cache: the metastore's answer always wins.
type remembered struct {
	Version int      `json:"version"`
	Columns []string `json:"columns"` // as output.schema spells them
}

func rememberedPath(table string) string {
	return path.Join(commit.StateDir, "tables", url.PathEscape(table)+".json")
}

func (w *Warehouse) tableColumns(ctx context.Context, name string) (*schema.Schema, error) {
	if w.absent.has(name) {
		return nil, errNoTable()
	}
	table, err := w.fittingTable(ctx, name)
	if fault.IsFatal(err) {
		return nil, err
	}
	if err != nil {
		return w.withoutTable(name, err)
	}
	columns, err := table.Schema()
	if err != nil || w.readOnly {
		return columns, err
	}
	if err := w.remember(name, columns); err != nil {
		return nil, fmt.Errorf("note the columns of table %s: %w", name, err)
	}
	return columns, nil
}

// withoutTable finds the columns of a table that the metastore did not give.
func (w *Warehouse) withoutTable(name string, cause error) (*schema.Schema, error) {
	columns, err := w.recall(name)
	switch {
	case err == nil:
		return columns, nil
	case errors.Is(err, fs.ErrNotExist) && errors.Is(cause, hive.ErrNoTable) && strings.Contains(strings.ToLower(w.table), "{field"):
		// Any record can name a table that will never exist. Waiting for it would stop all the others.
		w.absent.add(name)
		return nil, errNoTable()
	}
	return nil, cause
}

func errNoTable() error {
	return &decode.Bad{Reason: "its Hive table does not exist, so its columns are unknown", Key: "hive.table"}
}

func (w *Warehouse) recall(table string) (*schema.Schema, error) {
	files, err := w.output.Connect()
	if err != nil {
		return nil, err
	}
	defer files.Close()
	content, err := hdfsio.ReadFile(files, rememberedPath(table))
	if err != nil {
		return nil, err
	}
	var last remembered
	if err := json.Unmarshal(content, &last); err != nil {
		return nil, err
	}
	return schema.Parse(last.Columns)
}

func (w *Warehouse) remember(table string, columns *schema.Schema) error {
	now := remembered{Version: commit.Version}
	for _, column := range columns.Columns {
		now.Columns = append(now.Columns, schema.Quote(column.Name)+" "+column.Type.DDL())
	}
	content, err := json.Marshal(now)
	if err != nil {
		return err
	}
	files, err := w.output.Connect()
	if err != nil {
		return err
	}
	defer files.Close()
	file := rememberedPath(table)
	if before, err := hdfsio.ReadFile(files, file); err == nil && bytes.Equal(before, content) {
		return nil
	}
	if err := files.MkdirAll(path.Dir(file)); err != nil {
		return err
	}
	fresh := file + "." + rand.Text()
	if err := hdfsio.WriteFile(files, fresh, content); err != nil {
		return errors.Join(err, files.Remove(fresh))
	}
	return files.Rename(fresh, file)
}
