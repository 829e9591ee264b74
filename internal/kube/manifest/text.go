package manifest

import (
	"bytes"
	"fmt"
	"iter"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// UTF8 returns text without its byte-order mark, and converts it if the mark says UTF-16.
func UTF8(text []byte) []byte {
	if len(text) == 0 || text[0] < 0xEF {
		return text
	}
	converted, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	if err != nil {
		return text
	}
	return converted
}

// Documents splits YAML at its separators, and gives each document with the number of its first line.
func Documents(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		start, offset, first, number := 0, 0, 1, 0
		for line := range bytes.Lines(text) {
			number++
			if isSeparator(line) {
				if offset > start && !yield(first, text[start:offset]) {
					return
				}
				start, first = offset+len(line), number+1
			}
			offset += len(line)
		}
		if offset > start {
			yield(first, text[start:])
		}
	}
}

// Preamble returns how many lines of comments and white space a document starts with.
func Preamble(document []byte) int {
	count := 0
	for line := range bytes.Lines(document) {
		line = bytes.TrimSpace(line)
		if len(line) > 0 && line[0] != '#' {
			break
		}
		count++
	}
	return count
}

// CheckEncoding refuses text that is not UTF-8. A parser would not say on which line.
func CheckEncoding(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	number := 1
	for line := range bytes.Lines(text) {
		if !utf8.Valid(line) {
			break
		}
		number++
	}
	return fmt.Errorf("yaml: line %d: the text is not UTF-8", number)
}

// CheckSeparators refuses a document with text after a "---", as kubectl does. A parser would
// drop all that follows.
func CheckSeparators(document []byte) error {
	number := 0
	for line := range bytes.Lines(document) {
		number++
		if bytes.HasPrefix(line, []byte("---")) {
			return fmt.Errorf("yaml: line %d: only a comment may follow ---", number)
		}
	}
	return nil
}

func isSeparator(line []byte) bool {
	rest, found := bytes.CutPrefix(line, []byte("---"))
	rest = bytes.TrimSpace(rest)
	return found && (len(rest) == 0 || rest[0] == '#')
}
