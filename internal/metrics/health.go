package metrics

import (
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// Health tracks what is failing and being retried. It logs one line when a trouble begins and one
// when it is over, however many retries lie between.
type Health struct {
	log *slog.Logger

	mu       sync.Mutex
	troubles map[string]Trouble
	last     Trouble
}

// Trouble is something that is being retried.
type Trouble struct {
	What  string // "Kafka broker kafka1:9092", "subtask 3"
	Error string // the latest
	Since time.Time
}

// NewHealth returns a Health with no troubles.
func NewHealth(log *slog.Logger) *Health {
	return &Health{log: log, troubles: map[string]Trouble{}}
}

// Report records how the latest try at something went. A nil error ends its trouble.
func (h *Health) Report(what string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	trouble, known := h.troubles[what]
	switch {
	case err == nil && known:
		h.log.Info("working again", "what", what, "after", time.Since(trouble.Since).Round(time.Millisecond))
		delete(h.troubles, what)
		return
	case err == nil:
		return
	case known:
		h.log.Debug("still failing", "what", what, "error", err)
	default:
		h.log.Warn("failing, will retry", "what", what, "error", err)
		trouble = Trouble{What: what, Since: time.Now()}
	}
	trouble.Error = err.Error()
	h.troubles[what], h.last = trouble, trouble
}

// Forget drops the trouble of something that is no longer tried.
func (h *Health) Forget(what string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.troubles, what)
}

// Troubles lists what is failing now, by name.
func (h *Health) Troubles() []Trouble {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.SortedFunc(maps.Values(h.troubles), func(a, b Trouble) int { return strings.Compare(a.What, b.What) })
}

// Last returns the latest trouble, even if it is over. It is zero if there has been none.
func (h *Health) Last() Trouble {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.last
}
