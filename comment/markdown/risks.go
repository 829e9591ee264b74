package markdown

import (
	"math"
	"strings"

	"github.com/org/diffbot/comment/summary"
)

const (
	linesPerSeverity = 5
	// linesOfMany is how many stay in view of a lesser severity that does not fit anyway.
	linesOfMany  = 2
	filesPerLine = 3
	// riskShare keeps all severities together to a third of the room.
	riskShare    = 3 * (int(summary.Warning) + 1)
	namesPerLine = 5
)

// drawRisks draws alerts that can be read at a glance, the advice, and a fold with every risk if the alerts hold less.
func drawRisks(p *page, risks []summary.Risk, advice []summary.Text) string {
	var grave, others []string
	complete := true
	for severity := summary.Fails; severity <= summary.Warning; severity++ {
		items, all := riskItems(p, summary.OfSeverity(risks, severity))
		complete = complete && all
		if severity.Grave() {
			grave = append(grave, items...)
		} else {
			others = append(others, items...)
		}
	}
	alerts := p.spend(alert("CAUTION", grave) + alert("WARNING", others))
	alerts += p.list(p.paragraphs(advice), "line", func(lines []string) string { return strings.Join(lines, "") })
	if complete {
		return alerts
	}
	return alerts + p.spend(everyRisk(p, risks))
}

// riskItems gives each class of risk room of its own, so that many of one cannot hide another.
func riskItems(p *page, risks []summary.Risk) (items []string, complete bool) {
	room, unshown := p.limit/riskShare, 0
	complete = true
	lines := linesPerSeverity
	if len(risks) > lines && !risks[0].Severity.Grave() {
		lines = linesOfMany
	}
	for _, risk := range risks {
		if len(items) < lines {
			item := "- " + riskSentence(p, risk) + fileLinks(p, risk.Sources, filesPerLine)
			if names := risk.Names(namesPerLine); names != nil {
				item += "<br>" + p.markdown(names)
			}
			if len(item) <= room {
				room -= len(item)
				items = append(items, item+"\n")
				linksAll := p.options.FileURL == nil || len(risk.Sources) <= filesPerLine
				complete = complete && risk.Complete(namesPerLine) && linksAll
				continue
			}
		}
		unshown += risk.Size()
	}
	if unshown > 0 {
		count := summary.Number(unshown)
		if len(items) > 0 {
			count += " more"
		}
		items = append(items, "- **"+risks[0].Severity.Label()+": "+count+"**, listed below.\n")
	}
	return items, complete && unshown == 0
}

func riskSentence(p *page, risk summary.Risk) string {
	return "**" + p.markdown(risk.Lead) + "**" + p.markdown(risk.Rest)
}

// everyRisk may take nearly all the room. It gives up the reasons before it gives up a name.
func everyRisk(p *page, risks []summary.Risk) string {
	room := p.left - p.limit/16
	if text := riskList(p, risks, math.MaxInt); len(text) <= room {
		return text
	}
	p.shortened = true
	merged := summary.Merge(risks)
	for names := room / 4; names > 0; names = names * 7 / 8 {
		if text := riskList(p, merged, names); len(text) <= room {
			return text
		}
	}
	return paragraph("*The list of risks is not shown.*")
}

func riskList(p *page, risks []summary.Risk, names int) string {
	var body strings.Builder
	for _, risk := range risks {
		body.WriteString("- " + riskSentence(p, risk) + fileLinks(p, risk.Sources, names) + "\n")
		for _, item := range p.items(risk.List(names)) {
			body.WriteString("  " + item)
		}
	}
	return fold("The risks, by name", body.String()+"\n")
}

func (p *page) paragraphs(lines []summary.Text) []string {
	paragraphs := make([]string, len(lines))
	for i, line := range lines {
		paragraphs[i] = paragraph(p.markdown(line))
	}
	return paragraphs
}
