//go:build !linux

package rig

import "syscall"

// Only Linux can tie a child's life to its parent's. Elsewhere it takes the test's cleanup.
func dieWithParent() *syscall.SysProcAttr { return nil }
