package markdown

import (
	"slices"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/internal/plain"
)

const (
	linesPerHunk       = 14
	linesPerExcerpt    = 48
	longestExcerptLine = 240
)

func allLines(hunks []summary.Hunk) []string {
	var lines []string
	for _, hunk := range hunks {
		lines = append(append(lines, hunk.Header()), hunk.Lines...)
	}
	return lines
}

// excerpt stops at about most lines. It shortens each hunk by itself, so that a long one does not hide the small edit after it.
func excerpt(hunks []summary.Hunk, most int) []string {
	perHunk := min(linesPerHunk, max(linesPerHunk/2, most/max(1, len(hunks))))
	var lines []string
	for i, hunk := range hunks {
		if len(lines) >= most {
			return append(lines, "# … "+summary.Quantity(len(hunks)-i, "more hunk")+" left out")
		}
		lines = append(lines, plain.Clip(hunk.Header(), longestExcerptLine))
		for _, line := range hunk.Lines[:min(perHunk, len(hunk.Lines))] {
			lines = append(lines, window(line, hunk.Lines))
		}
		if more := len(hunk.Lines) - perHunk; more > 0 {
			lines = append(lines, "# … "+summary.Quantity(more, "more line")+" left out")
		}
	}
	return lines
}

// window cuts a long line down to the part where it starts to differ from its counterpart.
func window(line string, hunk []string) string {
	if len(line) <= longestExcerptLine {
		return line
	}
	same := 1
	if line[0] != ' ' {
		for _, other := range slices.DeleteFunc(slices.Clone(hunk), func(l string) bool { return l[0] == ' ' || l[0] == line[0] }) {
			n := 1
			for n < min(len(line), len(other)) && line[n] == other[n] {
				n++
			}
			same = max(same, n)
		}
	}
	start := max(1, plain.RuneStart(line, max(1, same-longestExcerptLine/4)))
	end := max(start, plain.RuneStart(line, min(len(line), start+longestExcerptLine)))
	shown := line[start:end]
	if start > 1 {
		shown = "…" + shown
	}
	if end < len(line) {
		shown += "…"
	}
	return line[:1] + shown
}
