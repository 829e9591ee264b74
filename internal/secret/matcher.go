package secret

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// A value shorter than this is found only as a whole word, or it would riddle every message.
const longSecret = 6

// A matcher finds any of many values in a text, in a time that hardly depends on their number.
// It ignores the case of ASCII letters. The zero value is empty.
type matcher struct {
	values map[string]bool
	// lengths holds those of the long values, by their first bytes.
	lengths map[string][]int
	// starts rules out most positions without a look-up.
	starts   [256]bool
	anyShort bool
}

func (m *matcher) add(value string) {
	if m.values == nil {
		m.values = map[string]bool{}
		m.lengths = map[string][]int{}
	}
	value = lower(value)
	if m.values[value] {
		return
	}
	m.values[value] = true
	m.starts[value[0]] = true
	if len(value) < longSecret {
		m.anyShort = true
	} else if start := value[:longSecret]; !slices.Contains(m.lengths[start], len(value)) {
		m.lengths[start] = append(m.lengths[start], len(value))
	}
}

func (m *matcher) find(text string) []span {
	if m.values == nil {
		return nil
	}
	var spans []span
	text = lower(text)
	for i := range len(text) {
		if !m.starts[text[i]] {
			continue
		}
		for _, length := range m.lengths[text[i:min(len(text), i+longSecret)]] {
			if i+length <= len(text) && m.values[text[i:i+length]] {
				spans = append(spans, span{i, i + length})
			}
		}
		for end := i + 1; m.anyShort && end < min(len(text)+1, i+longSecret); end++ {
			if m.values[text[i:end]] && isWholeWord(text, span{i, end}) {
				spans = append(spans, span{i, end})
			}
		}
	}
	return spans
}

func (m *matcher) findsLong(text string) bool {
	return slices.ContainsFunc(m.find(text), func(s span) bool { return s.end-s.start >= longSecret })
}

func isWholeWord(text string, s span) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:s.start])
	after, _ := utf8.DecodeRuneInString(text[s.end:])
	return !isWordRune(before) && !isWordRune(after)
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// lower keeps each byte in its place, which strings.ToLower does not.
func lower(text string) string {
	lowered := []byte(text)
	for i, c := range lowered {
		if 'A' <= c && c <= 'Z' {
			lowered[i] = c + 'a' - 'A'
		}
	}
	return string(lowered)
}
