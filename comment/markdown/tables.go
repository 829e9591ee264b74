package markdown

import (
	"cmp"
	"strings"

	"github.com/org/diffbot/comment/summary"
)

// visibleRows is how long a table gets before it is folded.
const visibleRows = 8

func targetTable(p *page, targets []summary.Target) string {
	var rows []string
	for _, target := range targets {
		rows = append(rows, tableRow(p.markdown(target.Name), summary.Tally(target.Counts)))
	}
	return p.table(tableRow("Target", "Changes")+"|---|---|\n", rows, "", "target")
}

// versionLines says what versionTable does, in lines that wrap on a phone.
func versionLines(p *page, versions summary.Versions) string {
	var items []string
	for _, v := range versions.Rows {
		step := cmp.Or(p.code(v.From), "none") + " → " + cmp.Or(p.code(v.To), "none")
		items = append(items, "- "+p.markdown(v.Names())+" "+step+" in "+p.markdown(v.UsedBy)+"\n")
	}
	legend := paragraph(p.markdown(versions.Legend))
	return p.list(items, "image change", func(shown []string) string { return shortList(shown, "image change") + legend })
}

func versionTable(p *page, title string, versions summary.Versions) string {
	var rows []string
	for _, v := range versions.Rows {
		rows = append(rows, tableRow(p.markdown(v.Names()), p.code(v.From), p.code(v.To), p.markdown(v.UsedBy)))
	}
	header := tableRow(title, "From", "To", "Used by") + "|---|---|---|---|\n"
	return p.table(header, rows, p.markdown(versions.Legend), strings.ToLower(title)+" change")
}

func (p *page) table(header string, rows []string, legend, noun string) string {
	return p.list(rows, noun, func(shown []string) string {
		table := header + block(shown) + paragraph(legend)
		if len(rows) > visibleRows {
			return fold(summary.Quantity(len(rows), noun), table)
		}
		return table
	})
}

func (p *page) code(value string) string {
	if value == "" {
		return ""
	}
	return codeSpan(p.clip(value, longestIdentifier))
}
