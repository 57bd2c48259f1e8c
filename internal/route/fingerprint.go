package route

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"time"
)

// Fingerprint is a short hash of the settings that decide buckets and rows. Checkpoints store it,
// so for the same settings it must never change.
func (p *Plan) Fingerprint() string { return p.fingerprint }

func (p *Plan) hashSettings() string {
	o, hash := p.options, sha256.New()
	fmt.Fprintf(hash, "input %s\nbucket %q\nkeep bad %t\n", p.input, p.bucket.String(), o.BadRecords == "keep")
	if p.source != noTime {
		fmt.Fprintf(hash, "time %d %d %d %d\n", p.source, o.Time.Round, o.Time.Min.Unix(), o.Time.MaxFuture)
	}
	if p.source == fromField {
		fmt.Fprintf(hash, "field %q\n", o.Time.Field)
	}
	if p.source == fromField || o.Parquet {
		fmt.Fprintf(hash, "formats %q\n", o.Time.Formats)
	}
	if p.source != noTime || o.Parquet {
		describeZone(hash, o.Time.Zone)
	}
	p.describeRows(hash)
	return fmt.Sprintf("%x", hash.Sum(nil)[:6])
}

// describeZone adds two offsets to the name, because "local" is another zone on another host.
func describeZone(w io.Writer, zone *time.Location) {
	if zone == nil {
		return
	}
	_, january := time.Date(2020, time.January, 1, 0, 0, 0, 0, zone).Zone()
	_, july := time.Date(2020, time.July, 1, 0, 0, 0, 0, zone).Zone()
	fmt.Fprintf(w, "zone %q %d %d\n", zone, january, july)
}

func (p *Plan) describeRows(w io.Writer) {
	o := p.options
	if !o.Parquet {
		fmt.Fprintf(w, "text %s\n", o.Newlines)
		return
	}
	fmt.Fprintf(w, "parquet %s %s\n", o.ExtraFields, o.Timestamps)
	if o.Schema == nil {
		fmt.Fprintf(w, "columns of %q\n", p.table.String())
		return
	}
	for _, column := range o.Schema.Columns {
		fmt.Fprintf(w, "column %q %s %q\n", column.Name, column.Type, cmp.Or(column.Source, column.Name))
	}
}
