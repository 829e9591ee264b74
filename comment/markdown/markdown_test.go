package markdown

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

const commentLimit = 65536

// fitted returns the comment, after checking that it fits and is sound.
func fitted(t *testing.T, report diff.Report) string {
	t.Helper()
	body := Comment(report, Options{})
	if len(body) > commentLimit {
		t.Errorf("the comment has %d bytes", len(body))
	}
	if err := checkMarkup(body); err != nil {
		t.Error(err)
	}
	return body
}

func TestNoChanges(t *testing.T) {
	report := reporttest.Of()
	reporttest.WantAll(t, fitted(t, report), "### diffbot: no changes\n", "`sandbox` mode: no API server was asked")
	report.Targets[0].Ignored = 3
	reporttest.WantAll(t, fitted(t, report), "### diffbot: Not routine, as rules leave out a part\n", "3 changes ignored")
}

func TestAFailureNeverReadsAsNoChanges(t *testing.T) {
	for _, report := range []diff.Report{{Error: "the cause"}, {Targets: []diff.Target{{Name: "app", Error: "the cause"}}}} {
		body := fitted(t, report)
		reporttest.WantAll(t, body, "> [!", "the cause")
		if strings.Contains(body, "no changes") {
			t.Error(body)
		}
	}
}

func TestWarnings(t *testing.T) {
	const chart = "A chart was not rendered."
	report := diff.Report{Warnings: []string{"No root reads it."}}
	reporttest.WantAll(t, fitted(t, report), "### diffbot: Not fully checked\n", "> **Not checked**: No root reads it.")

	report.Targets = []diff.Target{{Name: "eu", Warnings: []string{chart}, Changes: []diff.Change{reporttest.Whole(diff.Create, "a", 1)}}, {Name: "us", Warnings: []string{chart}}, {Name: "idle"}}
	reporttest.WantAll(t, fitted(t, report), "In `eu`: 1 to create.", "**Not checked** in `eu` and `us`: "+chart, "1 target unchanged")

	for i := range 3000 {
		report.Targets = append(report.Targets, diff.Target{Name: fmt.Sprint("app-", i), Warnings: []string{fmt.Sprint(i, strings.Repeat(" is odd", 20))}})
	}
	reporttest.WantAll(t, fitted(t, report), "Not checked: 3,000 more", "`app-2999`", "left out")
}

func TestRisksAreNotListedAgainOnceAllAreNamed(t *testing.T) {
	var report diff.Report
	for i := range namesPerLine + 1 {
		name := fmt.Sprint("env-", i)
		report.Targets = append(report.Targets, diff.Target{Name: name, Changes: []diff.Change{reporttest.Whole(diff.Delete, name, 1)}})
		if listed := strings.Contains(fitted(t, report), "The risks, by name"); listed != (i == namesPerLine) {
			t.Errorf("with %d objects, listed is %t", i+1, listed)
		}
	}
}

func TestAnEditIsNotBuriedWithItsImageBump(t *testing.T) {
	changes := reporttest.Many(40, func(name string) diff.Change {
		return reporttest.Edit("ConfigMap", name, "data."+name, "old", name[5:])
	})
	changes = append(changes, reporttest.Many(40, func(name string) diff.Change {
		bump := reporttest.Edit("Deployment", name, "spec.containers[name=web].image", name+":1", name+":2")
		bump.Images = []diff.VersionChange{{Name: name, From: "1", To: "2"}}
		return bump
	})...)
	changes[77].Diff += "@@ spec.replicas @@\n-replicas: 2\n+replicas: 0\n"
	before, _, found := strings.Cut(fitted(t, reporttest.Of(changes...)), "<summary>Update ConfigMap")
	if !found || !strings.Contains(before, "<details open><summary>Update Deployment <code>shop/item-0037") {
		t.Errorf("the edit is not first:\n%s", before)
	}
	reporttest.WantAll(t, JobSummary(reporttest.Of(changes...), Options{}), "<summary>31 more diffs: 31 ConfigMaps</summary>")
}

func TestOneEditStaysInSightAmongManyEqualOnes(t *testing.T) {
	changes := reporttest.Many(60, func(name string) diff.Change {
		return reporttest.Edit("Service", name, "metadata.labels.version", "version: 1", "version: 2")
	})
	changes[40].Diff += "@@ spec.type @@\n-type: ClusterIP\n+type: NodePort\n"
	body := fitted(t, reporttest.Of(changes...))
	reporttest.WantAll(t, body, "<details open><summary>Update Service <code>shop/item-0040</code>: <code>type</code>", "The same change in 60 Services", "and 55 more")
	reporttest.WantAll(t, JobSummary(reporttest.Of(changes...), Options{}), "item-0059")
	if n := strings.Count(body, "+version: 2"); n != 1 {
		t.Errorf("the label is shown %d times", n)
	}
}

func TestHundredsOfTargetsShareOneDiff(t *testing.T) {
	var report diff.Report
	for i := range 2000 {
		report.Targets = append(report.Targets, diff.Target{Name: fmt.Sprintf("clusters/region-%04d/apps", i), Changes: []diff.Change{reporttest.Edit("Deployment", "web", "spec.replicas", "replicas: 1", "replicas: 2")}})
	}
	body := fitted(t, report)
	reporttest.WantAll(t, body, "2,000 to update", "in 2,000 targets", "more targets not shown")
	if n := strings.Count(body, "+replicas: 2"); n != 1 {
		t.Errorf("the edit is shown %d times", n)
	}
}

func TestBulkIsGivenUpFirst(t *testing.T) {
	schema := reporttest.Edit("CustomResourceDefinition", "widgets", "spec.versions", "a", "b")
	schema.Diff += strings.Repeat("+description: a long story\n", 5000)
	script := reporttest.Edit("ConfigMap", "script", "data.run", "a", "b")
	script.Diff += strings.Repeat("+step\n", 100) + "+the last step\n"
	report := reporttest.Of(append(reporttest.Many(300, func(name string) diff.Change { return reporttest.Whole(diff.Create, name, 100) }), schema, script, reporttest.Whole(diff.Create, "small", 3))...)
	reporttest.WantAll(t, fitted(t, report), "301 to create, 2 to update", "+the last step", "Create 301 ConfigMaps", "more lines left out", "have the rest")
	if summary := JobSummary(report, Options{}); strings.Contains(summary, "left out") || len(summary) > summaryLimit {
		t.Errorf("the summary, of %d bytes, should hold all of it", len(summary))
	}
}

func TestARareEditOutlastsThousandsOfRoutineOnes(t *testing.T) {
	changes := reporttest.Many(5000, func(name string) diff.Change {
		return reporttest.Edit("Deployment", name, "metadata.annotations.checksum", "old", name[5:])
	})
	reporttest.WantAll(t, fitted(t, reporttest.Of(append(changes, reporttest.Edit("Role", "admin", "rules", "get", "escalate"))...)), "5,001 to update", "<details open><summary>Update Role", "+escalate")
}

func TestAHugeLineIsCutToWhereItDiffers(t *testing.T) {
	padding := strings.Repeat("é", 100_000)
	body := fitted(t, reporttest.Of(reporttest.Edit("ConfigMap", "big", "data.blob", padding+"before"+padding, padding+"after"+padding)))
	reporttest.WantAll(t, body, "ébeforeé", "éafteré", "left out")
}

func TestEveryRiskIsNamedBeforeAnyDiffIsShown(t *testing.T) {
	changes := reporttest.Many(1500, func(name string) diff.Change { return reporttest.Whole(diff.Delete, name, 50) })
	changes = append(changes, reporttest.Many(400, func(name string) diff.Change {
		return diff.Change{Action: diff.Rejected, Kind: "Job", Name: "job-" + name, Reasons: []string{name + strings.Repeat(" is wrong", 30)}}
	})...)
	body := fitted(t, reporttest.Of(changes...))
	for _, change := range changes {
		reporttest.WantAll(t, body, change.Name+"`")
	}
}

func TestNoSeverityHidesAnother(t *testing.T) {
	changes := reporttest.Many(20_000, func(name string) diff.Change {
		return diff.Change{Action: diff.Rejected, Kind: "Job", Name: name, Reasons: []string{name}}
	})
	claim := diff.Change{Action: diff.Delete, Kind: "PersistentVolumeClaim", Name: "data", Notes: []diff.Note{{Code: "data-loss", Message: "Gone."}}}
	inView, _, _ := strings.Cut(fitted(t, reporttest.Of(append(changes, claim)...)), "<details")
	reporttest.WantAll(t, inView, "Will fail, loses data", "Will fail: 19,995 more", "Data loss: PersistentVolumeClaim `data`")
}

func TestMarker(t *testing.T) {
	for id, want := range map[string]string{"": "default", "apps/prod-1.eu": "apps/prod-1.eu", "a --> b\n": "a%20--%3E%20b%0A"} {
		if body := Comment(diff.Report{}, Options{ID: id}); !strings.HasPrefix(body, "<!-- diffbot:"+want+" -->\n") {
			t.Errorf("id %q gives %s", id, body)
		}
	}
}
