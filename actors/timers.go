package actors

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// mailbox returns a way to send to the running actor from any goroutine.
func mailbox(ctx actor.Context) func(message any) {
	root, self := ctx.ActorSystem().Root, ctx.Self()
	return func(message any) { root.Send(self, message) }
}

// timers are an actor's one-shot timers, at most one for each message. The library's repeating
// timers race when they are cancelled, and all of its timers outlive their actor.
type timers map[any]*time.Timer

// arm sends message to the running actor after a while, in place of an earlier timer for it.
func (t timers) arm(ctx actor.Context, after time.Duration, message any) {
	if earlier := t[message]; earlier != nil {
		earlier.Stop()
	}
	send := mailbox(ctx)
	t[message] = time.AfterFunc(after, func() { send(message) })
}

func (t timers) stop() {
	for _, timer := range t {
		timer.Stop()
	}
}

// backoff is the wait after the nth failure in a row. It doubles, up to the job's limit.
func (j *Job) backoff(failures int) time.Duration {
	const doublings = 6
	return j.MaxBackoff >> max(0, doublings+1-failures)
}
