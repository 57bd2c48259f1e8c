//go:build cluster

package cluster

import (
	"fmt"
	"testing"

	"bucketsink/test/rig"
)

func TestClusterSubtasksSpreadAndFailOver(t *testing.T) {
	t.Parallel()
	job := shared.Job(t, busy())
	stopFeed := job.Feed()
	first := job.Start()
	alone := awaitOpenParts(t, job)

	second := job.Start()
	awaitSpread(t, job, first, second)
	spread := awaitLanding(t, job)
	stayed := spread.HeldBy(first)[0]
	if was, is := alone.Subtasks[stayed].Epoch, spread.Subtasks[stayed].Epoch; is != was {
		t.Errorf("subtask %d stayed with its instance, but went from epoch %d to %d", stayed, was, is)
	}

	awaitOpenParts(t, job)
	first.Kill()
	if state := measureLanding(t, job, "kill -9 of one instance of two"); len(state.HeldBy(second)) != 2 {
		t.Errorf("the survivor does not hold both subtasks: %s", state)
	}
	stopFeed()
	drain(t, job, second)
}

func TestClusterFrozenInstanceChangesNothingAndRejoins(t *testing.T) {
	t.Parallel()
	job := shared.Job(t, busy())
	stopFeed := job.Feed()
	sleeper, other := job.Start(), job.Start()
	awaitSpread(t, job, sleeper, other)
	awaitNewFile(t, job)
	awaitOpenParts(t, job)

	sleeper.Freeze()
	if state := measureLanding(t, job, "SIGSTOP of one instance of two"); len(state.HeldBy(other)) != 2 {
		t.Errorf("the other instance does not hold both subtasks: %s", state)
	}
	awaitNewFile(t, job)

	sleeper.Thaw()
	awaitSpread(t, job, sleeper, other)
	awaitLanding(t, job)
	stopFeed()
	drain(t, job, sleeper, other)
}

func TestClusterParallelismChangeSurvivesAKill(t *testing.T) {
	t.Parallel()
	job := shared.Job(t, busy())
	job.RunAsPlainUser()
	stopFeed := job.Feed()
	old := job.Start()
	awaitOpenParts(t, job)

	job.Config["parallelism"] = 3
	changer := job.Start()
	awaitSpread(t, job, old, changer)
	if state := awaitLanding(t, job); state.Layout.Number != 1 {
		t.Fatalf("the layout changed while the instances disagreed: %s", state)
	}

	// This bars only the change's last step, so the kill cannot come too late.
	job.DFS("-chmod", "555", job.Dir+"/.bucketsink")
	awaitOpenParts(t, job)
	old.Kill()
	cutShort := job.AwaitState("the layout to be retired", func(state rig.State) bool { return state.Layout.Retired })
	changer.Kill()
	t.Logf("killed the change with %d parts staged", cutShort.Staged())
	job.DFS("-chmod", "755", job.Dir+"/.bucketsink")

	a, b := job.Start(), job.Start()
	awaitSpread(t, job, a, b)
	if state := awaitLanding(t, job); state.Layout.Number != 2 || state.Layout.Parallelism != 3 {
		t.Errorf("want layout 2 with three subtasks, got %s", state)
	}
	stopFeed()
	drain(t, job, a, b)
}

// awaitSpread waits until the instances hold all the subtasks between them, and each has some.
func awaitSpread(t *testing.T, job *rig.Job, instances ...*rig.Instance) {
	t.Helper()
	job.AwaitState(fmt.Sprintf("the subtasks to spread over %d instances", len(instances)), func(state rig.State) bool {
		held := 0
		for _, instance := range instances {
			if len(state.HeldBy(instance)) == 0 {
				return false
			}
			held += len(state.HeldBy(instance))
		}
		return held == len(state.Subtasks)
	})
}
