package simulation

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"

	"bucketsink/hdfsio/memfs"
)

// fate is what becomes of one call.
type fate int

const (
	works     fate = iota
	refused        // it does not happen
	replyLost      // it happens, and the caller hears of a failure
	overtaken      // the caller hears of a failure, and it happens later
	fatal          // the caller dies before making it
)

var (
	errTimeout = errors.New("simulated timeout")
	errKilled  = errors.New("simulated kill")
)

// world is one schedule: a disk, the processes that share it, and the facts to judge them by.
type world struct {
	random *rand.Rand
	disk   *memfs.Disk
	fate   func() fate
	calls  int

	processes []*process
	inTransit []func() // overtaken calls
	*audit
}

// process is a coroutine that hands control back before each call.
type process struct {
	resume      func() (struct{}, bool)
	pausedUntil int
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), disk: memfs.New(), fate: func() fate { return works }}
	w.audit = newAudit(w.disk, newLog(w.random))
	return w
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) start(body func(*client)) *process {
	p := &process{}
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if reason := recover(); reason != nil && reason != any(errKilled) {
				panic(reason)
			}
		}()
		body(&client{world: w, yield: yield})
	})
	w.processes = append(w.processes, p)
	return p
}

// step lets a process make its next call, and reports whether it lives on.
func (w *world) step(p *process) bool {
	_, alive := p.resume()
	if !alive {
		w.processes = slices.DeleteFunc(w.processes, func(other *process) bool { return other == p })
	}
	return alive
}

func (w *world) anyProcess() *process { return w.processes[w.random.IntN(len(w.processes))] }

// deliver lets one overtaken call arrive.
func (w *world) deliver() {
	if len(w.inTransit) > 0 {
		i := w.random.IntN(len(w.inTransit))
		call := w.inTransit[i]
		w.inTransit = slices.Delete(w.inTransit, i, i+1)
		call()
	}
}

// runOut runs every process to its end, and delivers every call.
func (w *world) runOut() {
	for len(w.processes) > 0 || len(w.inTransit) > 0 {
		if len(w.processes) == 0 || w.oneIn(40) {
			w.deliver()
		} else {
			w.step(w.anyProcess())
		}
	}
}

// call makes one call for a process. A call that changes something and is repeated by the client,
// because its reply was lost, fails with the error of a second try.
func (c *client) call(secondTry error, do func() error) error {
	c.yield(struct{}{})
	c.calls++
	switch c.fate() {
	case refused:
		return errTimeout
	case replyLost:
		if do() == nil && secondTry != nil && c.oneIn(2) {
			return fmt.Errorf("simulated second try: %w", secondTry)
		}
		return errTimeout
	case overtaken:
		c.inTransit = append(c.inTransit, func() { _ = do() })
		return errTimeout
	case fatal:
		panic(errKilled)
	default:
		return do()
	}
}
