package commit

import (
	"path"
	"time"
)

// Began returns a time before which the job modified no file. The layout states it by an instance's
// clock, and its file by the file system's, unless the output has been copied since.
func (s *Store) Began() (time.Time, error) {
	first, err := s.Layout(1)
	if err != nil {
		return time.Time{}, err
	}
	file, err := s.files.Stat(path.Join(first.dir(), layoutFile))
	if err != nil || first.Created.Before(file.Modified) {
		return first.Created, err
	}
	return file.Modified, nil
}

// HasAllRuns reports whether Runs is sure to reach back to the job's first start.
func (p Progress) HasAllRuns() bool { return len(p.Runs) < maxRuns }
