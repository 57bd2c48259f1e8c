package actors

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// failure is an error on its way up the tree. A panic is how protoactor hears of it.
type failure struct{ error }

// must fails the running actor if err is set.
func must(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func props(instance actor.Actor) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return instance }, actor.WithReceiverMiddleware(withStack))
}

// withStack turns a bug's panic into a failure that says where it was.
func withStack(next actor.ReceiverFunc) actor.ReceiverFunc {
	return func(ctx actor.ReceiverContext, envelope *actor.MessageEnvelope) {
		defer func() {
			switch reason := recover().(type) {
			case nil:
			case failure:
				panic(reason)
			default:
				panic(failure{fmt.Errorf("bug: %v\n%s", reason, debug.Stack())})
			}
		}()
		next(ctx, envelope)
	}
}

func errorOf(reason any) error {
	if failed, ok := reason.(failure); ok {
		return failed.error
	}
	return fmt.Errorf("bug: %v", reason)
}

// shrinkRegistry has all actors share one sharded map. The library makes 32,768 maps for them,
// and each garbage collection would spend half its time on those.
func shrinkRegistry(system *actor.ActorSystem) {
	maps := system.ProcessRegistry.LocalPIDs.LocalPIDs
	for i := range maps {
		for name, process := range maps[i].Items() {
			maps[0].Set(name, process)
		}
		maps[i] = maps[0]
	}
}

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
