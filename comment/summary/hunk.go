package summary

import (
	"slices"
	"strings"
)

// A Hunk is a run of diff lines under a field's path. Each line starts with ' ', '-' or '+'.
type Hunk struct {
	Field string
	Lines []string
}

// Header is the line that opens the hunk.
func (h Hunk) Header() string { return "@@ " + h.Field + " @@" }

// changed returns the lines without their context.
func (h Hunk) changed() []string {
	return slices.DeleteFunc(slices.Clone(h.Lines), func(line string) bool { return line[0] == ' ' })
}

func (h Hunk) replacesOneLine() bool {
	lines := h.changed()
	return len(lines) == 2 && lines[0][0] == '-' && lines[1][0] == '+'
}

func parseHunks(unified string) []Hunk {
	var hunks []Hunk
	for line := range strings.Lines(unified) {
		line = strings.TrimSuffix(line, "\n")
		if field, ok := strings.CutPrefix(line, "@@ "); ok {
			hunks = append(hunks, Hunk{Field: strings.TrimSuffix(field, " @@")})
			continue
		}
		// A saved report can hold anything.
		if len(hunks) == 0 {
			hunks = append(hunks, Hunk{Field: "changed"})
		}
		if line == "" || !strings.ContainsAny(line[:1], " -+") {
			line = " " + line
		}
		last := &hunks[len(hunks)-1]
		last.Lines = append(last.Lines, line)
	}
	return hunks
}
