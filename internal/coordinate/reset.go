package coordinate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"bucketsink/internal/commit"
	"bucketsink/internal/fault"
	"bucketsink/internal/kafka"
	"bucketsink/internal/record"
)

const (
	resetTries = 5
	joinLimit  = time.Minute
)

// Target is where a reset goes: to a point in the log, or to the group's offsets.
type Target struct {
	Point kafka.Point
	Group bool
}

func (t Target) String() string {
	if t.Group {
		return "group"
	}
	return t.Point.String()
}

// Resolve finds where each partition would go on after a reset.
func (j *Job) Resolve(ctx context.Context, to Target) (map[record.Partition]Start, error) {
	if !to.Group {
		return j.startsAt(ctx, to.Point, to.String())
	}
	starts, err := j.startsAt(ctx, kafka.Earliest(), "earliest, as the group has no offset")
	if err != nil {
		return nil, err
	}
	offsets, err := j.Kafka.GroupOffsets(ctx, j.Group, record.Sorted(starts))
	if err != nil {
		return nil, err
	}
	if len(offsets) == 0 {
		return nil, fault.GiveUp("group %q has no offsets for these topics", j.Group).
			WithMend("check kafka.group, or reset to earliest, latest or a time")
	}
	for partition, offset := range offsets {
		// Our own offset is ahead of the finished files by whatever was still staged.
		if mark, marked := commit.ParseMark(offset.Metadata); marked {
			offset.Offset = mark.Published
		}
		starts[partition] = starts[partition].inGroup(offset.Offset, j.Group)
	}
	return starts, nil
}

// Reset moves the job's offsets by a layout change, and returns where they now stand.
// It joins the group, which waits out dead members and shows live ones.
func (j *Job) Reset(ctx context.Context, store *commit.Store, to Target) (map[record.Partition]Start, error) {
	job := rand.Text()
	if layout, err := store.Newest(); err == nil {
		job = layout.Job
	} else if !errors.Is(err, commit.ErrNoState) {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	member := j.Kafka.Join(kafka.JoinOptions{
		Group: j.Group, Job: job, Parallelism: j.Parallelism, Solo: true, OnFatal: cancel,
		OnRank: func(rank kafka.Rank) {
			if rank.Crowded {
				cancel(j.Crowded("reset"))
			}
		},
	})
	defer member.Leave()

	starts, err := j.resetAs(ctx, store, member, job, to)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	moved := &commit.Checkpoint{Partitions: map[record.Partition]commit.Progress{}}
	for partition, start := range starts {
		moved.Partitions[partition] = commit.Progress{Position: start.Position}
	}
	j.CopyOffsets(member, job, moved, record.Sorted(starts))
	j.Flush(member)
	return starts, nil
}

func (j *Job) resetAs(ctx context.Context, store *commit.Store, member *kafka.Member, job string, to Target) (map[record.Partition]Start, error) {
	if err := j.awaitSolitude(ctx, member); err != nil {
		return nil, err
	}
	starts, err := j.Resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	for range resetTries {
		draft := j.draft(j.Parallelism, "reset to "+to.String())
		draft.Move = positions(starts)
		if err = j.tryReset(ctx, store, job, draft); err == nil {
			return starts, nil
		}
		if fault.IsFatal(err) || pause(ctx, time.Second) != nil {
			break
		}
	}
	return nil, fmt.Errorf("the reset may not have taken effect, so run it again: %w", err)
}

// tryReset succeeds only if the layout in place afterwards is the one that it built.
func (j *Job) tryReset(ctx context.Context, store *commit.Store, job string, draft commit.Draft) error {
	var built error
	switch layout, err := store.Newest(); {
	case errors.Is(err, commit.ErrNoState):
		draft.ID = job
		built = store.Start(draft)
	case err != nil:
		return err
	case layout.Job != job:
		return j.Crowded("reset")
	default:
		if err := j.checkGroup(ctx, layout); err != nil {
			return err
		}
		built = store.Change(ctx, layout, draft)
	}
	layout, err := store.Newest()
	if err != nil || layout.ID != draft.ID {
		return cmp.Or(built, err, errors.New("another instance built a layout first"))
	}
	return nil
}

func (j *Job) awaitSolitude(ctx context.Context, member *kafka.Member) error {
	for began := time.Now(); ; {
		rank, err := member.Confirm(ctx)
		switch {
		case err == nil && rank.Crowded:
			return j.Crowded("reset")
		case err == nil:
			return nil
		case time.Since(began) > joinLimit || pause(ctx, pollInterval) != nil:
			return fmt.Errorf("join group %q: %w", j.Group, err)
		}
	}
}
