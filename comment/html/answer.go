package html

import (
	"slices"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
)

// risksShown of the gravest severity keep the tree near the top. Each other severity shows one, so that none is hidden.
const risksShown = 3

// An answer is what the comment says above its diffs.
type answer struct {
	Headline, Lead, Unlisted string
	Risks                    []riskGroup
	Advice, Facts            []summary.Text
	Totals                   summary.Text
	Versions                 []summary.Version
	Legends, Remarks, Footer []summary.Text
}

// A riskGroup has the risks of one severity.
type riskGroup struct {
	Label         string
	Shown, Folded []summary.Risk
}

func newAnswer(report diff.Report) answer {
	s := summary.New(report)
	a := answer{
		Headline: s.Headline, Lead: s.OnlyVersions, Unlisted: s.Unlisted, Advice: s.Advice, Totals: s.Totals,
		Facts:    slices.Concat(s.Notes, s.Effects, summary.NewGlance(report).Lines),
		Versions: slices.Concat(s.Images.Rows, s.Charts.Rows), Legends: []summary.Text{s.Images.Legend, s.Charts.Legend},
		Remarks: slices.Concat(s.Remarks, s.Caveats), Footer: s.Footer,
	}
	limit := risksShown
	for severity := summary.Fails; severity <= summary.Warning; severity++ {
		if risks := summary.OfSeverity(s.Risks, severity); len(risks) > 0 {
			shown := min(limit, len(risks))
			limit = 1
			a.Risks = append(a.Risks, riskGroup{severity.Label(), risks[:shown], risks[shown:]})
		}
	}
	return a
}
