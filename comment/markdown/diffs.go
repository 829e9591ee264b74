package markdown

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/org/diffbot/comment/summary"
)

const (
	// shortDiff is the most lines of a diff that is shown without a click of its own.
	shortDiff = 16
	// unfoldedLines is how many lines of diff are in view when the comment opens.
	unfoldedLines = 30
)

// A slot is an entry and as much of it as there is room for.
type slot struct {
	summary.Entry
	tier, position int
	frame          func(title, body string) string
	text           string
	whole          bool
}

// A group is the slots of a section. If it has a title, they are folded together under it.
type group struct {
	title, notes string
	slots        []*slot
}

func drawDiffs(p *page, sections []summary.Section) string {
	var groups []group
	var slots []*slot
	unfolded := unfoldedLines
	for _, section := range sections {
		inView := entriesInView[section.Topic]
		switch {
		case len(section.Entries) <= inView:
			groups = append(groups, frameGroup(p, section, "", &unfolded))
		case staysInView(section.Topic):
			first, rest := section, section
			first.Entries, rest.Entries = section.Entries[:inView/2], section.Entries[inView/2:]
			title := summary.Quantity(len(rest.Entries), "more diff") + ": " + p.html(summary.Kinds(rest.Entries))
			groups = append(groups, frameGroup(p, first, "", &unfolded), frameGroup(p, rest, title, &unfolded))
		default:
			groups = append(groups, frameGroup(p, section, p.html(section.Title), &unfolded))
		}
	}
	for _, s := range groups {
		slots = append(slots, s.slots...)
	}
	fill(p, slots)

	var out strings.Builder
	var omitted []summary.Text
	for _, s := range groups {
		var body strings.Builder
		for _, slot := range s.slots {
			body.WriteString(slot.text)
			if slot.text == "" {
				omitted = append(omitted, slot.Title)
			}
		}
		if s.title != "" && body.Len() > 0 {
			out.WriteString(fold(s.title, s.notes+body.String()))
		} else {
			out.WriteString(body.String())
		}
	}
	return out.String() + p.foldedBullets(summary.Quantity(len(omitted), "diff")+" left out", omitted, "diff")
}

// frameGroup decides how each entry is framed. It takes the lines that it leaves in view from unfolded.
func frameGroup(p *page, section summary.Section, title string, unfolded *int) group {
	s := group{title: title}
	if title != "" {
		if len(fold(title, "")) > p.left {
			s.title = "More changes"
		}
		p.spend(fold(s.title, ""))
		s.notes = p.bullets(section.Notes, "note")
	}
	for i, entry := range section.Entries {
		slot := &slot{Entry: entry, tier: tier(section.Topic, entry), position: i, frame: fold}
		lines, bytes := entry.Size()
		short := lines <= shortDiff && bytes <= shortDiff*longestExcerptLine
		switch {
		case short && title != "":
			slot.frame = func(title, body string) string { return "<p>" + title + "</p>\n\n" + body }
		case short && lines <= *unfolded && staysInView(section.Topic):
			slot.frame = openFold
			*unfolded -= lines
		}
		if title != "" && staysInView(section.Topic) {
			slot.position += entriesInView[section.Topic]
		}
		s.slots = append(s.slots, slot)
	}
	return s
}

// entriesInView is how many entries a section may have before they are folded into one line.
var entriesInView = map[summary.Topic]int{
	summary.Rejections: 10, summary.Recreates: 10, summary.Deletes: 5, summary.Edits: 20,
	summary.SharedEdits: 10, summary.ImageBumps: 1, summary.BulkyEdits: 2, summary.Creates: 5, summary.Drift: 0,
}

// staysInView is true of the topics whose first entries are never folded away with the rest.
func staysInView(topic summary.Topic) bool {
	return topic == summary.Rejections || topic == summary.Recreates || topic == summary.Edits
}

// namesInExcerpt is how many places a shortened entry lists.
const namesInExcerpt = 12

// tier is the order in which entries get room.
func tier(topic summary.Topic, entry summary.Entry) int {
	switch {
	case entry.Bulky() && topic != summary.Rejections && topic != summary.Recreates:
		return 2
	case topic == summary.Deletes, topic == summary.Creates, topic == summary.Drift:
		return 1
	}
	return 0
}

// fill shows everything if it can. Otherwise, tier by tier, each entry gets an excerpt before any
// gets its whole diff, and the sections take turns.
func fill(p *page, slots []*slot) {
	slots = slices.Clone(slots)
	slices.SortStableFunc(slots, func(a, b *slot) int { return cmp.Or(a.tier-b.tier, a.position-b.position) })
	forOmitted := 0
	if p.rationed {
		forOmitted = max(0, min(p.limit/16, p.left/4))
	}
	p.left -= forOmitted
	for len(slots) > 0 {
		end := slices.IndexFunc(slots, func(s *slot) bool { return s.tier != slots[0].tier })
		if end < 0 {
			end = len(slots)
		}
		for _, s := range slots[:end] {
			offer(p, s, excerpt(s.Hunks, linesPerExcerpt), s.List(namesInExcerpt))
		}
		for _, s := range slots[:end] {
			if _, bytes := s.Size(); bytes <= p.left+len(s.text) {
				s.whole = offer(p, s, allLines(s.Hunks), s.List(math.MaxInt))
			}
			p.shortened = p.shortened || !s.whole
		}
		slots = slots[end:]
	}
	p.left += forOmitted
}

// offer replaces what a slot shows, if there is room.
func offer(p *page, s *slot, lines []string, places []summary.Text) bool {
	body := block(p.items(places))
	if len(lines) > 0 {
		body = diffBlock(lines) + body
	}
	text := s.frame(p.html(s.Title), cmp.Or(body, paragraph("No difference can be shown.")))
	if len(text)-len(s.text) > p.left {
		return false
	}
	p.left += len(s.text)
	s.text = p.spend(text)
	return true
}
