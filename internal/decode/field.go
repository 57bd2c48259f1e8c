package decode

import (
	"slices"
	"strings"

	"bucketsink/internal/fault"
)

// maxPathNames bounds a dotted path. Each dot may also be part of a key, which doubles the ways to read it.
const maxPathNames = 10

type source uint8

const (
	fromMember source = iota
	fromCell
	fromKey
	fromTopic
	fromPartition
	fromOffset
	fromTimestamp
	fromHeader
)

// Field is a checked name for a piece of a record.
type Field struct {
	source source
	name   string // of a member or a header
	index  int    // of a cell
}

// IsTimestamp tells whether the field is $timestamp.
func (f Field) IsTimestamp() bool { return f.source == fromTimestamp }

// IsFlat tells whether the field can never hold an object or an array.
func (f Field) IsFlat() bool { return f.source != fromMember }

// Field checks a name that the config gives under key.
func (f *Format) Field(key, name string) (Field, error) {
	if strings.HasPrefix(name, "$") {
		return metadataField(key, name)
	}
	switch {
	case f.syntax == Raw:
		return Field{}, fault.Config("%s: raw records have no field %q", key, name).
			WithMend(`set input.format to "json", "delimited" or "avro"`)
	case f.syntax == Delimited:
		return f.cellField(key, name)
	case name == "" || strings.Count(name, ".") >= maxPathNames:
		return Field{}, fault.Config("%s: %q is not a field", key, name).
			WithMend("give a key, or up to %d keys with dots between them", maxPathNames)
	}
	return Field{source: fromMember, name: name}, nil
}

func metadataField(key, name string) (Field, error) {
	if at := slices.Index([]string{"$key", "$topic", "$partition", "$offset", "$timestamp"}, strings.ToLower(name)); at >= 0 {
		return Field{source: fromKey + source(at)}, nil
	}
	if prefix, header, _ := strings.Cut(name, "."); strings.EqualFold(prefix, "$header") && header != "" {
		return Field{source: fromHeader, name: header}, nil
	}
	return Field{}, fault.Config("%s: %q is none of Kafka's fields", key, name).
		WithMend("use $key, $topic, $partition, $offset, $timestamp or $header.NAME")
}

func (f *Format) cellField(key, name string) (Field, error) {
	if index, ok := parseIndex(name); ok {
		return Field{source: fromCell, index: index}, nil
	}
	if index := indexOfName(f.columns, name); index >= 0 {
		return Field{source: fromCell, index: index}, nil
	}
	return Field{}, fault.Config("%s: input.columns has no %q", key, name).
		WithMend("name the cells in input.columns (now %q), or give the cell's index, from 0", f.columns)
}
