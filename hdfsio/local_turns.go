package hdfsio

import "context"

// localTurns is how many calls may work on a local disk's directories at once.
const localTurns = 8

// inTurns bounds the descriptors and threads that calls use in passing. Thousands of
// buckets publish at the same moment, and a disk, unlike a NameNode, has no one connection to queue them.
type inTurns struct {
	FS
	turns chan struct{}
}

func (t inTurns) take() (giveBack func()) {
	t.turns <- struct{}{}
	return func() { <-t.turns }
}

func (t inTurns) List(dir string) ([]Entry, error) {
	defer t.take()()
	return t.FS.List(dir)
}

func (t inTurns) MkdirAll(dir string) error {
	defer t.take()()
	return t.FS.MkdirAll(dir)
}

func (t inTurns) Create(name string) (Writer, error) {
	defer t.take()()
	return t.FS.Create(name)
}

func (t inTurns) Rename(from, to string) error {
	defer t.take()()
	return t.FS.Rename(from, to)
}

func (t inTurns) Remove(name string) error {
	defer t.take()()
	return t.FS.Remove(name)
}

func (t inTurns) Cut(ctx context.Context, name string, length int64) error {
	defer t.take()()
	return t.FS.Cut(ctx, name, length)
}
