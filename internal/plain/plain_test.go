package plain

import (
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"naïve\t日本語 \"\\":   "naïve\t日本語 \"\\",
		"a\r\nb":            `a\r\nb`,
		"\x1b[2J\x7f\u009b": `\x1b[2J\x7f\u009b`,
		"\u202eevil\u2028":  `\u202eevil\u2028`,
		"\xff\ufffd":        `\xff` + "\ufffd",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestClipKeepsBothEndsAndWholeCharacters(t *testing.T) {
	for text, want := range map[string]string{"short": "short", "building: the cause": "build…cause", "ééééééééé": "éé…ééé"} {
		if got := Clip(text, 10); got != want {
			t.Errorf("Clip(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestListsNameFiveAndCountTheRest(t *testing.T) {
	for names, want := range map[string][2]string{
		"":              {"", ""},
		"a":             {"a", "a"},
		"a b c":         {"a, b, c", "a, b and c"},
		"a b c d e f g": {"a, b, c, d, e and 2 more", "a, b, c, d, e and 2 more"},
	} {
		if got := [2]string{List(strings.Fields(names)), And(strings.Fields(names))}; got != want {
			t.Errorf("%q gives %q, want %q", names, got, want)
		}
	}
}
