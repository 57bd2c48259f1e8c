package fill

import (
	"bytes"
	"time"
	"unicode/utf8"

	"bucketsink/internal/decode"
	"bucketsink/internal/schema"
)

// Filler makes rows of the records of one decoder. It is not safe for concurrent use.
type Filler struct {
	mapping *Mapping
	decoder *decode.Decoder
	fields  *decode.Finder
	rows    *schema.Columns

	values  []decode.Value // a stack, with one frame for each struct being filled
	entries []entry        // the same for maps
	scratch []byte
}

// NewFiller makes a filler for the records that decoder reads.
func (m *Mapping) NewFiller(decoder *decode.Decoder) *Filler {
	return &Filler{mapping: m, decoder: decoder, fields: decoder.NewTaker(m.selection)}
}

// Fill adds the decoder's current record to rows. If it does not fit, Fill adds nothing and returns a *decode.Bad.
func (f *Filler) Fill(rows *schema.Columns) error {
	f.rows, f.values, f.entries, f.scratch = rows, f.values[:0], f.entries[:0], f.scratch[:0]
	err := f.putEach(f.mapping.columns, f.fields.Find())
	if err == nil {
		err = f.putExtra()
	}
	if err != nil {
		rows.UndoRow()
		return err
	}
	rows.EndRow()
	return nil
}

func (f *Filler) putEach(columns []column, values []decode.Value) error {
	for i := range columns {
		if err := f.put(&columns[i], values[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *Filler) put(c *column, v decode.Value) error {
	switch {
	case v.IsNull() || v.Kind == decode.Cell && isNullCell(c.kind, v.Text):
		f.rows.PutNull(c.node)
		return nil
	case c.kind.IsNested():
		return f.putNested(c, v)
	case c.kind.IsBytes():
		content, problem := f.toBytes(c, v)
		if problem != nil {
			return c.misfit(problem)
		}
		f.rows.PutBytes(c.node, content)
		return nil
	}
	w, problem := f.toWords(c, v)
	if problem != nil {
		return c.misfit(problem)
	}
	f.putWords(c, w)
	return nil
}

func isNullCell(kind schema.Kind, text []byte) bool {
	if !kind.IsBytes() {
		text = bytes.TrimSpace(text)
	}
	return !kind.IsText() && (len(text) == 0 || string(text) == `\N`)
}

func (f *Filler) putWords(c *column, w words) {
	switch c.kind {
	case schema.Decimal:
		f.rows.PutDecimal(c.node, w.first, uint64(w.second))
	case schema.Timestamp:
		f.rows.PutTimestamp(c.node, time.Unix(w.first, w.second))
	default:
		f.rows.PutInt(c.node, w.first)
	}
}

func (f *Filler) putExtra() error {
	m := f.mapping
	if m.extra == nil && m.rules.ExtraFields == "drop" {
		return nil
	}
	switch f.scratch = f.decoder.AppendExtra(f.scratch[:0]); {
	case len(f.scratch) == 0:
		return nil
	case m.extra == nil:
		return &decode.Bad{Reason: "the record has a field that no column takes", Key: "output.schema and output.extra_fields"}
	case !utf8.Valid(f.scratch):
		return &decode.Bad{Reason: "a field that no column takes is not valid UTF-8", Key: "input.charset"}
	}
	f.rows.PutBytes(m.extra, f.scratch)
	return nil
}
