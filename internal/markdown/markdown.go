package comment

import (
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/summary"
)

const (
	commentLimit = 65536
	// summaryLimit leaves some of a step's 1 MiB for a word on why there is no comment.
	summaryLimit = 1<<20 - 8192
	// smallestLimit still holds the counts and a line for each severity.
	smallestLimit = 4096
	// reserve is the room for the lines that say what was left out.
	reserve = 1200
)

// Markdown returns the comment for a report: at most 65,536 bytes, and always the same for the
// same arguments. The id tells the comments of several jobs apart; empty means "default".
func Markdown(report diff.Report, id string) string {
	return commentWithin(summary.New(report), id, commentLimit)
}

// Summary returns the longer version of the comment, which fits a job summary.
func Summary(report diff.Report, id string) string {
	return fit(summary.New(report), heading(id), "The JSON report has everything.", summaryLimit)
}

func commentWithin(d summary.Summary, id string, limit int) string {
	return fit(d, marker(id)+"\n"+heading(id), "The job summary has more, and the JSON report has everything.", limit)
}

func heading(id string) string {
	if id == "" || id == defaultID {
		return "### diffbot: "
	}
	return "### diffbot " + codeSpan(plain.Clip(plain.Line(id), 80)) + ": "
}

// fit first lets each list take what it needs. If then not everything fits, it holds each to a
// share, so that a long table cannot crowd out the diffs.
func fit(d summary.Summary, heading, seeAlso string, limit int) string {
	whole := page{limit: limit, left: limit - reserve}
	if text := whole.write(d, heading, seeAlso); !whole.shortened {
		return text
	}
	rationed := page{limit: limit, left: limit - reserve, rationed: true}
	return rationed.write(d, heading, seeAlso)
}

// write draws the parts in order of importance, so that the last go short, and joins them in reading order.
func (p *page) write(d summary.Summary, heading, seeAlso string) string {
	headline := p.spend(heading + d.Headline + "\n\n")
	unlisted := p.spend(paragraph(d.Unlisted))
	footer := p.footer(d.Footer)
	risks := p.risks(d.Risks)
	notes := p.alert("IMPORTANT", d.Notes, "note")
	remarks := p.bullets(d.Remarks, "remark")
	targets := p.targetTable(d.Targets)
	images := p.versionTable("Image", d.Images)
	charts := p.versionTable("Chart", d.Charts)
	caveats := p.foldedBullets(p.html(d.CaveatTitle), d.Caveats, "note")
	diffs := p.diffs(d.Sections)
	notice := ""
	if p.shortened {
		notice = paragraph("*Some detail was left out to fit. " + seeAlso + "*")
	}
	parts := []string{headline, risks, notes, targets, images, charts, remarks, diffs, caveats, unlisted, notice, footer}
	return strings.TrimRight(strings.Join(parts, ""), "\n") + "\n"
}

func (p *page) footer(parts []summary.Text) string {
	var shown []string
	room := p.limit / 6
	for _, part := range parts {
		if text := p.markdown(part); len(text) <= room {
			shown = append(shown, text)
			room -= len(text) + len(" · ")
		}
	}
	if len(shown) == 0 {
		return ""
	}
	return p.spend("<sub>" + strings.Join(shown, " · ") + "</sub>\n")
}
