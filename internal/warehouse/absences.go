package warehouse

import (
	"sync"
	"time"
)

// absenceLife is how long a table that was found missing is not asked for again.
const absenceLife = 5 * time.Second

// absences spare the metastore a question for each record of a table that does not exist.
type absences struct {
	mu     sync.Mutex
	tables map[string]bool
	since  time.Time
}

func (a *absences) add(table string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.since) >= absenceLife {
		a.tables, a.since = map[string]bool{}, time.Now()
	}
	a.tables[table] = true
}

func (a *absences) has(table string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.tables[table] && time.Since(a.since) < absenceLife
}
