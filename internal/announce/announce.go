// Package announce tells Hive and the scheduler about a subtask's buckets: the partition first, then the marker.
package announce

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"

	"bucketsink/hdfsio"
	"bucketsink/internal/commit"
	"bucketsink/internal/done"
)

// Catalog is the Hive metastore.
type Catalog interface {
	// AddPartitions registers bucket directories with a table. It is safe to repeat.
	AddPartitions(ctx context.Context, table string, dirs []string) error
}

// Options say what is announced.
type Options struct {
	Marker   string  // empty for no markers
	Catalog  Catalog // nil for no Hive
	WhenDone bool    // a partition is registered when its bucket is complete, not at its first file
}

// NeedsTime reports whether anything waits for a bucket to be complete.
func (o Options) NeedsTime() bool { return o.Marker != "" || o.Catalog != nil && o.WhenDone }

// Announcer announces for one subtask. All that it does is safe to repeat, and needs no ownership:
// it acts only on what checkpoints have promised.
type Announcer struct {
	Options
	Files  hdfsio.FS
	Store  *commit.Store
	Layout *commit.Layout
}

// Result is what one round got done, to be handed to commit.Ledger.Announced.
type Result struct {
	Registered []commit.Unannounced
	Finished   []commit.Unannounced
	Marked     int
}

// Announce does what is due for the entries of a subtask whose own checkpoint is done through own.
// A failure holds up only the entries that it touches, so the Result counts even with an error.
func (a *Announcer) Announce(ctx context.Context, entries []commit.Unannounced, own time.Time) (Result, error) {
	var result Result
	through, unread := a.doneThrough(entries, own)
	entries = slices.Clone(entries)
	dropped, unregistered := a.register(ctx, entries, through)
	for _, entry := range entries {
		switch {
		case dropped[entry.Bucket.Dir]:
			result.Finished = append(result.Finished, entry)
		case a.needsPartition(entry):
		case a.Marker == "" || entry.Bucket.End.IsZero():
			result.Finished = append(result.Finished, entry)
		case done.Covers(through, entry.Bucket):
			if err := a.mark(entry.Bucket.Dir); err != nil {
				return result, errors.Join(unregistered, fmt.Errorf("mark bucket %q as done: %w", entry.Bucket.Dir, err))
			}
			result.Finished = append(result.Finished, entry)
			result.Marked++
		case entry.Registered:
			result.Registered = append(result.Registered, entry)
		}
	}
	return result, errors.Join(unread, unregistered)
}

// doneThrough is the least promise of all the job's subtasks. It is read only if it could matter.
func (a *Announcer) doneThrough(entries []commit.Unannounced, own time.Time) (time.Time, error) {
	least := own
	for subtask := range a.Layout.Parallelism {
		if !slices.ContainsFunc(entries, func(entry commit.Unannounced) bool { return done.Covers(least, entry.Bucket) }) {
			return time.Time{}, nil
		}
		sibling, err := a.Store.Peek(a.Layout, subtask)
		if err != nil {
			return time.Time{}, fmt.Errorf("read how far subtask %d is done: %w", subtask, err)
		}
		if sibling.DoneThrough.Before(least) {
			least = sibling.DoneThrough
		}
	}
	return least, nil
}

func (a *Announcer) needsPartition(entry commit.Unannounced) bool {
	return a.Catalog != nil && entry.Bucket.Table != "" && !entry.Registered
}

// register adds the partitions that are due, and notes that in entries.
// It returns the directories that turned out to have been dropped by a user.
func (a *Announcer) register(ctx context.Context, entries []commit.Unannounced, through time.Time) (map[string]bool, error) {
	dropped, due := map[string]bool{}, map[string][]*commit.Unannounced{}
	for i, entry := range entries {
		if !a.needsPartition(entry) || a.WhenDone && !entry.Bucket.End.IsZero() && !done.Covers(through, entry.Bucket) {
			continue
		}
		// The metastore would create a missing directory, and on a failure delete it with whatever had landed there.
		switch _, err := a.Files.Stat(entry.Bucket.Dir); {
		case errors.Is(err, fs.ErrNotExist):
			dropped[entry.Bucket.Dir] = true
		case err != nil:
			return dropped, err
		default:
			due[entry.Bucket.Table] = append(due[entry.Bucket.Table], &entries[i])
		}
	}
	var first error
	for _, table := range slices.Sorted(maps.Keys(due)) {
		first = cmp.Or(first, a.addPartitions(ctx, table, due[table]))
	}
	return dropped, first
}

func (a *Announcer) addPartitions(ctx context.Context, table string, entries []*commit.Unannounced) error {
	var dirs []string
	for _, entry := range entries {
		dirs = append(dirs, entry.Bucket.Dir)
	}
	err := a.Catalog.AddPartitions(ctx, table, dirs)
	for _, entry := range entries {
		entry.Registered = err == nil
	}
	return err
}

func (a *Announcer) mark(dir string) error {
	err := hdfsio.WriteFile(a.Files, path.Join(dir, a.Marker), nil)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return nil
	}
	if _, gone := a.Files.Stat(dir); errors.Is(gone, fs.ErrNotExist) {
		return nil // a user has dropped the bucket: there is nothing left to announce
	}
	return err
}
