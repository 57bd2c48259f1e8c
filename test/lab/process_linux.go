package lab

import "syscall"

// dieWithParent also gives the child a process group of its own. When the shell of a background run
// exits, the kernel hangs up on the run's whole group if any of its processes is frozen.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
