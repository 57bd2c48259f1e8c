//go:build !linux

package lab

import "syscall"

// Only Linux can tie a child's life to its parent's. Elsewhere it takes Close.
func dieWithParent() *syscall.SysProcAttr { return nil }
