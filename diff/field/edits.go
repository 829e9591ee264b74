package field

import (
	"slices"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// mostComparisons bounds the product of the lengths that are compared in one piece. A limit on
// time would make the result depend on the machine.
const mostComparisons = 100_000_000

// An edit replaces before[start:end] by after[newStart:newEnd].
type edit struct{ start, end, newStart, newEnd int }

// A line is a text with its index in the whole.
type line struct {
	text  string
	index int
}

// A match is the indexes of a line that stays.
type match struct{ before, after int }

// findEdits returns the fewest edits that turn before into after. Only where both have over 10,000
// lines in common between their first and last difference may it return more.
func findEdits(before, after []string) []edit {
	var edits []edit
	next := match{}
	for _, m := range append(matchLines(numbered(before), numbered(after)), match{len(before), len(after)}) {
		if m != next {
			edits = append(edits, edit{next.before, m.before, next.after, m.after})
		}
		next = match{m.before + 1, m.after + 1}
	}
	return edits
}

func numbered(texts []string) []line {
	lines := make([]line, len(texts))
	for i, text := range texts {
		lines[i] = line{text, i}
	}
	return lines
}

func matchLines(before, after []line) []match {
	var first, last []match
	for len(before) > 0 && len(after) > 0 && before[0].text == after[0].text {
		first = append(first, match{before[0].index, after[0].index})
		before, after = before[1:], after[1:]
	}
	for i, j := len(before)-1, len(after)-1; i >= 0 && j >= 0 && before[i].text == after[j].text; i, j = i-1, j-1 {
		last = append(last, match{before[i].index, after[j].index})
		before, after = before[:i], after[:j]
	}
	slices.Reverse(last)
	// A line that only one side has cannot stay. Without those, little is left of most changes.
	before, after = shared(before, after), shared(after, before)
	if len(before)*len(after) <= mostComparisons {
		return slices.Concat(first, shortestPath(before, after), last)
	}
	i, j := middle(before, after)
	return slices.Concat(first, matchLines(before[:i], after[:j]), matchLines(before[i:], after[j:]), last)
}

func count(lines []line) map[string]int {
	counts := map[string]int{}
	for _, l := range lines {
		counts[l.text]++
	}
	return counts
}

func shared(lines, others []line) []line {
	counts := count(others)
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return counts[l.text] == 0 })
}

// middle finds where to halve two long texts: if possible, at a line that each has once.
func middle(before, after []line) (i, j int) {
	inBefore, inAfter := count(before), count(after)
	for i := len(before) / 2; i < len(before)*3/4; i++ {
		if text := before[i].text; inBefore[text] == 1 && inAfter[text] == 1 {
			return i, slices.IndexFunc(after, func(l line) bool { return l.text == text })
		}
	}
	return len(before) / 2, len(after) / 2
}

// shortestPath runs Myers' algorithm, with a character for each distinct line.
func shortestPath(before, after []line) []match {
	characters := map[string]rune{}
	encode := func(lines []line) []rune {
		text := make([]rune, len(lines))
		for i, l := range lines {
			if characters[l.text] == 0 {
				characters[l.text] = rune(len(characters) + 1)
			}
			text[i] = characters[l.text]
		}
		return text
	}
	// Without a timeout, the library takes no shortcuts. Going from after to before shows the later of two swapped lines as moved.
	var exact diffmatchpatch.DiffMatchPatch
	var matches []match
	for _, part := range exact.DiffMainRunes(encode(after), encode(before), false) {
		n := utf8.RuneCountInString(part.Text)
		if part.Type == diffmatchpatch.DiffEqual {
			for i := range n {
				matches = append(matches, match{before[i].index, after[i].index})
			}
		}
		if part.Type != diffmatchpatch.DiffDelete {
			before = before[n:]
		}
		if part.Type != diffmatchpatch.DiffInsert {
			after = after[n:]
		}
	}
	return matches
}
