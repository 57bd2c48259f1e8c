package simulation

import (
	"context"
	"io/fs"
	"slices"

	"bucketsink/hdfsio"
)

// client is one process's file system: the world's disk, behind the scheduler and the faults.
type client struct {
	*world
	yield func(struct{}) bool
}

func fetch[T any](c *client, secondTry error, do func() (T, error)) (T, error) {
	var result, none T
	if err := c.call(secondTry, func() (err error) { result, err = do(); return err }); err != nil {
		return none, err
	}
	return result, nil
}

func (c *client) List(dir string) ([]hdfsio.Entry, error) {
	return fetch(c, nil, func() ([]hdfsio.Entry, error) { return c.disk.List(dir) })
}

func (c *client) Stat(path string) (hdfsio.Entry, error) {
	return fetch(c, nil, func() (hdfsio.Entry, error) { return c.disk.Stat(path) })
}

func (c *client) Open(path string) (hdfsio.Reader, error) {
	return fetch(c, nil, func() (hdfsio.Reader, error) { return c.disk.Open(path) })
}

func (c *client) Create(path string) (hdfsio.Writer, error) {
	inner, err := fetch(c, fs.ErrExist, func() (hdfsio.Writer, error) {
		created, err := c.disk.Create(path)
		if err == nil {
			c.sawCreate(path)
		}
		return created, err
	})
	return &writer{client: c, inner: inner}, err
}

func (c *client) Append(path string, length int64) (hdfsio.Writer, error) {
	inner, err := fetch(c, nil, func() (hdfsio.Writer, error) { return c.disk.Append(path, length) })
	c.seen["append"]++
	return &writer{client: c, inner: inner}, err
}

func (c *client) MkdirAll(dir string) error {
	return c.call(nil, func() error { return c.disk.MkdirAll(dir) })
}

func (c *client) Rename(from, to string) error {
	return c.call(fs.ErrNotExist, func() error {
		err := c.disk.Rename(from, to)
		if err == nil {
			c.sawRename(to)
		}
		return err
	})
}

func (c *client) Remove(path string) error {
	return c.call(nil, func() error { return c.disk.Remove(path) })
}

func (c *client) Cut(ctx context.Context, path string, length int64) error {
	c.seen["cut"]++
	return c.call(nil, func() error { return c.disk.Cut(ctx, path, length) })
}

func (c *client) Close() error { return nil }

// AddPartitions makes the client the Hive metastore too.
func (c *client) AddPartitions(_ context.Context, _ string, dirs []string) ([]string, error) {
	return fetch(c, nil, func() ([]string, error) {
		for _, dir := range dirs {
			c.registered[dir] = true
		}
		return dirs, nil
	})
}

type writer struct {
	*client
	inner hdfsio.Writer
	err   error
}

func (w *writer) try(do func() error) error {
	if w.err == nil {
		w.err = w.call(nil, do)
	}
	return w.err
}

func (w *writer) Write(p []byte) (int, error) {
	kept := slices.Clone(p) // the call may arrive after the caller has reused p
	if err := w.try(func() error { _, err := w.inner.Write(kept); return err }); err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *writer) Sync() error  { return w.try(w.inner.Sync) }
func (w *writer) Close() error { return w.try(w.inner.Close) }

// Drop leaves the stream as it is, so that bytes in transit can still arrive.
func (w *writer) Drop() {}
