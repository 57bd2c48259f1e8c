package verify

import (
	"net/url"
	"regexp"
	"strings"
	"time"

	"bucketsink/internal/fault"
	"bucketsink/internal/inspect"
	"bucketsink/internal/record"
	"bucketsink/internal/timefmt"
)

// calendar knows the buckets' times, and which lie between --from and --to.
type calendar struct {
	grid *timefmt.Grid // nil unless a bucket is an interval of the records' time

	// These are set if there is a bound.
	from, lastEnd time.Time
	dirs          *regexp.Regexp  // with a group for each time in the template
	parser        *timefmt.Parser // of those groups, joined by slashes
}

func newCalendar(job *Job) (*calendar, error) {
	var spellings []string
	var patterns []*timefmt.Pattern
	expression := inspect.Rewrite(strings.TrimSuffix(job.Route.Bucket, "/"), func(kind, text string) string {
		switch kind {
		case "":
			return regexp.QuoteMeta(text)
		case "time":
			pattern, _ := timefmt.Compile(text) // the routing plan has compiled it
			spellings, patterns = append(spellings, text), append(patterns, pattern)
			return "(" + shapeOf(pattern) + ")"
		}
		return "[^/]+"
	})
	c, times := &calendar{}, job.Route.Time
	if job.Routing.NamesInterval() && !job.Routing.FollowsClock() {
		c.grid = timefmt.NewGrid(times.Zone, times.Round, patterns...)
	}
	switch {
	case job.From.IsZero() && job.To.IsZero():
		return c, nil
	case c.grid == nil:
		return nil, fault.Usage("--from and --to need buckets that are intervals of the records' own time, and this job's are not")
	case !job.To.IsZero():
		c.lastEnd = c.grid.End(job.To.Add(-time.Nanosecond))
	}
	var err error
	if c.parser, err = timefmt.NewParser([]string{strings.Join(spellings, "/")}, times.Zone, time.Time{}, 0); err != nil {
		return nil, fault.Usage("--from and --to: the time cannot be read back from a bucket's name: %w", err)
	}
	c.from, c.dirs = job.From, regexp.MustCompile("^"+expression+"$")
	return c, nil
}

// startsAfter reports whether the bucket with the given end is known to hold only times after t.
func (c *calendar) startsAfter(end, t time.Time) bool {
	return c.grid != nil && !end.IsZero() && !t.IsZero() && end.After(c.grid.End(t))
}

var digits = regexp.MustCompile(`[0-9]+`)

// shapeOf returns an expression for what a pattern writes into a path. Names and escapes vary too
// much to be spelt out, so where there are any it knows only the number of levels.
func shapeOf(pattern *timefmt.Pattern) string {
	sample := string(pattern.Append(nil, time.Unix(0, 0).UTC()))
	if strings.Trim(sample, "0123456789-_./") == "" {
		return digits.ReplaceAllLiteralString(regexp.QuoteMeta(sample), "[0-9]+")
	}
	return "[^/]+" + strings.Repeat("/[^/]+", strings.Count(sample, "/"))
}

// takes reports whether the bucket with the given end is to be verified.
func (c *calendar) takes(end time.Time) bool {
	return c.dirs == nil || end.After(c.from) && (c.lastEnd.IsZero() || !end.After(c.lastEnd))
}

// reads tells whether a directory is named like a bucket, and if so whether it is to be verified.
func (c *calendar) reads(dir string) (named, taken bool) {
	if c.dirs == nil || dir == record.BadDir {
		return true, true
	}
	groups := c.dirs.FindStringSubmatch(dir)
	if groups == nil {
		return false, false
	}
	text, err := url.PathUnescape(strings.Join(groups[1:], "/"))
	if err != nil {
		return false, false
	}
	at, err := c.parser.Parse([]byte(text), time.Time{})
	return err == nil, err == nil && c.takes(c.grid.End(at))
}
