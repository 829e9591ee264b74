package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Private holds decrypted values that are short or plain words, and that no plain manifest of the repository has.
// Such a value is no part of an innocent text, so it is hidden under any key and inside any text. All are in lower case.
type Private []string

// PrivateIn returns those of a decrypted file. plain returns the text of the plain manifests in lower case.
func PrivateIn(decrypted string, plain func() string) Private {
	if !utf8.ValidString(decrypted) {
		return nil
	}
	var values Private
	for _, setting := range SettingsIn(decrypted) {
		value := strings.TrimSpace(setting.Value)
		isHiddenAnyway := distinctive(value) && !constant.MatchString(value)
		// Under "op" is the operation of a JSON patch.
		isKeyword := switchWord.MatchString(value) || setting.Key == "op"
		if !isHiddenAnyway && !isKeyword && strings.ContainsFunc(value, isWordRune) {
			values = append(values, lower(value))
		}
	}
	return slices.DeleteFunc(values.With(nil), func(value string) bool { return indexValue(plain(), value, 0) >= 0 })
}

// With returns the values of both in order, each once.
func (p Private) With(other Private) Private {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(p, other))))
}

// FoundIn reports whether a text holds one of the values.
func (p Private) FoundIn(text string) bool { return len(p.find(text)) > 0 }

func (p Private) find(text string) []span {
	if len(p) == 0 {
		return nil
	}
	var spans []span
	text = lower(text)
	for _, value := range p {
		for at := indexValue(text, value, 0); at >= 0; at = indexValue(text, value, at+1) {
			spans = append(spans, span{at, at + len(value)})
		}
	}
	return spans
}

// indexValue returns where a text next has a value, or -1. A short value must stand apart.
func indexValue(text, value string, from int) int {
	for {
		offset := strings.Index(text[from:], value)
		if offset < 0 {
			return -1
		}
		at := from + offset
		if len(value) >= longSecret || standsApart(text, span{at, at + len(value)}) {
			return at
		}
		from = at + 1
	}
}

// standsApart reports whether a span is a word, or all the digits or letters of one, as in 7Gi and v2.
// A digest has such parts by chance, so a word as long as that has none.
func standsApart(text string, s span) bool {
	const shortestDigest = 16
	continuesAt := func(i int) bool {
		return i > 0 && i < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i])
	}
	continuesAlike := func(i int) bool { return continuesAt(i) && isDigit(text[i-1]) == isDigit(text[i]) }
	if continuesAlike(s.start) || continuesAlike(s.end) {
		return false
	}
	word := s
	for word.end-word.start < shortestDigest && continuesAt(word.start) {
		word.start--
	}
	for word.end-word.start < shortestDigest && continuesAt(word.end) {
		word.end++
	}
	return word.end-word.start < shortestDigest
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
