package hive

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"
)

const (
	batchSize = 20 // a slow metastore adds these well within a request's time
	// maxRefusals tells a few partitions that the metastore will not take from a metastore that takes none.
	maxRefusals = 10
)

// AddPartitions registers dirs, which are relative to outputURL. Both are paths as Hadoop spells
// them, where % is a character like any other. A partition that exists is left as it is, wherever
// it points. After an error some may have been added, and the call is safe to repeat.
//
// Each directory must exist: the metastore creates a missing one, and if the request then fails it
// deletes it again, with whatever has landed there.
func (c *Client) AddPartitions(ctx context.Context, table, outputURL string, dirs []string) error {
	if len(dirs) == 0 {
		return nil
	}
	stored, err := c.getTable(ctx, table)
	if err != nil || len(stored.PartitionKeys) == 0 {
		return err
	}
	partitions, unfit := partitionsOf(stored, outputURL, dirs)
	if err := errors.Join(unfit, c.addAll(ctx, partitions)); err != nil {
		return fmt.Errorf("add partitions to the Hive table %q: %w", table, err)
	}
	return nil
}

// addAll splits a refused batch up, so that one partition does not keep the others out.
func (c *Client) addAll(ctx context.Context, partitions []*hms.Partition) error {
	var refusals []error
	for batch := range slices.Chunk(partitions, batchSize) {
		err := c.add(ctx, batch)
		if isRefusal(err) {
			refusals, err = c.addSingly(ctx, batch, refusals)
		}
		if err != nil {
			return err
		}
		if len(refusals) == maxRefusals {
			break
		}
	}
	if len(refusals) > 0 {
		return refusals[0]
	}
	return nil
}

func (c *Client) addSingly(ctx context.Context, batch []*hms.Partition, refusals []error) ([]error, error) {
	for single := range slices.Chunk(batch, 1) {
		err := c.add(ctx, single)
		if isRefusal(err) {
			// Whoever loses a race to add it gets the database's own error, in spite of IfNotExists.
			err = c.add(ctx, single)
		}
		if isRefusal(err) {
			refusals = append(refusals, fmt.Errorf("%s: %w", single[0].Sd.Location, err))
		} else if err != nil {
			return refusals, err
		}
		if len(refusals) == maxRefusals {
			break
		}
	}
	return refusals, nil
}

func (c *Client) add(ctx context.Context, partitions []*hms.Partition) error {
	batch := &hms.AddPartitionsRequest{
		DbName: partitions[0].DbName, TblName: partitions[0].TableName, Parts: partitions, IfNotExists: true,
	}
	return c.do(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.AddPartitionsReq(ctx, batch)
		return err
	})
}

// partitionsOf returns a partition for each directory that fits the table, and why the first
// that does not fit was left out.
func partitionsOf(table *hms.Table, outputURL string, dirs []string) (partitions []*hms.Partition, unfit error) {
	keys := keysOf(table)
	taken := map[string]string{} // the directory of each list of values
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		values, err := valuesOf(dir, keys)
		id := fmt.Sprintf("%q", values)
		if other, clash := taken[id]; clash {
			err = fmt.Errorf("%s and %s are one partition, and readers see only the first\n"+
				"  make each level of output.bucket a key=value, or a part of hive.table", other, dir)
		}
		if err == nil {
			taken[id] = dir
			partitions = append(partitions, newPartition(table, values, strings.TrimSuffix(outputURL, "/")+"/"+dir))
		} else if unfit == nil {
			unfit = err
		}
	}
	return partitions, unfit
}

func newPartition(table *hms.Table, values []string, location string) *hms.Partition {
	storage := *table.Sd
	storage.Location = location
	partition := hms.NewPartition()
	partition.DbName, partition.TableName, partition.Values, partition.Sd = table.DbName, table.TableName, values, &storage
	return partition
}

// valuesOf reads the last levels of dir, which must be key=value for each of keys.
func valuesOf(dir string, keys []string) ([]string, error) {
	levels := strings.Split(dir, "/")
	levels = levels[max(0, len(levels)-len(keys)):]
	var values []string
	for i, level := range levels {
		if key, value, ok := strings.Cut(level, "="); ok && strings.EqualFold(unescape(key), keys[i]) {
			values = append(values, unescape(value))
		}
	}
	if len(values) != len(keys) {
		return nil, fmt.Errorf("%s does not end with the table's keys %s\n  make output.bucket and the table agree", dir, listKeys(keys))
	}
	return values, nil
}

// unescape is Hive's: %XX is the character with that number, and any other % stands for itself.
func unescape(name string) string {
	var text strings.Builder
	for i := 0; i < len(name); i++ {
		if name[i] == '%' && i+2 < len(name) {
			if code, err := strconv.ParseUint(name[i+1:i+3], 16, 8); err == nil {
				text.WriteRune(rune(code))
				i += 2
				continue
			}
		}
		text.WriteByte(name[i])
	}
	return text.String()
}
