package commit

import (
	"crypto/sha256"
	"fmt"
)

const markFormat = "bucketsink/1 job=%s output=%s published=%d"

// Mark goes with each offset that is copied to the consumer group. It outlives a deleted state.
type Mark struct {
	Job       string
	Output    string // see OutputID
	Published int64  // every record below this offset is in a finished file
}

// OutputID stands for an output's URL in a Mark.
func OutputID(url string) string {
	sum := sha256.Sum256([]byte(url))
	return fmt.Sprintf("%x", sum[:8])
}

func (m Mark) String() string { return fmt.Sprintf(markFormat, m.Job, m.Output, m.Published) }

// ParseMark reads an offset's metadata. It reports false for another tool's.
func ParseMark(metadata string) (Mark, bool) {
	var mark Mark
	_, err := fmt.Sscanf(metadata, markFormat, &mark.Job, &mark.Output, &mark.Published)
	return mark, err == nil
}
