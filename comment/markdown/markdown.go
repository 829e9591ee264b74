// Package markdown draws a report for a forge.
//
// [Comment] writes the comment, and [JobSummary] the longer version for a run's page. Both always
// fit their limit, and no text in the report can become markup, run a command or notify anyone.
// [Options] hold the forge's [Dialect] and the links. [HasMarker] and [Same] tell whether a stored
// comment is ours, and whether it needs an edit.
//
// What is said, and in which order, is decided in package summary. escape.go is the only way in for untrusted text.
package markdown

import (
	"strings"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/plain"
)

const (
	// summaryLimit leaves some of a step's 1 MiB for a word on why there is no comment.
	summaryLimit = 1<<20 - 8192
	// reserve is the room for the lines that say what was left out.
	reserve = 1200
)

// Comment returns the comment for a report. It is always the same for the same arguments.
func Comment(report diff.Report, options Options) string {
	options = options.withDefaults()
	link, room := lastLine(options)
	options.Limit -= room
	glance := summary.NewGlance(report)
	diffs := func(p *page) string { return drawGlance(p, glance) }
	return fit(summary.New(report), diffs, options, marker(options.ID)+"\n"+heading(options.ID), seeAlso(options)) + link
}

// JobSummary returns the longer version of the comment. It is shown on the run's page, so it does not link there.
func JobSummary(report diff.Report, options Options) string {
	options = options.withDefaults()
	options.Limit = summaryLimit
	options.RunURL = ""
	options.PageURL = ""
	s := summary.New(report)
	diffs := func(p *page) string { return p.bullets(summary.Highlights(report), "line") + drawDiffs(p, s.Sections) }
	return fit(s, diffs, options, heading(options.ID), "The JSON report has everything.")
}

func heading(id string) string {
	if id == "" || id == defaultID {
		return "### diffbot: "
	}
	return "### diffbot " + codeSpan(plain.Clip(plain.Line(id), 80)) + ": "
}

// A diffDrawer draws the diffs, in the room that the other parts leave.
type diffDrawer func(*page) string

// fit first lets each list take what it needs. If then not everything fits, it holds each to a
// share, so that a long table cannot crowd out the diffs.
func fit(s summary.Summary, diffs diffDrawer, options Options, heading, seeAlso string) string {
	whole := page{options: options, limit: options.Limit, left: options.Limit - reserve}
	rationed := whole
	rationed.rationed = true
	text := draw(&whole, s, diffs, heading, seeAlso)
	if whole.shortened {
		return draw(&rationed, s, diffs, heading, seeAlso)
	}
	return text
}

// draw draws the parts in order of importance, so that the last go short, and joins them in reading order.
func draw(p *page, s summary.Summary, drawer diffDrawer, heading, seeAlso string) string {
	headline := p.spend(heading + s.Headline + "\n\n" + acceptance(p.options) + paragraph(s.OnlyVersions))
	unlisted := p.spend(paragraph(s.Unlisted))
	footer := drawFooter(p, s.Footer)
	risks := drawRisks(p, s.Risks, s.Advice)
	notes := p.alert("IMPORTANT", s.Notes, "note")
	effects := p.bullets(s.Effects, "line")
	totals := p.spend(paragraph(p.markdown(s.Totals)))
	targets := targetTable(p, s.Targets)
	charts := versionTable(p, "Chart", s.Charts)
	var images, remarks string
	if s.Outcome == diff.OutcomeRoutine {
		effects = versionLines(p, s.Images) + effects
		remarks = p.foldedBullets(summary.Quantity(len(s.Remarks), "remark"), s.Remarks, "remark")
	} else {
		images = versionTable(p, "Image", s.Images)
		remarks = p.bullets(s.Remarks, "remark")
	}
	caveats := drawCaveats(p, s)
	diffs := drawer(p)
	notice := ""
	if p.shortened || p.abridged {
		notice = paragraph("*Some detail was left out. " + seeAlso + "*")
	}
	parts := []string{headline, risks, notes, effects, totals, targets, images, charts, remarks, diffs, caveats, unlisted, notice, footer}
	return strings.TrimRight(strings.Join(parts, ""), "\n") + "\n"
}

// drawCaveats only counts them in a routine comment, which they would double.
func drawCaveats(p *page, s summary.Summary) string {
	if s.Outcome == diff.OutcomeRoutine && len(s.Caveats) > 0 {
		return p.spend(paragraph(p.markdown(s.CaveatTitle) + "."))
	}
	return p.foldedBullets(p.html(s.CaveatTitle), s.Caveats, "note")
}

func acceptance(options Options) string {
	if !options.Accepted {
		return ""
	}
	return paragraph("**Accepted.** The check passes because of the label `diffbot:accepted`. What follows still holds.")
}

func drawFooter(p *page, facts []summary.Text) string {
	var parts []string
	for _, fact := range facts {
		parts = append(parts, p.markdown(fact))
	}
	var shown []string
	room := p.limit / 6
	for _, part := range append(parts, runLinks(p.options)...) {
		if len(part) <= room {
			shown = append(shown, part)
			room -= len(part) + len(" · ")
		}
	}
	if len(shown) == 0 {
		return ""
	}
	return p.spend("<sub>" + strings.Join(shown, " · ") + "</sub>\n")
}
