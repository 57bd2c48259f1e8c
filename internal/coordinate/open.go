// Package coordinate brings a job's stored layout and its consumer group into agreement.
package coordinate

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"time"

	"bucketsink/internal/commit"
	"bucketsink/internal/fault"
	"bucketsink/internal/kafka"
	"bucketsink/internal/record"
)

// Job is what one instance's config says about the job as a whole.
type Job struct {
	Kafka       *kafka.Client
	Output      string // the full URL
	Group       string
	Parallelism int
	Start       kafka.Point
	Log         *slog.Logger

	// DeadMemberLimit is how long a dead member can stay in a group, with some slack.
	DeadMemberLimit time.Duration
}

// Open finds the job's layout, and builds the first if there is none.
func (j *Job) Open(ctx context.Context, store *commit.Store) (*commit.Layout, error) {
	layout, err := store.Newest()
	if errors.Is(err, commit.ErrNoState) {
		layout, err = j.start(ctx, store)
	}
	if err != nil {
		return nil, err
	}
	if err := j.checkMarks(ctx, layout); err != nil {
		return nil, err
	}
	return layout, store.SweepDrafts(layout.Number)
}

// start builds layout 1.
func (j *Job) start(ctx context.Context, store *commit.Store) (*commit.Layout, error) {
	first, err := j.firstStart(ctx, func() bool { _, err := store.Newest(); return err == nil })
	// The group is read before the state is looked for again. The other way round,
	// a peer's first commit would look like a state that was deleted.
	if layout, err := store.Newest(); !errors.Is(err, commit.ErrNoState) {
		return layout, err
	}
	if err != nil {
		return nil, err
	}
	draft := j.draft(j.Parallelism, "first start")
	draft.Move = positions(first)
	built := store.Start(draft)
	layout, err := store.Newest()
	if err != nil {
		return nil, cmp.Or(built, err)
	}
	if layout.ID == draft.ID {
		for _, partition := range record.Sorted(first) {
			start := first[partition]
			j.Log.Info("first start", "partition", partition.String(), "offset", start.Next, "from", start.Source)
		}
	}
	return layout, nil
}

// Start is where a partition is to start, and why.
type Start struct {
	record.Position
	Source string
}

// FirstStart resolves where a job with no state starts: at the group's offsets, else at kafka.start.
// It refuses a group that shows that there has been a state, or that something else still uses.
func (j *Job) FirstStart(ctx context.Context) (map[record.Partition]Start, error) {
	return j.firstStart(ctx, never)
}

// firstStart stops waiting for the group's members to go once a peer has started: they are ours.
func (j *Job) firstStart(ctx context.Context, peerStarted func() bool) (map[record.Partition]Start, error) {
	starts, err := j.startsAt(ctx, j.Start, "kafka.start = "+j.Start.String())
	if err != nil {
		return nil, err
	}
	offsets, err := j.Kafka.AllGroupOffsets(ctx, j.Group)
	if err != nil {
		return nil, err
	}
	for partition, offset := range offsets {
		if mark, marked := commit.ParseMark(offset.Metadata); marked && j.isOurs(mark) {
			return nil, j.stateIsGone()
		} else if marked {
			return nil, j.groupIsTaken()
		}
		if start, ours := starts[partition]; ours {
			starts[partition] = start.inGroup(offset.Offset, j.Group)
		}
	}
	// A tool that is still running would go on past the offsets that were just read.
	members, err := j.lastingMembers(ctx, j.Group, "", peerStarted)
	if err != nil {
		return nil, err
	}
	if len(members) > 0 {
		return nil, fault.Config("kafka.group: group %q is in use by %s", j.Group, strings.Join(members, ", ")).
			WithMend("stop that consumer to go on from its offsets, or give this job a group of its own")
	}
	if later, err := j.Kafka.AllGroupOffsets(ctx, j.Group); err != nil || !maps.Equal(later, offsets) {
		return nil, cmp.Or(err, errors.New("the group's offsets are still moving"))
	}
	return starts, nil
}

func (j *Job) startsAt(ctx context.Context, at kafka.Point, source string) (map[record.Partition]Start, error) {
	topicIDs, err := j.Kafka.Partitions(ctx)
	if err != nil {
		return nil, err
	}
	offsets, err := j.Kafka.Offsets(ctx, record.Sorted(topicIDs), at)
	if err != nil {
		return nil, err
	}
	starts := map[record.Partition]Start{}
	for partition, topicID := range topicIDs {
		starts[partition] = Start{Position: record.Position{Next: offsets[partition], TopicID: topicID}, Source: source}
	}
	return starts, nil
}

func (s Start) inGroup(offset int64, group string) Start {
	s.Next, s.Source = offset, "the offset of group "+group
	return s
}

func positions(starts map[record.Partition]Start) map[record.Partition]record.Position {
	byPartition := map[record.Partition]record.Position{}
	for partition, start := range starts {
		byPartition[partition] = start.Position
	}
	return byPartition
}

func (j *Job) draft(parallelism int, cause string) commit.Draft {
	return commit.Draft{ID: rand.Text(), Parallelism: parallelism, Group: j.Group, Created: time.Now(), Cause: cause}
}
