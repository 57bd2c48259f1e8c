package verify

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"bucketsink/internal/human"
	"bucketsink/internal/record"
)

// Verdict is what a bucket's tallies show.
type Verdict string

// The verdicts. All but the first two are differences.
const (
	Matches    Verdict = "matches"
	NotJudged  Verdict = "not judged"
	Missing    Verdict = "missing"
	Extra      Verdict = "extra"
	Changed    Verdict = "changed"
	Unreadable Verdict = "unreadable"
)

// Finding is the verdict on one bucket.
type Finding struct {
	Bucket       string
	Verdict      Verdict
	Kafka, Files int64 // rows
	Why          string
}

// Foreign counts the files that are not the job's, and were not read.
type Foreign struct {
	Files   int64
	Example string
}

// Report is the outcome of a run.
type Report struct {
	Findings []Finding // by bucket
	Notes    []string  // the offsets that could not be judged, and why
	Foreign  Foreign
	// Of the offsets that were landed, how many were read again and how many could not be.
	Compared, Uncompared int64
}

func (a *audit) judge() *Report {
	report, unseen := &Report{Notes: a.notes(), Foreign: a.foreign}, a.shadow()
	report.Compared, report.Uncompared = a.coverage()
	var shaded []int // the findings whose surplus the shadow may explain
	for _, dir := range slices.Sorted(maps.Keys(a.buckets)) {
		b := a.buckets[dir]
		if b.isEmpty() || dir != record.BadDir && !b.end.IsZero() && !a.calendar.takes(b.end) {
			continue
		}
		f := b.judge(dir)
		switch _, listed := a.calendar.reads(dir); {
		case !listed:
			f.Verdict, f.Why = NotJudged, "its time cannot be read from its name; leave out --from and --to"
		case (f.Verdict == Extra || f.Verdict == Changed) && f.Files > f.Kafka && a.mayShade(unseen, dir):
			f.Verdict, f.Why = NotJudged, "records that cannot be read again may have gone there"
			shaded = append(shaded, len(report.Findings))
		}
		report.Findings = append(report.Findings, f)
	}
	a.chargeExcess(report.Findings, shaded, unseen)
	return report
}

func (a *audit) coverage() (compared, uncompared int64) {
	for _, h := range a.histories {
		for _, s := range h.spans {
			compared += s.size()
		}
		for _, blind := range h.blind {
			uncompared += blind.size()
		}
	}
	return compared, uncompared
}

func (a *audit) notes() (notes []string) {
	for _, partition := range record.Sorted(a.histories) {
		h := a.histories[partition]
		for _, note := range h.notes {
			notes = append(notes, fmt.Sprintf("%s: %s", partition, note))
		}
		if holes := h.compacted(); holes > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s without a record: compacted away, or used by transactions",
				partition, human.Count(holes, "offset")))
		}
	}
	return notes
}

func (a *audit) shadow() *shadow {
	unseen := &shadow{}
	for _, h := range a.histories {
		unseen.cast(h, a.Route.Time.MaxFuture)
	}
	if unseen.exists() && !a.Route.Parquet && a.Route.Newlines == "keep" {
		unseen.uncounted = true // each such record may have been several lines
	}
	return unseen
}

func (b *bucket) isEmpty() bool {
	return b.due.rows == 0 && b.found.rows == 0 && len(b.unreadable) == 0
}

// surplus counts the rows in the files that no record in Kafka accounts for.
func (b *bucket) surplus() int64 { return b.found.rows - b.due.rows - b.optional.rows }

// judge goes by the bucket alone.
func (b *bucket) judge(dir string) Finding {
	f := Finding{Bucket: dir, Verdict: NotJudged, Kafka: b.due.rows, Files: b.found.rows}
	most := b.due
	most.add(b.optional, 1)
	switch {
	case len(b.unreadable) > 0:
		f.Verdict = Unreadable
		f.Why, _, _ = strings.Cut(b.unreadable[0].Error(), "\n")
	case b.found == b.due:
		f.Verdict = Matches
	case b.found == most:
		f.Verdict, f.Why = Matches, "with "+human.Count(b.optional.rows, "row")+" landed twice after a reset, or that might have been skipped"
	case b.unsettled:
		f.Why = "the job published there while it was being listed"
	case b.surplus() > 0:
		f.Verdict = Extra
	case f.Files < f.Kafka && f.Kafka-f.Files <= b.rewritten: // a row takes at least a byte
		f.Why = "another tool's files there may hold the job's rows"
	case f.Files < f.Kafka:
		f.Verdict = Missing
	case b.otherColumns:
		f.Why = "the columns have changed since it was written"
	case f.Files == f.Kafka || f.Files == most.rows:
		f.Verdict = Changed
	default:
		f.Why = "it holds some, and not all, of the rows that were landed twice or perhaps skipped"
	}
	return f
}

// mayShade reports whether records that cannot be read again may have gone to a bucket.
func (a *audit) mayShade(unseen *shadow, dir string) bool {
	b := a.buckets[dir]
	if dir == record.BadDir {
		return b.blindLines
	}
	return unseen.exists() && (unseen.endless || !a.calendar.startsAfter(b.end, unseen.horizon))
}

// chargeExcess finds extra rows where the shaded buckets together hold more than the shadow can
// explain.
func (a *audit) chargeExcess(findings []Finding, shaded []int, unseen *shadow) {
	excess := a.unjudgedKept.found.rows - unseen.rows
	for _, i := range shaded {
		excess += a.buckets[findings[i].Bucket].surplus()
	}
	if excess <= 0 || unseen.uncounted {
		return
	}
	suspects := a.suspects(findings, shaded, unseen.likely)
	for _, i := range suspects {
		findings[i].Verdict, findings[i].Why = Extra, ""
		if len(suspects) > 1 || a.buckets[findings[i].Bucket].surplus() != excess {
			findings[i].Why = fmt.Sprintf("beyond all that cannot be read again, %s too many, here or in another bucket with a surplus", human.Count(excess, "row"))
		}
	}
}

// suspects are the shaded buckets after the time that records in order would have reached;
// failing that, the bucket of that time; failing that, all.
func (a *audit) suspects(findings []Finding, shaded []int, reached time.Time) []int {
	var after, at []int
	for _, i := range shaded {
		if end := a.buckets[findings[i].Bucket].end; a.calendar.startsAfter(end, reached) {
			after = append(after, i)
		} else if end.After(reached) {
			at = append(at, i)
		}
	}
	switch {
	case len(after) > 0:
		return after
	case len(at) > 0:
		return at
	}
	return shaded
}
