package fill

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"time"
	"unicode/utf8"

	"bucketsink/internal/decode"
	"bucketsink/internal/jsonscan"
	"bucketsink/internal/schema"
)

// Why a value does not fit. These end up in reasons, so they hold nothing of the value.
var (
	errNotArray   = errors.New("the value is not an array")
	errNotObject  = errors.New("the value is not an object")
	errNotBoolean = errors.New("the value is not true or false")
	errNotNumber  = errors.New("the value is not a number")
	errNotUTF8    = errors.New("the value is not valid UTF-8")
	errNotBase64  = errors.New("the value is not Avro's bytes")
	errRange      = errors.New("the number is out of range")
	errRounded    = errors.New("the number would be rounded")
	errTooLong    = errors.New("the text is too long")
	errTimeOfDay  = errors.New("the value has a time of day")
	errTooFine    = errors.New(`the time is finer than output.timestamps = "int64" holds`)
	errSameKey    = errors.New("two keys are spelt differently and have the same value")
)

// words is a value of fixed width, as in schema.Leaf.
type words struct{ first, second int64 }

func (f *Filler) toWords(c *column, v decode.Value) (words, error) {
	text := v.Text
	if v.Kind != decode.Number {
		text = bytes.TrimSpace(text)
	}
	switch c.kind {
	case schema.Boolean:
		return toBoolean(text)
	case schema.TinyInt:
		return toInteger(text, math.MaxInt8)
	case schema.SmallInt:
		return toInteger(text, math.MaxInt16)
	case schema.Int:
		return toInteger(text, math.MaxInt32)
	case schema.BigInt:
		return toInteger(text, math.MaxInt64)
	case schema.Float:
		return toFloat(text, 32)
	case schema.Double:
		return toFloat(text, 64)
	case schema.Decimal:
		return toDecimal(text, c.node.Type.Precision, c.node.Type.Scale)
	case schema.Date:
		return toDate(c, text)
	default:
		return f.toTimestamp(c, text)
	}
}

func toBoolean(text []byte) (words, error) {
	switch {
	case string(text) == "false" || string(text) == "0":
		return words{}, nil
	case string(text) == "true" || string(text) == "1" || bytes.EqualFold(text, []byte("true")):
		return words{first: 1}, nil
	case bytes.EqualFold(text, []byte("false")):
		return words{}, nil
	}
	return words{}, errNotBoolean
}

func (f *Filler) toTimestamp(c *column, text []byte) (words, error) {
	t, err := parseTime(c, text)
	if err == nil && f.mapping.rules.Microseconds && t.Nanosecond()%1000 != 0 {
		err = errTooFine
	}
	return words{t.Unix(), int64(t.Nanosecond())}, err
}

// toDate takes the first instant of a day, which is not midnight where the clock skips that.
// Only $timestamp may have a time of day, since asking for its date can mean nothing else.
func toDate(c *column, text []byte) (words, error) {
	const secondsPerDay = 24 * 60 * 60
	t, err := parseTime(c, text)
	if err != nil {
		return words{}, err
	}
	year, month, day := t.Date()
	if !c.isKafkaTime && t.Add(-1).Day() == day {
		return words{}, errTimeOfDay
	}
	return words{first: time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay}, nil
}

func parseTime(c *column, text []byte) (time.Time, error) {
	const firstSecond, lastSecond = -62135596800, 253402300799 // the years 1 to 9999
	t, err := c.times.Parse(text)
	if err == nil && (t.Unix() < firstSecond || t.Unix() > lastSecond) {
		err = errors.New("the time is outside the years 1 to 9999")
	}
	return t, err
}

func (f *Filler) toBytes(c *column, v decode.Value) ([]byte, error) {
	text := v.Text
	switch start := len(f.scratch); {
	case v.IsNested():
		f.decoder.TakeWhole(v)
		f.scratch = jsonscan.AppendOneLine(f.scratch, text)
		text = f.scratch[start:]
	case c.kind != schema.Binary:
	case v.Kind != decode.String:
		return text, nil
	case f.mapping.rules.Input.Syntax() == decode.Avro:
		return f.fromBase64(text)
	}
	if !utf8.Valid(text) {
		return nil, errNotUTF8
	}
	if most := c.node.Type.Length; most > 0 && len(text) > most && utf8.RuneCount(text) > most {
		return nil, errTooLong
	}
	return text, nil
}

func (f *Filler) fromBase64(text []byte) (_ []byte, err error) {
	start := len(f.scratch)
	if f.scratch, err = base64.StdEncoding.AppendDecode(f.scratch, text); err != nil {
		return nil, errNotBase64
	}
	return f.scratch[start:], nil
}
