// Package delimited cuts one record of delimited text into its cells.
package delimited

import (
	"bytes"
	"errors"
)

// The errors of Split. They say nothing of the text.
var (
	ErrOpenQuote  = errors.New("a quoted cell has no closing quote")
	ErrAfterQuote = errors.New("a quoted cell goes on behind its closing quote")
)

// Splitter cuts records. It is not safe for concurrent use.
type Splitter struct {
	separator, quote []byte
	cells            [][]byte
	unquoted         []byte
}

// NewSplitter takes a separator that is not empty. With an empty quote no cell is quoted.
func NewSplitter(separator, quote string) *Splitter {
	return &Splitter{separator: []byte(separator), quote: []byte(quote)}
}

// Split returns one cell or more, which are valid until the next call. A cell that starts with the
// quote runs to the next single one, and a doubled quote in it stands for one. Anywhere else a quote
// is plain text, and so is a line break.
func (s *Splitter) Split(text []byte) ([][]byte, error) {
	s.cells, s.unquoted = s.cells[:0], s.unquoted[:0]
	for more := true; more; {
		var cell []byte
		if len(s.quote) == 0 || !bytes.HasPrefix(text, s.quote) {
			cell, text, more = bytes.Cut(text, s.separator)
		} else {
			var closed bool
			if cell, text, closed = s.cutQuoted(text[len(s.quote):]); !closed {
				return nil, ErrOpenQuote
			}
			if text, more = bytes.CutPrefix(text, s.separator); !more && len(text) > 0 {
				return nil, ErrAfterQuote
			}
		}
		s.cells = append(s.cells, cell)
	}
	return s.cells, nil
}

// cutQuoted reads from behind an opening quote to behind the closing one.
func (s *Splitter) cutQuoted(text []byte) (cell, rest []byte, closed bool) {
	start := len(s.unquoted)
	for {
		piece, behind, found := bytes.Cut(text, s.quote)
		s.unquoted = append(s.unquoted, piece...)
		var doubled bool
		if text, doubled = bytes.CutPrefix(behind, s.quote); !doubled {
			return s.unquoted[start:], behind, found
		}
		s.unquoted = append(s.unquoted, s.quote...)
	}
}
