// Package plain makes untrusted text safe to show: [Line] spells out the characters that would
// steer a terminal or hide from a reader, and [Clip] bounds its length.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line writes line breaks, control and format characters and invalid UTF-8 as Go escapes. Tabs stay.
func Line(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, hidden) {
		return s
	}
	var out strings.Builder
	for s != "" {
		c, size := utf8.DecodeRuneInString(s)
		if hidden(c) || c == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", s[:size]), `"`))
		} else {
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func hidden(c rune) bool {
	if c < utf8.RuneSelf {
		return c != '\t' && unicode.IsControl(c)
	}
	return unicode.In(c, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Clip keeps about limit bytes of s. It cuts out the middle, since a chain of errors ends with its cause.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:RuneStart(s, limit/2)] + "…" + s[RuneStart(s, len(s)-limit/2):]
}

// RuneStart moves a byte offset back to the start of the character that it points into.
func RuneStart(s string, offset int) int {
	for offset > 0 && offset < len(s) && !utf8.RuneStart(s[offset]) {
		offset--
	}
	return offset
}

// List joins the first few names for a sentence, and counts the rest.
func List(names []string) string { return join(names, ", ") }

// And is [List] with "and" before the last name.
func And(names []string) string { return join(names, " and ") }

func join(names []string, beforeLast string) string {
	const shown = 5
	last := len(names) - 1
	switch {
	case len(names) > shown:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	case last < 1:
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + beforeLast + names[last]
}
