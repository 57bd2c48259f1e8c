// Package await lets a test wait for something that other goroutines bring about.
package await

import (
	"testing"
	"time"
)

// limit is far above what any test needs, so that a busy machine fails none.
const limit = time.Minute

// Until polls a condition, and fails the test if it never comes true.
func Until(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > limit {
			tb.Fatalf("waited in vain until %s", what)
		}
	}
}
