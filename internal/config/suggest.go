package config

import (
	"slices"
	"strings"
	"unicode"
)

const maxSuggestions = 3 // more are no help

// suggest returns the keys that the user may have meant by an unknown one.
func suggest(unknown string, settings []setting) []string {
	for _, find := range []func(string, []setting) []string{byForeignName, bySpelling, byLastName} {
		if keys := find(unknown, settings); 0 < len(keys) && len(keys) <= maxSuggestions {
			return keys
		}
	}
	return nil
}

// byForeignName knows what Kafka's clients, Flink, Connect and Flume call a setting.
func byForeignName(unknown string, settings []setting) (keys []string) {
	for _, s := range settings {
		for name := range strings.FieldsSeq(s.elsewhere) {
			if endsWithName(unknown, name) {
				keys = append(keys, s.key)
				break
			}
		}
	}
	return keys
}

// endsWithName reports whether the last parts of a dotted key spell name.
func endsWithName(key, name string) bool {
	rest := squash(name)
	for _, part := range slices.Backward(strings.Split(key, ".")) {
		var found bool
		if rest, found = strings.CutSuffix(rest, squash(part)); !found || rest == "" {
			return found
		}
	}
	return false
}

func bySpelling(unknown string, settings []setting) []string {
	return nearest(settings, 2, func(key string) int { return distance(squash(unknown), squash(key)) })
}

// byLastName finds a key that is in the wrong table, or that lacks its last word.
func byLastName(unknown string, settings []setting) []string {
	name := lastName(unknown)
	return nearest(settings, len(name)/4, func(key string) int {
		if strings.HasPrefix(squash(key), squash(unknown)) || strings.HasPrefix(squash(unknown), squash(key)) {
			return 0
		}
		return distance(name, lastName(key))
	})
}

// nearest returns the keys that share the least distance, if that is within limit.
func nearest(settings []setting, limit int, distanceTo func(key string) int) (keys []string) {
	for _, s := range settings {
		switch d := distanceTo(s.key); {
		case d < limit:
			keys, limit = []string{s.key}, d
		case d == limit:
			keys = append(keys, s.key)
		}
	}
	return keys
}

func lastName(key string) string { return squash(key[strings.LastIndexByte(key, '.')+1:]) }

// squash keeps only a name's letters and digits, in lower case.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// distance counts the insertions, deletions and replacements that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
