// Package gcpace paces the garbage collector by a job's memory budget.
//
// The HDFS client allocates for each packet, so a job makes as much garbage as it writes, while its
// live heap is small. By default Go would collect each time that small heap doubled.
package gcpace

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	leastLive    = 4 << 20 // the runtime paces a smaller heap as if it had this size
	leastPercent = 25
)

// Follow lets about a quarter of memory fill with garbage between two collections, until ctx ends.
// It leaves the pace alone if GOGC is set. GOMEMLIMIT applies either way.
func Follow(ctx context.Context, memory int64) {
	if os.Getenv("GOGC") != "" {
		return
	}
	var adjust func(struct{})
	adjust = func(struct{}) {
		if ctx.Err() != nil {
			return
		}
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetGCPercent(percent(memory/4, int64(live[0].Value.Uint64())))
		runtime.AddCleanup(new(*byte), adjust, struct{}{}) // runs after the next collection
	}
	adjust(struct{}{})
}

func percent(garbage, live int64) int {
	return max(leastPercent, int(100*garbage/max(live, leastLive)))
}
