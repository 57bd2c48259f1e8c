package hive

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"bucketsink/internal/fault"
)

// Every Hive has these, and so has Spark. MultiDelimitSerDe is missing from Spark, and moved in Hive 4.
const (
	simpleSerDe = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"
	csvSerDe    = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	regexSerDe  = "org.apache.hadoop.hive.serde2.RegexSerDe"
)

func (o DDLOptions) textStorage() (string, error) {
	serde, properties, err := o.serde()
	if err != nil {
		return "", err
	}
	warning := ""
	if o.Charset != "" && !strings.EqualFold(strings.ReplaceAll(o.Charset, "-", ""), "utf8") {
		properties = append(properties, property("serialization.encoding", o.Charset))
		if serde != simpleSerDe {
			warning = "-- Older versions of this SerDe, such as the one in Spark, read every charset as UTF-8.\n"
		}
	}
	return warning + "ROW FORMAT SERDE " + literal(serde) + "\nWITH SERDEPROPERTIES " + block(properties) + "\nSTORED AS TEXTFILE", nil
}

func (o DDLOptions) serde() (class string, properties []string, err error) {
	switch {
	case len(o.Columns) == 0:
		return simpleSerDe, []string{
			property("serialization.last.column.takes.rest", "true"),
			property("serialization.null.format", "\n"), // no line is this, but one may be the default, \N
		}, nil
	case o.Separator == "":
		return "", nil, fault.Config("input.separator is empty")
	case o.Quote != "":
		properties, err = csvProperties(o.Separator, o.Quote)
		return csvSerDe, properties, err
	case len(o.Separator) == 1:
		return simpleSerDe, []string{property("field.delim", delimiterByte(o.Separator[0]))}, nil
	default:
		return regexSerDe, []string{property("input.regex", splitPattern(o.Separator, len(o.Columns)))}, nil
	}
}

func csvProperties(separator, quote string) ([]string, error) {
	if !isJavaChar(separator) || !isJavaChar(quote) {
		return nil, fault.Config("input.quote: Hive reads quoted fields only if the separator and the quote are one character each").
			WithMend(`set output.format = "parquet"`)
	}
	// The escape cannot be turned off, and by default it eats backslashes. DEL does not occur in text.
	return []string{property("separatorChar", separator), property("quoteChar", quote), property("escapeChar", "\x7f")}, nil
}

func isJavaChar(text string) bool {
	r, size := utf8.DecodeRuneInString(text)
	return size == len(text) && r <= 0xffff
}

// delimiterByte spells a digit by its code: Hive takes a number for one. Not every database stores a NUL.
func delimiterByte(b byte) string {
	if b == 0 || '0' <= b && b <= '9' {
		return strconv.Itoa(int(b))
	}
	return string(rune(b))
}

// splitPattern matches every line. As with a delimiter, missing fields are null and extra ones dropped.
func splitPattern(separator string, columns int) string {
	separator = regexp.QuoteMeta(separator)
	return "(?s)(.*?)" + strings.Repeat("(?:"+separator+"(.*?))?", columns-1) + "(?:" + separator + ".*)?"
}

func property(name, value string) string { return literal(name) + " = " + literal(value) }
