package markdown

import (
	"slices"
	"strings"

	"github.com/org/diffbot/comment/summary"
)

// visibleRows is how long a table gets before it is folded.
const visibleRows = 15

func targetTable(p *page, targets []summary.Target) string {
	header := []string{"Target", "Create", "Update", "Recreate", "Delete"}
	if slices.ContainsFunc(targets, func(t summary.Target) bool { return t.Rejected > 0 }) {
		header = append(header, "Rejected")
	}
	alignment := "|---|" + strings.Repeat("--:|", len(header)-1) + "\n"
	withClusters := slices.ContainsFunc(targets, func(t summary.Target) bool { return t.Clusters != nil })
	if withClusters {
		header = slices.Insert(header, 1, "Cluster")
		alignment = "|---" + alignment
	}
	var rows []string
	for _, target := range targets {
		cells := []string{p.code(target.Name)}
		switch {
		case target.Failed:
			cells[0] += " **failed**"
		case target.AtRisk:
			cells[0] += " **at risk**"
		case target.Warned:
			cells[0] += " **warning**"
		}
		if withClusters {
			cells = append(cells, p.markdown(target.Clusters))
		}
		for _, n := range []int{target.Creates, target.Updates, target.Recreates, target.Deletes, target.Rejected} {
			cell := ""
			if n > 0 {
				cell = summary.Number(n)
			}
			cells = append(cells, cell)
		}
		rows = append(rows, tableRow(cells[:len(header)]...))
	}
	return p.table(tableRow(header...)+alignment, rows, "", "target")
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
