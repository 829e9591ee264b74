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

// Path is the hunk's field, without the word that marks a new order of its items.
func (h Hunk) Path() string { return strings.TrimSuffix(h.Field, " (order)") }

// changed returns the lines without their context.
func (h Hunk) changed() []string {
	return slices.DeleteFunc(slices.Clone(h.Lines), func(line string) bool { return line[0] == ' ' })
}

func (h Hunk) replacesOneLine() bool {
	lines := h.changed()
	return len(lines) == 2 && lines[0][0] == '-' && lines[1][0] == '+'
}

// ParseHunks reads the diff of a change.
func ParseHunks(unified string) []Hunk {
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

// NamedBy reports whether one of the server's reasons names the hunk's field. The server counts the items
// of a list where a hunk names them, so items are overlooked.
func (h Hunk) NamedBy(reasons []string) bool {
	field := listItem.ReplaceAllString(h.Field, "")
	return slices.ContainsFunc(reasons, func(reason string) bool {
		named, _, _ := strings.Cut(reason, ": ")
		named = listItem.ReplaceAllString(named, "")
		return within(field, named) || within(named, field)
	})
}

// within reports whether a field is parent, or inside it.
func within(field, parent string) bool {
	rest, found := strings.CutPrefix(field, parent)
	return found && (rest == "" || strings.ContainsAny(rest[:1], ".[ "))
}
