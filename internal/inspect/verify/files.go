package verify

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"time"

	"bucketsink/internal/commit"
	"bucketsink/internal/format"
	"bucketsink/internal/inspect"
	"bucketsink/internal/record"
)

// source is a finished file, or the committed length of a part.
type source struct {
	dir, name string // the name tells the codec
	length    int64
	locate    func() (path string, err error)
}

// findings are the rows of one file. They are kept apart, because its reading may have to start again.
type findings map[*bucket]tally

func (f findings) add(b *bucket, rows tally) {
	sum := f[b]
	sum.add(rows, 1)
	f[b] = sum
}

func (a *audit) tallyFiles(ctx context.Context, taken *cut) error {
	for _, dir := range taken.unsettled {
		a.bucket(dir, time.Time{}).unsettled = true
	}
	sources := slices.Concat(a.stagedSources(taken), a.finishedSources(taken))
	for _, s := range sources {
		a.Progress.AllBytes.Add(s.length)
	}
	for _, s := range sources {
		found, err := a.readSource(ctx, s)
		if _, outage := errors.AsType[routingError](err); outage || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if b := a.bucket(s.dir, time.Time{}); err != nil {
			b.unreadable = append(b.unreadable, err)
		}
		for b, rows := range found {
			b.found.add(rows, 1)
		}
		a.Progress.Bytes.Add(s.length)
	}
	return nil
}

func (a *audit) finishedSources(taken *cut) (sources []source) {
	for _, dir := range slices.Sorted(maps.Keys(taken.finished)) {
		for _, f := range taken.finished[dir] {
			name, isOlder := path.Join(dir, f.Name), f.Modified.Before(a.began)
			if f.subtask != notAPart && !isOlder {
				sources = append(sources, source{dir: dir, name: name, length: f.Size, locate: func() (string, error) { return name, nil }})
				continue
			}
			if a.foreign.Files++; a.foreign.Example == "" {
				a.foreign.Example = name
			}
			if !isOlder {
				a.bucket(dir, time.Time{}).rewritten += f.Size
			}
		}
	}
	return sources
}

func (a *audit) stagedSources(taken *cut) (sources []source) {
	for subtask, snapshot := range taken.Subtasks {
		ahead := map[string]int{}
		for _, part := range snapshot.Staged {
			dir, turn := part.Bucket.Dir, ahead[part.Bucket.Dir]
			if _, wanted := a.calendar.reads(dir); wanted {
				sources = append(sources, source{
					dir: dir, name: path.Join(snapshot.Dir, part.Staged) + part.Suffix, length: part.Length,
					locate: func() (string, error) { return a.locatePart(taken, subtask, part, turn) },
				})
			}
			ahead[dir]++
		}
	}
	return sources
}

// locatePart follows a part that was staged at the cut. A bucket's parts are published in order, so
// the one with so many ahead of it is, of its subtask's new files there, the one with as many ahead.
func (a *audit) locatePart(taken *cut, subtask int, part commit.Part, ahead int) (string, error) {
	staged := path.Join(taken.Subtasks[subtask].Dir, part.Staged)
	if _, err := a.Files.Stat(staged); err == nil {
		return staged, nil
	}
	files, _, err := a.list(part.Bucket.Dir)
	if err != nil {
		return "", err
	}
	if published := newSince(taken.finished[part.Bucket.Dir], ofSubtask(files, subtask)); ahead < len(published) {
		return path.Join(part.Bucket.Dir, published[ahead].Name), nil
	}
	// A takeover has renamed the epoch directory, and has yet to publish it.
	layout, err := a.store.Layout(taken.Layout.Number)
	if err != nil {
		return "", err
	}
	snapshot, err := a.store.Peek(layout, subtask)
	if err != nil {
		return "", err
	}
	return path.Join(snapshot.Dir, part.Staged), nil
}

// readSource starts again if the file is moved or cut under it. Damage is not worth another try.
func (a *audit) readSource(ctx context.Context, s source) (findings, error) {
	var damage error
	found, err := inspect.Persist(ctx, func() (findings, error) {
		name, err := s.locate()
		if err != nil {
			return nil, err
		}
		reader, err := a.Files.Open(name)
		if err != nil {
			return nil, err
		}
		defer reader.Close()
		watched, found := &watchedReader{ReaderAt: reader}, findings{}
		err = format.Read(s.name, watched, s.length, func(rows record.Rows) error { return a.tallyRows(ctx, s.dir, rows, found) })
		if err != nil && !watched.failed {
			damage, err = err, nil
		}
		return found, err
	})
	return found, errors.Join(err, damage)
}

// watchedReader tells a failure to read from bytes that make no sense.
type watchedReader struct {
	io.ReaderAt
	failed bool
}

func (w *watchedReader) ReadAt(p []byte, offset int64) (int, error) {
	n, err := w.ReaderAt.ReadAt(p, offset)
	w.failed = w.failed || err != nil && !errors.Is(err, io.EOF)
	return n, err
}

func (a *audit) tallyRows(ctx context.Context, dir string, rows record.Rows, into findings) error {
	if dir == record.BadDir {
		return errors.Join(a.tallyKept(ctx, rows, into), ctx.Err())
	}
	b := a.bucket(dir, time.Time{})
	into.add(b, a.hasher.all(rows))
	// Columns that come from Hive or the registry can change under one config.
	b.otherColumns = b.otherColumns || a.Route.Parquet && a.Route.Schema == nil && columnsOf(rows) != b.columns
	return ctx.Err()
}
