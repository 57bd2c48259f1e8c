package hdfsio

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// localFS keeps no state. A lock on each file that is being written stands in for HDFS's lease.
type localFS struct{ root string }

func (l localFS) full(name string) string { return filepath.Join(l.root, name) }

// List works through the directory's handle. By name, a fence that came halfway would make
// the entries look deleted, and so published.
func (l localFS) List(dir string) ([]Entry, error) {
	handle, err := os.OpenRoot(l.full(dir))
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	listing, err := handle.Open(".")
	if err != nil {
		return nil, err
	}
	defer listing.Close()
	names, err := listing.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	infos := make([]fs.FileInfo, 0, len(names))
	for _, name := range names {
		if info, err := handle.Lstat(name); err == nil {
			infos = append(infos, info)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("list %s: %w", l.full(dir), err)
		}
	}
	return sortedEntries(infos), nil
}

func entryOf(info fs.FileInfo) Entry {
	return Entry{Name: info.Name(), IsDir: info.IsDir(), Size: info.Size(), Modified: info.ModTime()}
}

func sortedEntries(infos []fs.FileInfo) []Entry {
	entries := make([]Entry, len(infos))
	for i, info := range infos {
		entries[i] = entryOf(info)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries
}

func (l localFS) Stat(name string) (Entry, error) {
	info, err := os.Stat(l.full(name))
	if err != nil {
		return Entry{}, err
	}
	return entryOf(info), nil
}

func (l localFS) Open(name string) (Reader, error) {
	file, err := os.Open(l.full(name))
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (l localFS) Create(name string) (Writer, error) {
	file, err := openLocked(l.full(name), os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	if err := syncParent(file.Name()); err != nil {
		return nil, errors.Join(err, closeLocked(file))
	}
	return newLocalWriter(file), nil
}

func (l localFS) Append(name string, length int64) (Writer, error) {
	file, err := openLocked(l.full(name), os.O_APPEND)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Size() != length {
		err = fmt.Errorf("append to %s: %w", file.Name(), errLength(info.Size(), length))
	}
	if err != nil {
		return nil, errors.Join(err, closeLocked(file))
	}
	return newLocalWriter(file), nil
}

func (l localFS) MkdirAll(dir string) error { return makeDirs(l.full(dir)) }

func makeDirs(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := makeDirs(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return syncParent(dir)
}

func (l localFS) Rename(from, to string) error {
	from, to = l.full(from), l.full(to)
	// Unlike os.Rename, this replaces an empty directory, as HDFS does.
	if err := syscall.Rename(from, to); err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	if err := syncParent(to); err != nil || filepath.Dir(from) == filepath.Dir(to) {
		return err
	}
	return syncParent(from)
}

func (l localFS) Remove(name string) error {
	if err := os.RemoveAll(l.full(name)); err != nil {
		return err
	}
	if err := syncParent(l.full(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (l localFS) Cut(ctx context.Context, name string, length int64) error {
	entry, err := l.Stat(name)
	if err = errors.Join(ctx.Err(), err); err != nil {
		return err
	}
	if entry.Size < length {
		return &fs.PathError{Op: "cut", Path: l.full(name), Err: ErrShort}
	}
	file, err := openLocked(l.full(name), 0)
	if errors.Is(err, errLocked) {
		// A lock cannot be revoked, but its holder can be left with a file that has no name.
		return replaceWithCopy(ctx, l, name, length)
	}
	if err != nil {
		return err
	}
	return errors.Join(file.Truncate(length), file.Sync(), closeLocked(file))
}

func (localFS) Close() error { return nil }

// syncParent makes a change to name's directory entry durable.
func syncParent(name string) error {
	dir, err := os.Open(filepath.Dir(name))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
