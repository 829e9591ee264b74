package markdown

import (
	"slices"
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
)

// The bytes that the parts of a glance may take, whatever the forge's limit.
const (
	linesBudget   = 1500
	diffsBudget   = 3500
	createdBudget = 1500
	driftBudget   = 1500
)

// namesInGlance is how many objects an entry names.
const namesInGlance = 5

// drawGlance draws the diffs of a comment.
func drawGlance(p *page, g summary.Glance) string {
	p.abridged = g.Partial
	text := p.within(linesBudget, func(part *page) string { return part.bullets(g.Lines, "line") })
	text += p.within(diffsBudget, func(part *page) string { return drawEntries(part, g.Entries, unfoldedLines) })
	text += p.within(createdBudget, func(part *page) string {
		if len(g.Created) == 0 && g.CreatedTitle != nil {
			return paragraph(part.markdown(g.CreatedTitle) + ".")
		}
		return part.foldedBullets(part.html(g.CreatedTitle), g.Created, "kind")
	})
	if len(g.Drift.Entries) > 0 {
		text += p.within(driftBudget, func(part *page) string {
			title := part.html(g.Drift.Title)
			part.spend(fold(title, ""))
			return fold(title, part.bullets(g.Drift.Notes, "note")+drawEntries(part, g.Drift.Entries, 0))
		})
	}
	return text
}

// within draws a part on a page of its own, of at most budget bytes. Only the forge's limit makes the rest go short.
func (p *page) within(budget int, draw func(part *page) string) string {
	part := page{options: p.options, limit: p.limit, left: min(budget, p.left)}
	text := draw(&part)
	p.abridged = p.abridged || part.abridged || part.shortened
	if len(text) > p.left {
		p.shortened = p.shortened || text != ""
		return ""
	}
	p.shortened = p.shortened || part.shortened && budget > p.left
	return p.spend(text)
}

// drawEntries gives an excerpt to as many entries as fit, and then the whole diff where there is room.
// It leaves up to unfolded lines in view, and counts the entries that it leaves out.
func drawEntries(p *page, entries []summary.Entry, unfolded int) string {
	var shown []*slot
	var omitted []summary.Entry
	for _, entry := range entries {
		s := &slot{Entry: entry, frame: fold}
		lines := excerpt(entry.Hunks, shortDiff)
		s.whole = slices.Equal(lines, allLines(entry.Hunks))
		isOpen := s.whole && len(lines) <= unfolded && entry.Action != diff.Create
		if isOpen {
			s.frame = openFold
		}
		if !offer(p, s, lines, entry.Where(namesInGlance)) {
			omitted = append(omitted, entry)
			continue
		}
		if isOpen {
			unfolded -= len(lines)
		}
		shown = append(shown, s)
	}
	var out strings.Builder
	for _, s := range shown {
		if !s.whole && (s.Bulky() || !offer(p, s, allLines(s.Hunks), s.Where(namesInGlance))) {
			p.abridged = true
		}
		out.WriteString(s.text)
	}
	if len(omitted) > 0 {
		p.shortened = true
		out.WriteString(paragraph(summary.Quantity(len(omitted), "more diff") + ": " + p.markdown(summary.Names(omitted, namesInGlance)) + "."))
	}
	return out.String()
}
