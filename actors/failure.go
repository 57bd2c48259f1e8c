package actors

import (
	"fmt"
	"runtime/debug"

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
