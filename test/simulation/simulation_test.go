package simulation

import (
	"flag"
	"strings"
	"testing"
)

var (
	schedules = flag.Uint64("schedules", 2000, "how many random schedules to run")
	onlySeed  = flag.Uint64("seed", 0, "run only the schedule with this seed")
)

const stormSteps = 300

func TestRandomSchedules(t *testing.T) {
	t.Parallel()
	first, last := uint64(1), *schedules
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	seen := map[string]int{}
	for seed := first; seed <= last; seed++ {
		w := newWorld(seed)
		w.storm()
		if w.calm(); len(w.failures) > 0 {
			t.Fatalf("seed %d:\n%s", seed, strings.Join(w.failures, "\n"))
		}
		for what, count := range w.seen {
			seen[what] += count
		}
	}
	t.Log(seen)
	for _, what := range []string{"append", "cut", "rescale", "reset", "change taken up", "user move", "marker in mid-stream"} {
		if *onlySeed == 0 && seen[what] == 0 {
			t.Errorf("no schedule had a %s", what)
		}
	}
}

// storm runs processes side by side while anything may go wrong.
func (w *world) storm() {
	faultOdds := 20 << w.random.IntN(4)
	w.fate = func() fate {
		if w.oneIn(faultOdds) {
			return refused + fate(w.random.IntN(4))
		}
		return works
	}
	var running *process
	for step := range stormSteps {
		w.strike(step)
		if running == nil || running.pausedUntil > step || w.oneIn(6) {
			running = w.anyAwake(step)
		}
		if !w.step(running) {
			running = nil
		}
	}
}

func (w *world) strike(step int) {
	switch roll := w.random.IntN(1000); {
	case roll < 10 && len(w.processes) < 4:
		w.start(runSubtask)
	case roll >= 10 && roll < 12:
		w.start(rescale)
	case roll == 12:
		w.start(reset)
	case roll >= 20 && roll < 35 && len(w.processes) > 0:
		w.anyProcess().pausedUntil = step + w.random.IntN(100)
	case roll >= 40 && roll < 45:
		w.disk.LoseUnsynced()
	case roll >= 50 && roll < 60:
		w.tidyUp()
	case roll >= 60 && roll < 90:
		w.deliver()
	}
}

// anyAwake picks a process that is not paused, and starts one if there is none.
func (w *world) anyAwake(step int) *process {
	var awake []*process
	for _, p := range w.processes {
		if p.pausedUntil <= step {
			awake = append(awake, p)
		}
	}
	if len(awake) == 0 {
		return w.start(runSubtask)
	}
	return awake[w.random.IntN(len(awake))]
}

// calm lets the faults end and the paused wake, finishes the job, and judges it.
func (w *world) calm() {
	w.fate = func() fate { return works }
	w.runOut()
	w.start(finishJob)
	w.runOut()
	w.judge()
}

// TestEveryCallFailsInTurn follows one script from first start, through a restart and a rescale, to the end.
func TestEveryCallFailsInTurn(t *testing.T) {
	t.Parallel()
	script := func(w *world) {
		for _, role := range []func(*client){runSubtask, runSubtask, rescale, runSubtask, finishJob} {
			for p := w.start(role); w.step(p); {
				continue
			}
		}
	}
	const seed = 1
	clean := newWorld(seed)
	script(clean)
	if clean.seen["cut"] == 0 || len(clean.published) == 0 {
		t.Fatalf("the script must cut and publish parts; it did %v", clean.seen)
	}
	for call := 1; call <= clean.calls; call++ {
		for _, outcome := range []fate{refused, replyLost, overtaken, fatal} {
			w := newWorld(seed)
			w.fate = func() fate {
				if w.calls == call {
					return outcome
				}
				return works
			}
			script(w)
			if w.calm(); len(w.failures) > 0 {
				t.Fatalf("call %d of %d with fate %d:\n%s", call, clean.calls, outcome, strings.Join(w.failures, "\n"))
			}
		}
	}
	t.Logf("%d calls", clean.calls)
}
