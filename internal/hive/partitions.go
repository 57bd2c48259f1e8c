package hive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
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

// AddPartitions registers dirs, which are relative to outputURL, and returns those that now are
// registered. Both are paths as Hadoop spells them, where % is a character like any other.
// A partition that exists is left as it is. The call is safe to repeat.
//
// Each directory must exist: the metastore creates a missing one, and if the request then fails it
// deletes it again, with whatever has landed there.
func (c *Client) AddPartitions(ctx context.Context, table, outputURL string, dirs []string) ([]string, error) {
	if len(dirs) == 0 {
		return nil, nil
	}
	stored, err := c.getTable(ctx, table)
	if err != nil {
		return nil, err
	}
	if len(stored.PartitionKeys) == 0 {
		return dirs, nil
	}
	a := &addition{client: c, table: stored, root: strings.TrimSuffix(outputURL, "/") + "/"}
	partitions, unfit := partitionsOf(stored, outputURL, dirs)
	// In a new order each time, so that those that are refused cannot always come first and end the call.
	rand.Shuffle(len(partitions), func(i, j int) { partitions[i], partitions[j] = partitions[j], partitions[i] })
	failed := a.addAll(ctx, partitions)
	if err := errors.Join(unfit, failed, cmp.Or(a.refusals...)); err != nil {
		return a.registered, fmt.Errorf("add partitions to the Hive table %q: %w", table, err)
	}
	return a.registered, nil
}

// addition is one call of AddPartitions.
type addition struct {
	client     *Client
	table      *hms.Table
	root       string
	registered []string
	refusals   []error
}

// addAll splits a refused batch up, so that one partition does not keep the others out.
func (a *addition) addAll(ctx context.Context, partitions []*hms.Partition) error {
	for batch := range slices.Chunk(partitions, batchSize) {
		err := a.add(ctx, batch)
		if isRefusal(err) {
			err = a.addSingly(ctx, batch)
		}
		if err != nil || len(a.refusals) >= maxRefusals {
			return err
		}
	}
	return nil
}

func (a *addition) addSingly(ctx context.Context, batch []*hms.Partition) error {
	for single := range slices.Chunk(batch, 1) {
		err := a.add(ctx, single)
		if isRefusal(err) {
			// Whoever loses a race to add it gets the database's own error, in spite of IfNotExists.
			err = a.add(ctx, single)
		}
		if isRefusal(err) {
			a.refusals, err = append(a.refusals, fmt.Errorf("%s: %w", single[0].Sd.Location, err)), nil
		}
		if err != nil || len(a.refusals) >= maxRefusals {
			return err
		}
	}
	return nil
}

func (a *addition) add(ctx context.Context, partitions []*hms.Partition) error {
	batch := &hms.AddPartitionsRequest{DbName: a.table.DbName, TblName: a.table.TableName, Parts: partitions, IfNotExists: true}
	err := a.client.do(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) error {
		_, err := api.AddPartitionsReq(ctx, batch)
		return err
	})
	for i := 0; err == nil && i < len(partitions); i++ {
		err = a.confirm(ctx, partitions[i])
	}
	return err
}

// confirm notices a partition that another of the output's directories has taken, as when two values
// give one table's name. One that a user has pointed anywhere else is theirs.
func (a *addition) confirm(ctx context.Context, wanted *hms.Partition) error {
	dir := strings.TrimPrefix(wanted.Sd.Location, a.root)
	if strings.Count(dir, "/") < len(wanted.Values) { // the values alone make the directory
		a.registered = append(a.registered, dir)
		return nil
	}
	var found *hms.Partition
	err := a.client.do(ctx, func(ctx context.Context, api *hms.ThriftHiveMetastoreClient) (err error) {
		found, err = api.GetPartition(ctx, a.table.DbName, a.table.TableName, wanted.Values)
		return err
	})
	if err != nil {
		return err
	}
	if other, ours := strings.CutPrefix(pathOf(found.Sd.Location), pathOf(a.root)); ours && other != dir {
		a.refusals = append(a.refusals, errOnePartition(other, dir))
	} else {
		a.registered = append(a.registered, dir)
	}
	return nil
}

// pathOf drops the scheme and the authority, which the metastore may spell in its own way.
func pathOf(location string) string {
	_, path, _ := strings.Cut(location, ":")
	if rest, hasAuthority := strings.CutPrefix(path, "//"); hasAuthority {
		return rest[max(0, strings.Index(rest, "/")):]
	}
	return path
}

func errOnePartition(first, second string) error {
	return fmt.Errorf("%s and %s are one partition, and readers see only the first\n"+
		"  move the files of the second there, and see that each value in output.bucket gives a table or partition of its own", first, second)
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
			err = errOnePartition(other, dir)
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
