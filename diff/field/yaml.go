package field

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A YAML library would fold a string with one trailing space or carriage return into a single
// escaped line. This printer always keeps its lines, so that they can be compared.
//
// In each function, lead opens the first line and indent every later one.

func appendMap(lines []string, lead, indent string, fields map[string]any) []string {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		lines = appendEntry(lines, lead, indent, key, fields[key])
		lead = indent
	}
	return lines
}

func appendList(lines []string, lead, indent string, list []any) []string {
	for _, item := range list {
		lines = appendItem(lines, lead, indent, item)
		lead = indent
	}
	return lines
}

func appendEntry(lines []string, lead, indent, key string, value any) []string {
	lead += scalar(key) + ":"
	if fields, _ := value.(map[string]any); len(fields) > 0 {
		return appendMap(append(lines, lead), indent+"  ", indent+"  ", fields)
	}
	if list, _ := value.([]any); len(list) > 0 {
		return appendList(append(lines, lead), indent, indent, list)
	}
	return appendScalar(lines, lead+" ", indent+"  ", value)
}

func appendItem(lines []string, lead, indent string, value any) []string {
	lead, indent = lead+"- ", indent+"  "
	if fields, _ := value.(map[string]any); len(fields) > 0 {
		return appendMap(lines, lead, indent, fields)
	}
	if list, _ := value.([]any); len(list) > 0 {
		return appendList(lines, lead, indent, list)
	}
	return appendScalar(lines, lead, indent, value)
}

func appendScalar(lines []string, lead, indent string, value any) []string {
	text, _ := value.(string)
	if !strings.Contains(text, "\n") {
		return append(lines, lead+scalar(value))
	}
	text, endsLine := strings.CutSuffix(text, "\n")
	if endsLine {
		lines = append(lines, lead+"|")
	} else {
		lines = append(lines, lead+"|-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, indent+strings.Map(visible, line))
	}
	return lines
}

// visible swaps a control character for its Unicode picture, such as ␍.
func visible(r rune) rune {
	if r < ' ' && r != '\t' {
		return '␀' + r
	}
	return r
}

var otherType = regexp.MustCompile(`^(?i:true|false|null|~|yes|no|on|off|[-+]?\.?\d[\d_]*\.?\d*(e[-+]?\d+)?|0x[\da-f]+|0o\d+)$`)

// otherSyntax matches a text that YAML reads as nothing, or whose start or middle it reads as syntax.
var otherSyntax = regexp.MustCompile("^$|^[!\"#%&'*,>?@[\\]`{|}]|^-( |$)|:( |$)| #")

func scalar(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "{}"
	case []any:
		return "[]"
	case string:
		if needsQuotes(value) {
			return strconv.Quote(value)
		}
	}
	return fmt.Sprint(value)
}

func needsQuotes(text string) bool {
	isUnseen := text != strings.TrimSpace(text) || strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
	return isUnseen || otherSyntax.MatchString(text) || otherType.MatchString(text)
}
