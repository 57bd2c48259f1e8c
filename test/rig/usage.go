package rig

import "time"

// CPU is the processor time that an instance has used. It must have exited.
func (in *Instance) CPU() time.Duration {
	return in.cmd.ProcessState.UserTime() + in.cmd.ProcessState.SystemTime()
}
