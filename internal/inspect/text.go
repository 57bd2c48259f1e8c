package inspect

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Printable spells out control characters and stray bytes, so that text from a record or a file's
// name cannot drive a terminal.
func Printable(text string) string {
	var shown strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, `\x%02x`, text[0])
		case strconv.IsGraphic(r):
			shown.WriteRune(r)
		default:
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		text = text[size:]
	}
	return shown.String()
}

// IsHidden reports whether Hive and Spark skip a file or directory of this name.
func IsHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

var templatePiece = regexp.MustCompile(`\{[^{}]*\}|[^{}]+`)

// Rewrite passes each piece of a valid bucket or table template through with. The kind is that of
// a placeholder, such as "time" with its pattern as text, or empty for the text between two.
func Rewrite(template string, with func(kind, text string) string) string {
	return templatePiece.ReplaceAllStringFunc(template, func(piece string) string {
		if piece[0] != '{' {
			return with("", piece)
		}
		kind, text, _ := strings.Cut(piece[1:len(piece)-1], ":")
		return with(strings.ToLower(strings.TrimSpace(kind)), strings.TrimSpace(text))
	})
}
