package avro

import (
	"sync"
	"time"
)

const (
	maxCached = 1000
	// A refusal is kept just long enough that a run of bad records does not flood the registry.
	// The schema may yet arrive, at a mirror for instance.
	refusalLifetime = time.Second
)

// cache holds the registry's answers. The schema of an id never changes.
type cache struct {
	mu      sync.Mutex
	answers map[uint32]answer
}

type answer struct {
	root *node
	err  error
	at   time.Time
}

func (c *cache) get(id uint32) (answer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.answers[id]
	return known, ok && (known.err == nil || time.Since(known.at) < refusalLifetime)
}

func (c *cache) put(id uint32, root *node, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answers == nil {
		c.answers = map[uint32]answer{}
	}
	if len(c.answers) >= maxCached {
		delete(c.answers, c.victim())
	}
	c.answers[id] = answer{root: root, err: err, at: time.Now()}
}

// victim is a refusal if there is one, so that garbage cannot drive out the schemas in use.
func (c *cache) victim() (id uint32) {
	for id = range c.answers {
		if c.answers[id].err != nil {
			break
		}
	}
	return id
}
