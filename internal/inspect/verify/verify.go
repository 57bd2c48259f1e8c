// Package verify reads Kafka again, and compares it with a job's output bucket by bucket.
//
// It takes a cut: for each subtask a checkpoint, and just the files that hold the records below its
// offsets. It tallies the rows that those records make, then the rows in those files, and judges each
// bucket by the two tallies and by what the checkpoints tell of records that cannot be read again.
package verify

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"bucketsink/hdfsio"
	"bucketsink/internal/commit"
	"bucketsink/internal/fault"
	"bucketsink/internal/inspect"
	"bucketsink/internal/kafka"
	"bucketsink/internal/record"
	"bucketsink/internal/route"
)

// Job is what there is to verify.
type Job struct {
	Kafka      *kafka.Client
	Files      hdfsio.FS
	Routing    *route.Plan
	Route      route.Options // those of Routing
	PartPrefix string
	From, To   time.Time // only buckets that reach into this interval; zero for no bound

	Progress Progress
}

// Progress may be read while Run is under way.
type Progress struct {
	Offsets, AllOffsets atomic.Int64 // in Kafka, which is read first
	Bytes, AllBytes     atomic.Int64 // in the files
}

// allBuckets stands for every directory where buckets follow the clock.
const allBuckets = "all buckets"

// audit is one run.
type audit struct {
	*Job
	store    *commit.Store
	calendar *calendar
	router   *route.Router
	hasher   hasher
	began    time.Time // when the job did
	now      time.Time

	histories    map[record.Partition]*history
	buckets      map[string]*bucket
	unjudgedKept bucket // kept bad records of offsets that could not be read again
	foreign      Foreign
}

// Run verifies the job. A difference is in the Report, and is no error.
func Run(ctx context.Context, job *Job) (*Report, error) {
	a := &audit{
		Job: job, store: commit.NewStore(job.Files), router: job.Routing.NewQuietRouter(), hasher: newHasher(),
		histories: map[record.Partition]*history{}, buckets: map[string]*bucket{},
	}
	var err error
	if a.calendar, err = newCalendar(job); err != nil {
		return nil, err
	}
	taken, err := a.takeCut(ctx)
	if errors.Is(err, commit.ErrNoState) {
		return nil, fault.GiveUp("there is nothing to verify: %w", err).WithMend("check output.path")
	}
	if err != nil {
		return nil, err
	}
	if a.began, err = inspect.Persist(ctx, a.store.Began); err != nil {
		return nil, err
	}
	a.now = time.Now() // after the cut, so that no record that was good is too far ahead now
	if err := a.tallyKafka(ctx, taken); err != nil {
		return nil, err
	}
	if err := a.tallyFiles(ctx, taken); err != nil {
		return nil, err
	}
	return a.judge(), nil
}

// bucket returns the tallies that a directory counts towards. The end is zero if it is not known.
func (a *audit) bucket(dir string, end time.Time) *bucket {
	if a.Routing.FollowsClock() && dir != record.BadDir {
		dir, end = allBuckets, time.Time{}
	}
	b := a.buckets[dir]
	if b == nil {
		b = &bucket{}
		a.buckets[dir] = b
	}
	if b.end.IsZero() {
		b.end = end
	}
	return b
}
