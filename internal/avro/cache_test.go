package avro

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCacheKeepsSchemasAndForgetsRefusals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c cache
		c.put(0, &node{}, nil)
		const last = 2 * maxCached
		for id := range uint32(last) {
			c.put(id+1, nil, &BadRecord{})
		}
		if _, ok := c.get(last); !ok || len(c.answers) > maxCached {
			t.Errorf("the newest of %d answers is known: %t", len(c.answers), ok)
		}
		time.Sleep(refusalLifetime)
		_, schemaKnown := c.get(0)
		if _, refusalKnown := c.get(last); refusalKnown || !schemaKnown {
			t.Errorf("schema known: %t, refusal known: %t", schemaKnown, refusalKnown)
		}
	})
}
