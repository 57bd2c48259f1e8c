package actors

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"

	"bucketsink/hdfsio"
	"bucketsink/internal/fault"
)

// call is a change that an instance is about to make to the disk.
type call struct {
	op, path string // for a rename, the path is the target
	do       func() error
	closed   <-chan struct{} // the client has been closed
}

func (c call) publishes() bool { return c.op == "rename" && !strings.HasPrefix(c.path, ".bucketsink") }

func (c call) isOnPart(op string) bool { return c.op == op && strings.HasSuffix(c.path, ".inprogress") }

// hang blocks the call until it is released, or until its client is closed.
func (c call) hang(release <-chan struct{}) error {
	select {
	case <-release:
		return c.do()
	case <-c.closed:
		return errInjected
	}
}

// faults lets a test decide what becomes of each of an instance's calls.
type faults struct {
	hook atomic.Pointer[func(call) error]
	dead context.Context // ends at a crash, after which no call gets through
	die  context.CancelFunc

	mu                   sync.Mutex
	streams, mostStreams int // parts that are open for writing
}

func newFaults() *faults {
	dead, die := context.WithCancel(context.Background())
	return &faults{dead: dead, die: die}
}

func (f *faults) set(hook func(call) error) { f.hook.Store(&hook) }

func (f *faults) countStream(path string, change int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if strings.HasSuffix(path, ".inprogress") {
		f.streams += change
		f.mostStreams = max(f.mostStreams, f.streams)
	}
}

func (f *faults) wrap(disk hdfsio.FS) hdfsio.FS {
	ctx, cancel := context.WithCancel(f.dead)
	return &faultyFS{FS: disk, faults: f, closed: ctx.Done(), close: cancel}
}

type faultyFS struct {
	hdfsio.FS
	*faults
	closed <-chan struct{}
	close  func()
}

func (f *faultyFS) try(op, path string, do func() error) error {
	if f.dead.Err() != nil {
		return fault.GiveUp("crashed")
	}
	if hook := f.hook.Load(); hook != nil {
		return (*hook)(call{op: op, path: path, do: do, closed: f.closed})
	}
	return do()
}

func (f *faultyFS) Close() error { f.close(); return nil }

func (f *faultyFS) Rename(from, to string) error {
	return f.try("rename", to, func() error { return f.FS.Rename(from, to) })
}

func (f *faultyFS) Cut(ctx context.Context, path string, length int64) error {
	return f.try("cut", path, func() error { return f.FS.Cut(ctx, path, length) })
}

func (f *faultyFS) Create(path string) (hdfsio.Writer, error) {
	return f.open(path, func() (hdfsio.Writer, error) { return f.FS.Create(path) })
}

func (f *faultyFS) Append(path string, length int64) (hdfsio.Writer, error) {
	return f.open(path, func() (hdfsio.Writer, error) { return f.FS.Append(path, length) })
}

func (f *faultyFS) open(path string, open func() (hdfsio.Writer, error)) (hdfsio.Writer, error) {
	w := &faultyWriter{files: f, path: path, ended: sync.OnceFunc(func() { f.countStream(path, -1) })}
	if err := f.try("open", path, func() (err error) { w.Writer, err = open(); return err }); err != nil {
		return nil, err
	}
	f.countStream(path, 1)
	return w, nil
}

type faultyWriter struct {
	hdfsio.Writer
	files *faultyFS
	path  string
	ended func()
}

func (w *faultyWriter) Write(p []byte) (n int, err error) {
	failed := w.files.try("write", w.path, func() error { n, err = w.Writer.Write(p); return err })
	return n, cmp.Or(failed, err)
}

func (w *faultyWriter) Sync() error { return w.files.try("sync", w.path, w.Writer.Sync) }

func (w *faultyWriter) Close() error {
	defer w.ended()
	return w.files.try("close", w.path, w.Writer.Close)
}

func (w *faultyWriter) Drop() {
	w.ended()
	w.Writer.Drop()
}

// intercept hands the calls that match to hook, and lets all others through.
func intercept(matches func(call) bool, hook func(call) error) func(*instance) {
	return func(in *instance) {
		in.faults.set(func(c call) error {
			if matches(c) {
				return hook(c)
			}
			return c.do()
		})
	}
}

func onPart(op string) func(call) bool { return func(c call) bool { return c.isOnPart(op) } }

// failFirst refuses the first n calls.
func failFirst(n int64) func(call) error {
	var calls atomic.Int64
	return func(c call) error {
		if calls.Add(1) <= n {
			return errInjected
		}
		return c.do()
	}
}

// gate holds calls until it is opened.
type gate struct {
	waiting atomic.Int64
	opened  chan struct{}
}

func newGate() *gate { return &gate{opened: make(chan struct{})} }

func (g *gate) hold(c call) error {
	g.waiting.Add(1)
	return c.hang(g.opened)
}

func (g *gate) isHolding() bool { return g.waiting.Load() > 0 }

func (g *gate) open() { close(g.opened) }
