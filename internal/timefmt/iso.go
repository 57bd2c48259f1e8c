package timefmt

import "bytes"

const plainPattern = "yyyy-MM-dd HH:mm:ss"

// readISO reads ISO 8601 and its everyday variants: slashes, a space for the T, no leading zeros.
func (r *reading) readISO(text []byte) bool {
	s := scanner{text: text}
	if !r.readPlain(&s) {
		r.readDateAndTime(&s)
	}
	if s.pos < len(text) {
		if s.skip('.') || s.skip(',') {
			r.nano = s.nanoseconds()
		}
		r.readZone(&s)
	}
	return s.done()
}

// readPlain is a shortcut for what nearly every record starts with: plainPattern, or that with a T.
func (r *reading) readPlain(s *scanner) bool {
	t := s.text
	if len(t) < len(plainPattern) || t[4] != '-' || t[7] != '-' || t[10] != ' ' && t[10] != 'T' || t[13] != ':' || t[16] != ':' {
		return false
	}
	century, yy := twoDigits(t[0], t[1]), twoDigits(t[2], t[3])
	r.year, r.month, r.day = century*100+yy, twoDigits(t[5], t[6]), twoDigits(t[8], t[9])
	r.hour, r.minute, r.second = twoDigits(t[11], t[12]), twoDigits(t[14], t[15]), twoDigits(t[17], t[18])
	if century|yy|r.month|r.day|r.hour|r.minute|r.second < 0 {
		*r = reading{}
		return false
	}
	s.pos = len(plainPattern)
	return true
}

// twoDigits is negative unless both bytes are digits.
func twoDigits(tens, ones byte) int {
	if !isDigit(tens) || !isDigit(ones) {
		return -1
	}
	return int(tens-'0')*10 + int(ones-'0')
}

func (r *reading) readDateAndTime(s *scanner) {
	r.year = s.number(4, 4)
	separator := s.peek()
	if separator != '-' && separator != '/' {
		r.month, r.day = s.number(2, 2), s.number(2, 2)
		s.require(s.skipText("T")) // bare digits could be an epoch
		r.readTime(s)
		return
	}
	s.pos++
	r.month = s.number(1, 2)
	s.require(s.skip(separator))
	r.day = s.number(1, 2)
	if s.skip(' ') || s.skipText("T") {
		r.readTime(s)
	} else {
		s.require(s.done())
	}
}

// readTime reads 09, 09:00 or 09:00:00, with or without the colons.
func (r *reading) readTime(s *scanner) {
	start := s.pos
	r.hour = s.number(1, 2)
	s.require(s.pos-start == 2 || s.peek() == ':')
	for _, part := range [...]*int{&r.minute, &r.second} {
		if !s.skip(':') && !s.atDigit() {
			s.require(s.peek() != '.' && s.peek() != ',') // only seconds take a fraction
			return
		}
		*part = s.number(2, 2)
	}
}

// readZone reads an optional offset, and the region in brackets that Java prints after one.
func (r *reading) readZone(s *scanner) {
	if s.done() {
		return
	}
	s.skip(' ')
	r.offset, r.hasOffset = s.offset(), true
	if s.skip('[') {
		s.pos += bytes.IndexByte(s.text[s.pos:], ']') + 1
		s.require(s.text[s.pos-1] == ']')
	}
}
