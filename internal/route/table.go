package route

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"bucketsink/internal/fault"
)

func (p *Plan) compileTable() error {
	var err error
	p.table, err = parseTemplate("hive.table", p.options.Table)
	faults := []error{err}
	for i := range p.table {
		if s := &p.table[i]; s.kind != literalSegment && s.kind != wrongSegment {
			faults = append(faults, p.bindToBucket(s))
		}
	}
	return errors.Join(faults...)
}

// bindToBucket makes sure that a directory belongs to one table.
func (p *Plan) bindToBucket(s *segment) error {
	if !s.isName() {
		return fault.Config("hive.table: %s cannot be part of a table's name", s).WithMend("use {topic} or {field:NAME}")
	}
	at := p.bucket.find(*s)
	if at < 0 {
		return fault.Config("hive.table: %s is not in output.bucket, so tables would share a directory", s).
			WithMend("start output.bucket with %s/", s)
	}
	if !slices.ContainsFunc(p.levels, func(l level) bool { return l.segments.find(*s) >= 0 && p.tellsTable(l) }) {
		return fault.Config("hive.table: %s runs into another name in output.bucket, so tables could share a directory", s).
			WithMend("put a slash between the two, or join them in the same way in hive.table")
	}
	s.slot = p.bucket[at].slot
	return nil
}

// tellsTable is false for {field:a}_{field:b}, where x_y_z has two readings, unless the table joins them alike.
func (p *Plan) tellsTable(l level) bool {
	first, last := slices.IndexFunc(l.segments, segment.isName), len(l.segments)-1
	for !l.segments[last].isName() {
		last--
	}
	return strings.Contains(p.table.String(), l.segments[first:last+1].String())
}

// tableLevels is the number of levels before the trailing ones of the form key=value.
func (p *Plan) tableLevels() int {
	count := len(p.levels)
	for count > 0 && p.levels[count-1].key() != "" {
		count--
	}
	return count
}

// PartitionKeys returns the keys of the template's trailing key=value levels. It fails if their
// values do not tell one table's buckets apart, since Hive would then see only some of them.
func (p *Plan) PartitionKeys() ([]string, error) {
	split := p.tableLevels()
	for _, l := range p.levels[:split] {
		for _, s := range l.segments {
			if namesTable := s.isName() && (len(p.table) == 0 || p.table.find(s) >= 0); s.kind != literalSegment && !namesTable {
				return nil, fault.Config("output.bucket: %s is neither in a trailing key=value level nor in hive.table", s).
					WithMend("for Hive, write it like dt={time:yyyy-MM-dd}/hr={time:HH}")
			}
		}
	}
	var keys []string
	for _, l := range p.levels[split:] {
		key := l.key()
		if slices.ContainsFunc(keys, func(other string) bool { return strings.EqualFold(other, key) }) {
			return nil, fault.Config("output.bucket: the partition key %q is there twice", key).WithMend("rename one")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// TableDir is the part of a bucket's directory that comes before its partition keys.
func (p *Plan) TableDir(bucketDir string) string {
	names := strings.Split(bucketDir, "/")
	return strings.Join(names[:min(len(names), p.tableLevels())], "/")
}

// tableName lowers text, and replaces all that Hive forbids in a name but the characters of keep.
// Characters beyond ASCII are spelt out, or all Chinese names of one length would be the same.
func tableName(text, keep string) string {
	var name strings.Builder
	for _, r := range text {
		switch {
		case r > unicode.MaxASCII:
			fmt.Fprintf(&name, "u%04x", r)
		case unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(keep, r):
			name.WriteRune(unicode.ToLower(r))
		default:
			name.WriteByte('_')
		}
	}
	return name.String()
}
