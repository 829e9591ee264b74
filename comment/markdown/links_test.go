package markdown

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

func linked(run string) Options {
	return Options{
		RunURL: ownSite + run, Command: "diffbot diff --base 3f2a1c9",
		FileURL: func(s diff.Source) string { return fmt.Sprintf("%sblob/8d4e7b0/%s#L%d", ownSite, s.File, s.Line) },
	}
}

func longReport() diff.Report {
	return reporttest.Of(reporttest.Many(2000, func(name string) diff.Change { return reporttest.Whole(diff.Delete, name+strings.Repeat("x", 150), 0) })...)
}

func TestLinks(t *testing.T) {
	report := reporttest.Of(
		diff.Change{Action: diff.Rejected, Kind: "Job", Name: "a", Source: &diff.Source{File: "apps/my (old) job.yaml", Line: 7}},
		diff.Change{Action: diff.Delete, Kind: "Job", Name: "b", Source: &diff.Source{File: "gone.yaml"}},
	)
	report.Targets = append(report.Targets, diff.Target{Name: "bad", Error: "no", ErrorSource: &diff.Source{File: "k.yaml", Line: 2}})
	body := Comment(report, linked("runs/1"))
	reporttest.WantAll(t, body,
		"([`apps/my (old) job.yaml:7`]("+ownSite+"blob/8d4e7b0/apps/my%20%28old%29%20job.yaml#L7))", "/k.yaml#L2)",
		"[this run][diffbot:run]", "\n\n[diffbot:run]: "+ownSite+"runs/1\n", "`diffbot diff --base 3f2a1c9`")
	if strings.Contains(body, "gone.yaml") {
		t.Errorf("a deleted object has no file in the head:\n%s", body)
	}
}

func TestACutCommentSaysWhereTheRestIs(t *testing.T) {
	for want, options := range map[string]Options{
		"The [job summary][diffbot:run], the HTML page and the JSON report have the rest.": {Dialect: GitHubEnterprise, RunURL: ownSite},
		"The [job's log][diffbot:run], the HTML page and the JSON report have the rest.":   {Dialect: Gitea, RunURL: ownSite},
	} {
		reporttest.WantAll(t, Comment(longReport(), options), want)
	}
}

func TestRisksMayUseAllOfADialectsRoom(t *testing.T) {
	for _, dialect := range []Dialect{GitHub, GitHubEnterprise, Gitea} {
		if size := len(Comment(longReport(), Options{Dialect: dialect})); size > dialect.Limit || size < dialect.Limit*3/4 {
			t.Errorf("%d bytes under a limit of %d", size, dialect.Limit)
		}
	}
}

func TestAnotherRunIsNoReasonToEdit(t *testing.T) {
	report := longReport()
	stored := strings.ReplaceAll(strings.TrimSpace(Comment(report, linked("runs/9"))), "\n", "\r\n")
	later := linked("runs/10" + strings.Repeat("0", 200))
	if !Same(stored, Comment(report, later)) {
		t.Error("only the run differs")
	}
	report.Targets[0].Changes = report.Targets[0].Changes[1:]
	if Same(stored, Comment(report, later)) {
		t.Error("the report differs too")
	}
}

func TestWordsThatStayPlain(t *testing.T) {
	for _, c := range []struct {
		dialect       Dialect
		warning, want string
	}{
		{GitHub, "a DNS label is recommended: [must not contain dots]", "recommended: [must not contain dots]\n"},
		{GitHub, "[x] or [a b]: c", "`[x]` or [a `b]`: c"},
		{GitHub, "OPS-1 and GH-1", "OPS-1 and `GH-1`"},
		{GitLab, "/close OPS-1 !1 ~bug %next", "`/close` `OPS-1` `!1` `~bug` `%next`"},
		{Gitea, "it (may) fail", "it (may) fail"},
	} {
		reporttest.WantAll(t, Comment(diff.Report{Warnings: []string{c.warning}}, Options{Dialect: c.dialect}), c.want)
	}
}
