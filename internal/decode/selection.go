package decode

import (
	"cmp"
	"maps"
	"slices"
)

// Selection is a list of fields that are read together. It is immutable.
type Selection struct {
	fields  []Field
	members *level // nil if no field is a member
	others  []int  // the fields that are not members
}

// level says what to do with the members of one object.
type level struct {
	names *Names
	steps []step // one for each name
}

type step struct {
	fields []int  // the fields whose path ends at this member
	below  *level // for the paths that go on
}

// path is what remains of a field's name at some level.
type path struct {
	field int
	rest  string
}

// Select prepares to read fields.
func Select(fields []Field) *Selection {
	s := &Selection{fields: fields}
	var paths []path
	for i, field := range fields {
		if field.source == fromMember {
			paths = append(paths, path{i, field.name})
		} else {
			s.others = append(s.others, i)
		}
	}
	s.members = newLevel(paths)
	return s
}

// newLevel lets every dot either end a key or be part of it. Longer keys come first, and so win.
func newLevel(paths []path) *level {
	if len(paths) == 0 {
		return nil
	}
	ending, passing := map[string][]int{}, map[string][]path{}
	for _, p := range paths {
		ending[p.rest] = append(ending[p.rest], p.field)
		for i, c := range p.rest {
			if c == '.' {
				passing[p.rest[:i]] = append(passing[p.rest[:i]], path{p.field, p.rest[i+1:]})
			}
		}
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(ending)), maps.Keys(passing))
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	keys = slices.Compact(keys)
	l := &level{names: NewNames(keys)}
	for _, key := range keys {
		l.steps = append(l.steps, step{fields: ending[key], below: newLevel(passing[key])})
	}
	return l
}
