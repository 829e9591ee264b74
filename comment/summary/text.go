package summary

import (
	"strconv"
	"strings"
)

// A Text is a phrase made of spans, so that each view can escape what is not ours.
type Text []Span

// A Span is a run of text of one origin.
type Span struct {
	Origin Origin
	Value  string
}

// An Origin says where a span comes from.
type Origin int

// The origins. Only Ours can be trusted.
const (
	Ours       Origin = iota
	Identifier        // a name, path or version from the report
	Prose             // words from the report
)

// String returns the bare words, unescaped.
func (t Text) String() string {
	var out strings.Builder
	for _, span := range t {
		out.WriteString(span.Value)
	}
	return out.String()
}

// say puts a text in the place of each %s.
func say(format string, args ...Text) Text {
	var text Text
	for i, words := range strings.Split(format, "%s") {
		if i > 0 {
			text = append(text, args[i-1]...)
		}
		if words != "" {
			text = append(text, Span{Ours, words})
		}
	}
	return text
}

func identifier(value string) Text { return Text{{Identifier, value}} }

func prose(value string) Text { return Text{{Prose, value}} }

func join(texts []Text, separator string) Text {
	var joined Text
	for i, text := range texts {
		if i > 0 {
			joined = append(joined, Span{Ours, separator})
		}
		joined = append(joined, text...)
	}
	return joined
}

// enumerate joins "a, b and c".
func enumerate(texts []Text) Text {
	last := len(texts) - 1
	if last < 1 {
		return join(texts, "")
	}
	return say("%s and %s", join(texts[:last], ", "), texts[last])
}

// countKind writes "1 Job" or "2 Jobs".
func countKind(n int, kind string) Text {
	if n != 1 {
		kind = plural(kind)
	}
	return say(Number(n)+" %s", prose(kind))
}

// identifiers lists up to limit values and counts the rest.
func identifiers(values []string, limit int) Text {
	var texts []Text
	for _, value := range values[:min(limit, len(values))] {
		texts = append(texts, identifier(value))
	}
	return andMore(join(texts, ", "), len(values)-limit)
}

func andMore(text Text, more int) Text {
	if more <= 0 {
		return text
	}
	return say("%s and "+Number(more)+" more", text)
}

// Number writes a count with thousands separators.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Quantity writes "1 target" or "2 targets".
func Quantity(n int, noun string) string {
	if n != 1 {
		noun = plural(noun)
	}
	return Number(n) + " " + noun
}

func plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "ss"), strings.HasSuffix(noun, "us"), strings.HasSuffix(noun, "x"), strings.HasSuffix(noun, "ch"):
		return noun + "es"
	case strings.HasSuffix(noun, "s"):
		return noun
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay") && !strings.HasSuffix(noun, "ey"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}
