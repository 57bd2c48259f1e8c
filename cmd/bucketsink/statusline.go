package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	eraseLine      = "\r\x1b[K"
	redrawInterval = 250 * time.Millisecond
)

// statusLine shows progress on a terminal's last line. Log lines are written through it, and scroll above.
type statusLine struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	shown string
}

func newStatusLine(out io.Writer) *statusLine {
	file, isFile := out.(*os.File)
	return &statusLine{out: out, terminal: isFile && term.IsTerminal(int(file.Fd()))}
}

func (s *statusLine) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown != "" {
		fmt.Fprint(s.out, eraseLine)
		defer fmt.Fprint(s.out, s.shown)
	}
	return s.out.Write(line)
}

// follow keeps the line showing what describe says, until stop is called. Off a terminal it shows nothing.
func (s *statusLine) follow(describe func() string) (stop func()) {
	if !s.terminal {
		return func() {}
	}
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for {
			select {
			case <-time.After(redrawInterval):
				s.show(describe())
			case <-stopped:
				s.show("")
				return
			}
		}
	})
	return func() { close(stopped); drawing.Wait() }
}

func (s *statusLine) show(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.shown = text
	fmt.Fprint(s.out, eraseLine+text)
}
