package field

import "strings"

const contextLines = 3

// Hunks prints differences as a unified diff in which a field's path heads each hunk.
func Hunks(differences []Difference) string {
	var out strings.Builder
	for _, difference := range differences {
		header := difference.Path.String()
		if difference.Reordered {
			header += " (order)"
		}
		writeHunks(&out, header, difference.lines(difference.Before), difference.lines(difference.After))
	}
	return out.String()
}

// Created prints a whole object as added.
func Created(fields map[string]any) string { return whole("created", "+", fields) }

// Deleted prints a whole object as removed.
func Deleted(fields map[string]any) string { return whole("deleted", "-", fields) }

func whole(header, sign string, fields map[string]any) string {
	var out strings.Builder
	out.WriteString("@@ " + header + " @@\n")
	writeLines(&out, sign, appendMap(nil, "", "", fields))
	return out.String()
}

func (d Difference) lines(value any) []string {
	last := d.Path[len(d.Path)-1]
	switch {
	case value == nil:
		return nil
	case last.Item:
		return appendItem(nil, "", "", value)
	}
	return appendEntry(nil, "", "", last.Key, value)
}

func writeHunks(out *strings.Builder, header string, before, after []string) {
	edits := findEdits(before, after)
	for i, edit := range edits {
		from := max(0, edit.start-contextLines)
		if i > 0 && edit.start-edits[i-1].end <= 2*contextLines {
			from = edits[i-1].end
		} else {
			out.WriteString("@@ " + header + " @@\n")
		}
		writeLines(out, " ", before[from:edit.start])
		writeLines(out, "-", before[edit.start:edit.end])
		writeLines(out, "+", after[edit.newStart:edit.newEnd])
		if i == len(edits)-1 || edits[i+1].start-edit.end > 2*contextLines {
			writeLines(out, " ", before[edit.end:min(len(before), edit.end+contextLines)])
		}
	}
}

func writeLines(out *strings.Builder, sign string, lines []string) {
	for _, line := range lines {
		out.WriteString(sign + line + "\n")
	}
}
