package verify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bucketsink/internal/commit"
	"bucketsink/internal/inspect"
)

// offsets is a range of them, without to.
type offsets struct{ from, to int64 }

func (o offsets) size() int64             { return max(0, o.to-o.from) }
func (o offsets) holds(offset int64) bool { return o.from <= offset && offset < o.to }
func (o offsets) within(other offsets) offsets {
	return offsets{max(o.from, other.from), min(o.to, other.to)}
}

func (o offsets) String() string {
	if o.size() == 1 {
		return fmt.Sprintf("offset %d", o.from)
	}
	return fmt.Sprintf("offsets %d to %d", o.from, o.to-1)
}

// span is a range that can be read again, and how often its rows may be in the files.
type span struct {
	offsets
	due, optional int64
}

// history is what became of one partition's offsets.
type history struct {
	spans   []span    // in order, and apart
	blind   []offsets // landed, but their rows cannot be made again
	expired []offsets // within spans, and deleted before they could be read
	// forgotten says that the checkpoint no longer has the earliest runs, so nothing bounds the blind rows.
	forgotten bool
	notes     []string

	reach
}

// newHistory sorts a partition's runs by what can be told of them. The log is nil if there is none any more.
func newHistory(progress commit.Progress, log *inspect.Log, routing string) *history {
	h := &history{forgotten: !progress.HasAllRuns()}
	if h.forgotten {
		h.notes = append(h.notes, "its earliest history is no longer in the checkpoint")
	}
	var readable []offsets
	for i, run := range progress.Runs {
		landed := offsets{run.From, run.To}
		switch {
		case log == nil:
			h.lose(landed, "not in the job's topics any more")
		case log.Replaces(run.TopicID):
			h.lose(landed, "landed from a former topic of this name")
		case run.Routing != routing:
			h.lose(landed, "landed by another config")
		default:
			kept := offsets{log.Earliest, min(log.End, cutBackTo(progress.Runs[i+1:], run.To))}
			h.lose(landed.within(offsets{0, kept.from}), "deleted from Kafka")
			h.lose(landed.within(offsets{max(kept.from, kept.to), run.To}), "cut from Kafka's log")
			readable = append(readable, landed.within(kept))
		}
		if i > 0 && run.TopicID == progress.Runs[i-1].TopicID {
			h.noteBreak(progress.Runs[i-1].To, run)
		}
	}
	h.spans = spansOf(readable, progress.Next)
	return h
}

// cutBackTo returns the offset from which on later runs found other records than were there before.
func cutBackTo(later []commit.Run, end int64) int64 {
	unchanged, reached := end, end
	for _, run := range later {
		if run.From < reached && !isReset(run) {
			unchanged = min(unchanged, run.From)
		}
		reached = run.To
	}
	return unchanged
}

func isReset(run commit.Run) bool { return strings.HasPrefix(run.Cause, "reset") }

func (h *history) lose(landed offsets, why string) {
	if landed.size() > 0 {
		h.blind, h.notes = append(h.blind, landed), append(h.notes, fmt.Sprintf("%s: %s", landed, why))
	}
}

func (h *history) noteBreak(reached int64, run commit.Run) {
	if skipped := (offsets{reached, run.From}); skipped.size() > 0 {
		h.notes = append(h.notes, fmt.Sprintf("%s: never landed (%s)", skipped, run.Cause))
	}
	if again := (offsets{run.From, reached}); again.size() > 0 && isReset(run) {
		h.notes = append(h.notes, fmt.Sprintf("%s: may be landed twice (%s)", again, run.Cause))
	}
}

// spansOf cuts ranges where they overlap. Whoever resets a job may delete what it is to land again,
// so only the latest landing is due, and none from next on.
func spansOf(landed []offsets, next int64) (spans []span) {
	edges := []int64{next}
	for _, o := range landed {
		edges = append(edges, o.from, o.to)
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	for i, to := range edges[1:] {
		s := span{offsets: offsets{edges[i], to}}
		for _, o := range landed {
			if o.holds(s.from) {
				s.optional++
			}
		}
		if s.optional == 0 {
			continue
		}
		if s.from < next {
			s.due, s.optional = 1, s.optional-1
		}
		spans = append(spans, s)
	}
	return spans
}

// expire takes in that Kafka has deleted more records since they were planned for.
func (h *history) expire(gone offsets) {
	for i := range h.spans {
		s := &h.spans[i]
		if lost := s.within(gone); lost.size() > 0 {
			for range s.due + s.optional {
				h.blind = append(h.blind, lost)
			}
			h.expired = append(h.expired, lost)
			h.notes = append(h.notes, fmt.Sprintf("%s: deleted from Kafka just now", lost))
		}
	}
}

func (h *history) isBlind(offset int64) bool {
	return slices.ContainsFunc(h.blind, func(o offsets) bool { return o.holds(offset) })
}

func (h *history) wasRead(offset int64) bool {
	return slices.ContainsFunc(h.spans, func(s span) bool { return s.holds(offset) }) &&
		!slices.ContainsFunc(h.expired, func(o offsets) bool { return o.holds(offset) })
}

// blindEnd is the offset behind all blind ones.
func (h *history) blindEnd() int64 {
	if len(h.blind) == 0 {
		return 0
	}
	return slices.MaxFunc(h.blind, func(x, y offsets) int { return cmp.Compare(x.to, y.to) }).to
}
