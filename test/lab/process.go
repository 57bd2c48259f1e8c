package lab

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
)

// command is a command line that can be run any number of times.
type command struct {
	argv []string
	env  []string // on top of this process's
	dir  string
}

// with returns c with more arguments.
func (c command) with(args ...string) command {
	c.argv = slices.Concat(c.argv, args)
	return c
}

func (c command) build() *exec.Cmd {
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Env, cmd.Dir = append(os.Environ(), c.env...), c.dir
	return cmd
}

// output runs c to its end and returns its standard output.
func (c command) output() (string, error) {
	var stdout, stderr bytes.Buffer
	cmd := c.build()
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	p, err := spawn(cmd)
	if err != nil {
		return "", err
	}
	<-p.exited
	if p.err != nil {
		return stdout.String(), fmt.Errorf("%s: %w:\n%s\n%s",
			filepath.Base(c.argv[0]), p.err, tail(stdout.String()), tail(stderr.String()))
	}
	return stdout.String(), nil
}

func (c command) run() error {
	_, err := c.output()
	return err
}

// process is a child that dies with this process.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited is closed
}

// Spawn starts a command that dies with this process. Once the channel is closed, cmd.ProcessState has its outcome.
func Spawn(cmd *exec.Cmd) (exited <-chan struct{}, err error) {
	p, err := spawn(cmd)
	if err != nil {
		return nil, err
	}
	return p.exited, nil
}

func spawn(cmd *exec.Cmd) (*process, error) {
	p := &process{cmd: cmd, exited: make(chan struct{})}
	cmd.SysProcAttr = dieWithParent()
	started := make(chan error)
	go func() {
		// To the kernel the parent is the thread, so it must last as long as the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return p, nil
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}
