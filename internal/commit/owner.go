package commit

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync/atomic"

	"bucketsink/hdfsio"
)

// Owner is the right to stage and publish one subtask's parts, until the next takeover.
// A subtask's buckets share it.
type Owner struct {
	store   *Store
	subtask int
	epoch   int
	dir     string
	names   atomic.Int64
}

// Epoch counts the takeovers of the subtask within its layout.
func (o *Owner) Epoch() int { return o.epoch }

// Stage returns a name for a new part.
func (o *Owner) Stage() string { return o.freshName("inprogress") }

// freshName is never used twice, so that a late call cannot hit a later file.
func (o *Owner) freshName(extension string) string {
	return fmt.Sprintf("%d-%d.%s", o.epoch, o.names.Add(1), extension)
}

// Path is where a staged file lies.
func (o *Owner) Path(staged string) string { return path.Join(o.dir, staged) }

// Counter is one bucket's part counter. The zero Counter takes its count from the directory.
type Counter struct {
	next   uint64
	listed bool
}

// Publish makes a committed part visible, and returns its path. Call it for a bucket's parts in order.
func (o *Owner) Publish(part Part, counter *Counter) (string, error) {
	finished, err := o.freeName(part, counter)
	if err == nil {
		err = o.store.files.Rename(o.Path(part.Staged), finished)
	}
	if err != nil {
		return "", fmt.Errorf("publish a part of bucket %q: %w", part.Bucket.Dir, err)
	}
	return finished, nil
}

// freeName looks before it answers, because a rename overwrites.
func (o *Owner) freeName(part Part, counter *Counter) (string, error) {
	files, stem := o.store.files, fmt.Sprintf("%s-%d-", part.Prefix, o.subtask)
	// Each time: a user may have dropped the bucket.
	if err := files.MkdirAll(part.Bucket.Dir); err != nil {
		return "", err
	}
	for {
		if !counter.listed {
			listing, err := files.List(part.Bucket.Dir)
			if err != nil {
				return "", err
			}
			counter.next, counter.listed = max(counter.next, nextCount(listing, stem, part.Suffix)), true
		}
		name := path.Join(part.Bucket.Dir, stem+strconv.FormatUint(counter.next, 10)+part.Suffix)
		counter.next++
		if _, err := files.Stat(name); errors.Is(err, fs.ErrNotExist) {
			return name, nil
		} else if err != nil {
			return "", err
		}
		counter.listed = false
	}
}

// nextCount is one above the highest count behind stem, whatever suffix an earlier config gave it.
func nextCount(listing []hdfsio.Entry, stem, suffix string) (next uint64) {
	for _, entry := range listing {
		rest, ours := strings.CutPrefix(strings.TrimSuffix(entry.Name, suffix), stem)
		digits := strings.TrimSuffix(rest, strings.TrimLeft(rest, "0123456789"))
		if count, err := strconv.ParseUint(digits, 10, 63); ours && err == nil {
			next = max(next, count+1)
		}
	}
	return next
}
