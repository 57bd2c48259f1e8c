package decode

import "bucketsink/internal/jsonscan"

// Finder reads the same fields of each record of one decoder.
type Finder struct {
	decoder   *Decoder
	selection *Selection
	values    []Value
	taking    bool

	// The outermost object's members, for as long as records have this outline.
	members []jsonscan.Node
	outline uint64
	known   bool
}

// NewFinder makes a finder that only looks.
func (d *Decoder) NewFinder(s *Selection) *Finder {
	return &Finder{decoder: d, selection: s, values: make([]Value, len(s.fields))}
}

// NewTaker makes a finder for columns. What it finds is not left over, apart from what is nested in it.
func (d *Decoder) NewTaker(s *Selection) *Finder {
	f := d.NewFinder(s)
	f.taking = true
	return f
}

// Find returns the selected fields of the current record, in order. The slice is always the same.
func (f *Finder) Find() []Value {
	d, s := f.decoder, f.selection
	if f.taking {
		d.marks = append(d.marks[:0], make([]mark, max(d.document.Len(), len(d.cells)))...)
	}
	if s.members != nil {
		for i := range f.values {
			f.values[i].Kind = Missing
		}
		if d.document.Kind(jsonscan.Root) == jsonscan.Object {
			f.follow(s.members, f.outermost())
		}
	}
	for _, i := range s.others {
		if field := &s.fields[i]; field.source == fromCell {
			f.values[i] = d.cell(field.index, f.taking)
		} else {
			f.values[i] = d.metadata(field)
		}
	}
	return f.values
}

func (f *Finder) outermost() []jsonscan.Node {
	d := f.decoder
	if !f.known || f.outline != d.document.Outline() {
		var duplicates bool
		f.members, duplicates = d.appendMatches(f.members[:0], jsonscan.Root, f.selection.members.names, f.taking)
		f.outline, f.known = d.document.Outline(), !duplicates // those must be marked in each record
	}
	return f.members
}

// follow takes the steps of a level, given the member for each.
func (f *Finder) follow(l *level, members []jsonscan.Node) {
	d := f.decoder
	for i, member := range members {
		if member == jsonscan.Root {
			continue
		}
		step, kind := &l.steps[i], d.document.Kind(member)
		used := step.below != nil && (kind == jsonscan.Object || kind == jsonscan.Null)
		if used {
			f.descend(member, step.below)
		}
		for _, field := range step.fields {
			if v := &f.values[field]; v.Kind == Missing {
				v.Kind, v.Text, v.node, used = Kind(kind), d.document.Text(member), member, true
			}
		}
		if used && f.taking {
			d.mark(member, opened)
		}
	}
}

func (f *Finder) descend(object jsonscan.Node, l *level) {
	d := f.decoder
	base := len(d.matches)
	d.matches, _ = d.appendMatches(d.matches, object, l.names, f.taking)
	f.follow(l, d.matches[base:])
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
