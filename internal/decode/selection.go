package decode

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"bucketsink/internal/jsonscan"
	"bucketsink/internal/record"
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

// Find puts the selected fields of the current record into values, in order.
func (d *Decoder) Find(s *Selection, values []Value) { d.find(s, values, false) }

// Take is Find for columns: what it finds is not left over, apart from what is nested in it.
// Call it at most once for a record.
func (d *Decoder) Take(s *Selection, values []Value) {
	d.marks = append(d.marks[:0], make([]mark, max(d.document.Len(), len(d.cells)))...)
	d.find(s, values, true)
}

func (d *Decoder) find(s *Selection, values []Value, taking bool) {
	if s.members != nil {
		for i := range values {
			values[i].Kind = Missing
		}
		if d.document.Kind(jsonscan.Root) == jsonscan.Object {
			d.findMembers(jsonscan.Root, s.members, values, taking)
		}
	}
	for _, i := range s.others {
		if field := &s.fields[i]; field.source == fromCell {
			values[i] = d.cell(field.index, taking)
		} else {
			values[i] = d.metadata(field)
		}
	}
}

func (d *Decoder) findMembers(object jsonscan.Node, l *level, values []Value, taking bool) {
	base := len(d.matches)
	for i, member := range d.match(object, l.names, taking) {
		if member == jsonscan.Root {
			continue
		}
		step, kind := &l.steps[i], d.document.Kind(member)
		used := step.below != nil && (kind == jsonscan.Object || kind == jsonscan.Null)
		if used {
			d.findMembers(member, step.below, values, taking)
		}
		for _, field := range step.fields {
			if v := &values[field]; v.Kind == Missing {
				v.Kind, v.Text, v.node, used = Kind(kind), d.document.Text(member), member, true
			}
		}
		if used && taking {
			d.mark(member, opened)
		}
	}
	d.matches = d.matches[:base]
}

func (d *Decoder) cell(index int, taking bool) Value {
	if index >= len(d.cells) {
		return Value{}
	}
	if taking {
		d.marks[index] = whole
	}
	return Value{Kind: Cell, Text: d.cells[index]}
}

func (d *Decoder) metadata(field *Field) Value {
	switch field.source {
	case fromKey:
		return bytesValue(d.record.Key)
	case fromTopic:
		start := len(d.spelt)
		d.spelt = append(d.spelt, d.partition.Topic...)
		return Value{Kind: Bytes, Text: d.spelt[start:]}
	case fromPartition:
		return d.number(int64(d.partition.Number))
	case fromOffset:
		return d.number(d.record.Offset)
	case fromTimestamp:
		if d.record.Timestamp == record.NoTimestamp {
			return Value{}
		}
		return d.number(d.record.Timestamp)
	default:
		return d.header(field.name)
	}
}

// header finds the last of that name. Kafka's names are case-sensitive.
func (d *Decoder) header(wanted string) (last Value) {
	for name, value := range d.record.Headers.All() {
		if string(name) == wanted {
			last = bytesValue(value)
		}
	}
	return last
}

func (d *Decoder) number(n int64) Value {
	start := len(d.spelt)
	d.spelt = strconv.AppendInt(d.spelt, n, 10)
	return Value{Kind: Number, Text: d.spelt[start:]}
}

func bytesValue(text []byte) Value {
	if text == nil {
		return Value{Kind: Null}
	}
	return Value{Kind: Bytes, Text: text}
}
