package markdown

import (
	"cmp"
	"math"
	"slices"

	"github.com/org/diffbot/comment/summary"
)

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
			offer(p, s, excerpt(s.Hunks), namesInExcerpt)
		}
		for _, s := range slots[:end] {
			if _, bytes := s.Size(); bytes <= p.left+len(s.text) {
				s.whole = offer(p, s, allLines(s.Hunks), math.MaxInt)
			}
			p.shortened = p.shortened || !s.whole
		}
		slots = slots[end:]
	}
	p.left += forOmitted
}

// offer replaces what a slot shows, if there is room.
func offer(p *page, s *slot, lines []string, names int) bool {
	body := block(p.items(s.List(names)))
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
