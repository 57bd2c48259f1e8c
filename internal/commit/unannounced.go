package commit

import (
	"maps"
	"slices"
	"strings"
	"time"

	"bucketsink/internal/record"
)

// announcements are a subtask's unannounced buckets, by directory.
type announcements map[string]Unannounced

func announcementsOf(entries []Unannounced) announcements {
	byDir := announcements{}
	for _, entry := range entries {
		byDir[entry.Bucket.Dir] = entry
	}
	return byDir
}

// add lists a bucket that has gained a finished file. One with no end and no table has nothing to announce.
func (a announcements) add(bucket record.Bucket) {
	if !bucket.End.IsZero() || bucket.Table != "" {
		a[bucket.Dir] = Unannounced{Bucket: bucket, revision: a[bucket.Dir].revision + 1}
	}
}

func (a announcements) list() []Unannounced {
	return slices.SortedFunc(maps.Values(a), func(x, y Unannounced) int { return strings.Compare(x.Bucket.Dir, y.Bucket.Dir) })
}

// Unannounced lists the buckets that have yet to be announced.
func (l *Ledger) Unannounced() []Unannounced { return l.unannounced.list() }

// Announced takes back entries of Unannounced: those that have only been registered with Hive,
// and those that are done with. A bucket that gained a file meanwhile is announced again.
func (l *Ledger) Announced(registered, finished []Unannounced) {
	for _, entry := range registered {
		if l.unannounced[entry.Bucket.Dir].revision == entry.revision {
			entry.Registered = true
			l.unannounced[entry.Bucket.Dir] = entry
		}
	}
	for _, entry := range finished {
		if l.unannounced[entry.Bucket.Dir].revision == entry.revision {
			delete(l.unannounced, entry.Bucket.Dir)
		}
	}
}

// SaveAnnounced saves what Announced has changed, for a subtask that will take no further checkpoint.
func (l *Ledger) SaveAnnounced(now time.Time) error {
	last := *l.saved
	last.Unannounced = l.unannounced.list()
	if slices.Equal(last.Unannounced, l.saved.Unannounced) {
		return nil
	}
	return l.save(&last, now)
}
