package html

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
)

// A hunk is the lines of one field.
type hunk struct {
	Field  string
	Drift  bool
	Blocks []block
}

// A block is adjacent lines with the same sign. An element for each line would make a large page slow.
type block struct {
	// Sign is "+", "-" or " ".
	Sign  string
	Lines []diffLine
}

// A diffLine is cut around the words that set it apart from the line that it replaces, if there is one.
type diffLine struct{ Start, Changed, End string }

// hunks puts the fields that the server refuses first, and those that follow from a version last.
func hunks(change diff.Change) []hunk {
	var refused, others, routine []hunk
	routineFields, driftFields := sets.New(change.RoutineFields...), sets.New(change.DriftFields...)
	for _, parsed := range summary.ParseHunks(change.Diff) {
		h := hunk{parsed.Field, driftFields.Has(parsed.Path()), blocks(parsed.Lines)}
		switch {
		case parsed.NamedBy(change.Reasons):
			refused = append(refused, h)
		case routineFields.Has(parsed.Field):
			routine = append(routine, h)
		default:
			others = append(others, h)
		}
	}
	return slices.Concat(refused, others, routine)
}

func blocks(lines []string) []block {
	var all []block
	for _, line := range lines {
		sign := line[:1]
		if len(all) == 0 || all[len(all)-1].Sign != sign {
			all = append(all, block{Sign: sign})
		}
		last := &all[len(all)-1]
		last.Lines = append(last.Lines, diffLine{Start: plain.Line(line)})
	}
	for i := 1; i < len(all); i++ {
		removed, added := all[i-1], all[i]
		if removed.Sign != "-" || added.Sign != "+" || len(removed.Lines) != len(added.Lines) {
			continue
		}
		for j := range added.Lines {
			removed.Lines[j], added.Lines[j] = markChange(removed.Lines[j].Start, added.Lines[j].Start)
		}
	}
	return all
}

// markChange cuts two lines at whole words, which also keeps each character whole.
func markChange(removed, added string) (diffLine, diffLine) {
	const separators = " \"'/:=,@"
	shorter := min(len(removed), len(added))
	start := 1
	for i := 1; i < shorter && removed[i] == added[i]; i++ {
		if strings.IndexByte(separators, added[i]) >= 0 {
			start = i + 1
		}
	}
	end := 0
	for i := 1; i <= shorter-start && removed[len(removed)-i] == added[len(added)-i]; i++ {
		if strings.IndexByte(separators, added[len(added)-i]) >= 0 {
			end = i
		}
	}
	if nothingShared := end == 0 && strings.TrimSpace(added[1:start]) == ""; nothingShared {
		return diffLine{Start: removed}, diffLine{Start: added}
	}
	cut := func(text string) diffLine {
		return diffLine{text[:start], text[start : len(text)-end], text[len(text)-end:]}
	}
	return cut(removed), cut(added)
}
