package html

import (
	"slices"

	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/diff"
)

// risksShown keeps the tree near the top. The other risks are folded.
const risksShown = 5

// An answer is what the comment says above its diffs.
type answer struct {
	Headline, Lead   string
	Risks, MoreRisks []risk
	Facts            []summary.Text
	Versions         []summary.Version
	Remarks, Footer  []summary.Text
	Unlisted         string
}

type risk struct {
	Outcome           diff.Outcome
	Lead, Rest, Names summary.Text
}

func newAnswer(report diff.Report) answer {
	s := summary.New(report)
	a := answer{
		Headline: s.Headline, Lead: s.OnlyVersions, Facts: slices.Concat(s.Advice, s.Notes, s.Effects),
		Versions: slices.Concat(s.Images.Rows, s.Charts.Rows), Remarks: slices.Concat(s.Remarks, s.Caveats),
		Footer: s.Footer, Unlisted: s.Unlisted,
	}
	for _, r := range s.Risks {
		a.Risks = append(a.Risks, risk{r.Outcome, r.Lead, r.Rest, r.Names(risksShown)})
	}
	if len(a.Risks) > risksShown {
		a.Risks, a.MoreRisks = a.Risks[:risksShown], a.Risks[risksShown:]
	}
	return a
}
