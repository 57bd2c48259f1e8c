package main

import (
	"context"
	"log"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// trial is to this program what a *testing.T is to a test.
type trial struct {
	dir    string
	failed atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// runTrial runs body and then its cleanups. After a failure it keeps the instances' logs.
func runTrial(interrupted context.Context, body func(*trial)) (passed bool) {
	dir, err := os.MkdirTemp("", "bucketsink-chaos-")
	if err != nil {
		log.Fatal(err)
	}
	t, ended := &trial{dir: dir}, make(chan struct{})
	go func() {
		defer close(ended)
		body(t)
	}()
	select {
	case <-ended:
	case <-interrupted.Done():
		t.Errorf("interrupted")
	}
	t.cleanUp()
	if t.Failed() {
		log.Printf("the instances' logs are under %s", dir)
		return false
	}
	if err := os.RemoveAll(dir); err != nil {
		log.Print(err)
	}
	return true
}

func (t *trial) cleanUp() {
	t.mu.Lock()
	cleanups := t.cleanups
	t.mu.Unlock()
	for _, cleanup := range slices.Backward(cleanups) {
		cleanup()
	}
}

func (t *trial) Helper() {}

func (t *trial) Failed() bool { return t.failed.Load() }

func (t *trial) Logf(format string, args ...any) { log.Printf(format, args...) }

func (t *trial) Errorf(format string, args ...any) {
	t.failed.Store(true)
	log.Printf("error: "+format, args...)
}

func (t *trial) Fatalf(format string, args ...any) {
	t.Errorf(format, args...)
	runtime.Goexit()
}

func (t *trial) Cleanup(cleanup func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, cleanup)
}

func (t *trial) TempDir() string {
	dir, err := os.MkdirTemp(t.dir, "")
	t.must(err)
	return dir
}

func (t *trial) must(err error) {
	if err != nil {
		t.Fatalf("%v", err)
	}
}
