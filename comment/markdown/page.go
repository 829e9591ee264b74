package markdown

import (
	"strings"

	"github.com/org/diffbot/comment/summary"
)

// visibleBullets is how long a list gets before the rest of it is folded.
const visibleBullets = 6

// A page keeps account of the bytes that are left while the parts of a comment are drawn.
type page struct {
	options     Options
	limit, left int
	// rationed keeps any one list from taking more than a share.
	rationed  bool
	shortened bool
	// abridged means that diffs were left out to keep the comment short, and not for want of room.
	abridged bool
}

func (p *page) spend(text string) string {
	p.left -= len(text)
	return text
}

// list draws the rows that fit its share, and counts the others. Without a row, frame must be
// shorter by at least that row.
func (p *page) list(rows []string, noun string, frame func(rows []string) string) string {
	text := ""
	if len(rows) > 0 {
		text = frame(rows)
	}
	room, kept := p.left, len(rows)
	if p.rationed {
		room = min(p.limit/10, p.left/2)
	}
	for size := len(text); kept > 0 && size > room; kept-- {
		size -= len(rows[kept-1])
	}
	if kept == len(rows) {
		return p.spend(text)
	}
	p.shortened = true
	if kept == 0 {
		return p.spend(paragraph("*" + summary.Quantity(len(rows), noun) + " not shown.*"))
	}
	return p.spend(frame(rows[:kept]) + paragraph("*"+summary.Quantity(len(rows)-kept, "more "+noun)+" not shown.*"))
}

func (p *page) items(lines []summary.Text) []string {
	items := make([]string, len(lines))
	for i, line := range lines {
		items[i] = "- " + p.markdown(line) + "\n"
	}
	return items
}

func (p *page) bullets(lines []summary.Text, noun string) string {
	return p.list(p.items(lines), noun, func(items []string) string { return shortList(items, noun) })
}

// shortList folds the items after the first few.
func shortList(items []string, noun string) string {
	visible := min(visibleBullets, len(items))
	return block(items[:visible]) + overflow(items[visible:], noun)
}

func (p *page) alert(level string, lines []summary.Text, noun string) string {
	return p.list(p.items(lines), noun, func(items []string) string {
		visible := min(visibleBullets, len(items))
		return alert(level, items[:visible]) + overflow(items[visible:], noun)
	})
}

func (p *page) foldedBullets(title string, lines []summary.Text, noun string) string {
	return p.list(p.items(lines), noun, func(items []string) string { return fold(title, block(items)) })
}

func overflow(items []string, noun string) string {
	if len(items) == 0 {
		return ""
	}
	return fold(summary.Quantity(len(items), "more "+noun), block(items))
}

// alert must stay outside every fold, where GitHub would not draw it. One item needs no bullet.
func alert(level string, items []string) string {
	switch len(items) {
	case 0:
		return ""
	case 1:
		return "> [!" + level + "]\n> " + strings.TrimPrefix(items[0], "- ") + "\n"
	}
	return "> [!" + level + "]\n> " + strings.Join(items, "> ") + "\n"
}

func block(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "") + "\n"
}

func paragraph(text string) string {
	if text == "" {
		return ""
	}
	return text + "\n\n"
}

func fold(title, body string) string {
	return "<details><summary>" + title + "</summary>\n\n" + body + "</details>\n\n"
}

func openFold(title, body string) string {
	return "<details open>" + strings.TrimPrefix(fold(title, body), "<details>")
}
