package coordinate

import (
	"context"

	"bucketsink/internal/commit"
	"bucketsink/internal/record"
)

// CheckLayout returns the fault that would turn this instance away from a layout. It changes nothing.
func (j *Job) CheckLayout(ctx context.Context, layout *commit.Layout) error {
	offsets, err := j.Kafka.GroupOffsets(ctx, j.Group, record.Sorted(layout.Start))
	if err != nil {
		return err
	}
	for _, offset := range offsets {
		if mark, marked := commit.ParseMark(offset.Metadata); marked && mark.Job != layout.Job && !j.isOurs(mark) {
			return j.groupIsTaken()
		}
	}
	return j.checkGroup(ctx, layout)
}
