package field

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestScatteredEdits(t *testing.T) {
	for _, lines := range []int{9000, 12_000} {
		var before, after []string
		var itemsBefore, itemsAfter []any
		for i := range lines {
			was := fmt.Sprint("line ", i)
			now := was
			if i%20 == 0 {
				now = "edited " + was
			}
			before, after = append(before, was), append(after, now)
			itemsBefore, itemsAfter = append(itemsBefore, map[string]any{"text": was}), append(itemsAfter, map[string]any{"text": now})
		}
		for name, values := range map[string][2]any{
			"text": {strings.Join(before, "\n"), strings.Join(after, "\n")},
			"list": {itemsBefore, itemsAfter},
		} {
			hunks := Hunks(Compare(map[string]any{"a": values[0]}, map[string]any{"a": values[1]}))
			if removed, added := strings.Count(hunks, "\n-"), strings.Count(hunks, "\n+"); removed != lines/20 || added != lines/20 {
				t.Errorf("a %s of %d lines: %d removed and %d added", name, lines, removed, added)
			}
		}
	}
}

func TestEditsAreRightAndFewest(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func() []string {
		lines := make([]string, random.IntN(200))
		for i := range lines {
			lines[i] = fmt.Sprint(random.IntN(1 + i%9))
		}
		return lines
	}
	for range 300 {
		before, after := text(), text()
		got, kept := slices.Clone(before), len(before)
		for _, e := range slices.Backward(findEdits(before, after)) {
			got = slices.Replace(got, e.start, e.end, after[e.newStart:e.newEnd]...)
			kept -= e.end - e.start
		}
		if most := longestCommon(before, after); !slices.Equal(got, after) || kept != most {
			t.Fatalf("%q to %q gives %q, and keeps %d lines of a possible %d", before, after, got, kept, most)
		}
	}
}

func longestCommon(a, b []string) int {
	row := make([]int, len(b)+1)
	for _, x := range a {
		above := slices.Clone(row)
		for j, y := range b {
			row[j+1] = max(row[j], above[j+1])
			if x == y {
				row[j+1] = above[j] + 1
			}
		}
	}
	return row[len(b)]
}
