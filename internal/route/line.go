package route

import (
	"bytes"

	"bucketsink/internal/decode"
	"bucketsink/internal/jsonscan"
	"bucketsink/internal/record"
)

func (r *Router) writeLine(to *target) error {
	if to.chunk == nil {
		r.open(to, r.text)
	}
	lines, text := to.chunk.Rows.(*record.Lines), decode.TrimLineEnd(r.decoder.Text())
	switch newlines := r.plan.options.Newlines; {
	case newlines == "keep" || bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0:
		lines.Text = append(lines.Text, text...)
	case newlines == "bad":
		return &decode.Bad{Reason: "the value has a line break inside", Key: "output.newlines"}
	case r.plan.input.Syntax() == decode.JSON:
		lines.Text = jsonscan.AppendOneLine(lines.Text, text)
	default:
		lines.Text = appendEscapingBreaks(lines.Text, text)
	}
	lines.EndLine()
	return nil
}

func appendEscapingBreaks(dst, text []byte) []byte {
	for _, c := range text {
		switch c {
		case '\n':
			dst = append(dst, `\n`...)
		case '\r':
			dst = append(dst, `\r`...)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
