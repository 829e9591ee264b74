package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

func app(name, cluster string, changes ...diff.Change) diff.Target {
	deployer := &diff.Deployer{Kind: "Application", Namespace: "argocd", Name: name}
	return diff.Target{Name: "path/" + name, Cluster: cluster, Deployer: deployer, Changes: changes}
}

func release(from, to string, changes ...diff.Change) diff.Target {
	target := app("web", "", changes...)
	target.Chart = &diff.VersionChange{Name: "nginx", From: from, To: to}
	return target
}

func summaryOf(targets ...diff.Target) Summary { return New(diff.Report{Targets: targets}) }

func noteOn(action diff.Action, kind, name, code string) diff.Change {
	return diff.Change{Action: action, Kind: kind, Name: name, Notes: []diff.Note{{Code: code, Message: "The cause."}}}
}

func wantLines(t *testing.T, got []Text, want ...string) {
	t.Helper()
	var lines []string
	for _, text := range got {
		lines = append(lines, text.String())
	}
	if !slices.Equal(lines, want) {
		t.Errorf("\n got %q\nwant %q", lines, want)
	}
}

func sentences(risks []Risk) []Text {
	var texts []Text
	for _, risk := range risks {
		texts = append(texts, slices.Concat(risk.Lead, risk.Rest))
	}
	return texts
}

func titles(s Summary) []Text {
	var texts []Text
	for _, section := range s.Sections {
		for _, entry := range section.Entries {
			texts = append(append(texts, entry.Title), entry.List(3)...)
		}
	}
	return texts
}

func TestTargetsAreCalledByAppAndCluster(t *testing.T) {
	gone := diff.Change{Action: diff.Delete, Kind: "Job", Name: "a"}
	chart := app("web", "eu", gone)
	chart.Deployer.Kind = "HelmRelease"
	shared := app("web", "", gone)
	shared.Clusters = []string{"a", "b", "c"}
	twin := app("web", "", gone)
	twin.Name = "other/web"
	for want, targets := range map[string][]diff.Target{
		"web on eu":                   {app("web", "eu", gone)},
		"web on eu and us":            {app("web", "eu", gone), app("web", "us", gone)},
		"api and web (on us)":         {app("api", "", gone), app("web", "us", gone)},
		"web on 3 clusters":           {shared},
		"api (on eu) and web (on us)": {app("api", "eu", gone), app("web", "us", gone)},
		"3 targets on eu":             {app("a", "eu", gone), app("b", "eu", gone), app("c", "eu", gone)},
		"path/web and other/web":      {app("web", "", gone), twin},

		"Application web and HelmRelease web on eu": {app("web", "eu", gone), chart},
	} {
		wantLines(t, sentences(summaryOf(targets...).Risks), "Job a will be deleted in "+want+".")
	}
}

func TestOneChangeInFortyAppsIsOneEntry(t *testing.T) {
	var clusters, generated []diff.Target
	for i := range 40 {
		name := fmt.Sprint("t", i)
		clusters = append(clusters, app("web", name, update("web", hunk("replicas", "2"))))
		created := diff.Change{Action: diff.Create, Kind: "Role", Namespace: name, Name: "read"}
		created.Diff = "@@ created @@\n+metadata:\n+  namespace: " + name + "\n"
		generated = append(generated, app(name, "", created))
	}
	wantLines(t, titles(summaryOf(clusters...)),
		"Update Deployment web in web on 40 clusters: replicas", "web on t0, t1, t2 and 37 more: Deployment web")
	s := summaryOf(generated...)
	wantLines(t, titles(s), "Create 40 Roles in 40 targets", "t0, t1, t2 and 37 more: 40 Roles")
	if got := s.Sections[0].Entries[0].Hunks[0].Lines[1]; got != "+  namespace: …" {
		t.Errorf("the shared diff has %q", got)
	}
}

func TestAReleaseStaysTheSameOnlyWithProof(t *testing.T) {
	const moved = "web: chart nginx goes from 1 to 2."
	wantLines(t, summaryOf(release("1", "2", bump("a", "web"))).Effects, moved)
	wantLines(t, summaryOf(release("1", "2")).Effects, moved+" What it deploys stays the same.")
	wantLines(t, summaryOf(release("1", "1")).Effects)

	unseen := release("1", "2")
	unseen.Warnings = []string{"It could not be downloaded."}
	wantLines(t, summaryOf(unseen).Effects, moved)
}

func TestASelectorAlwaysGetsItsDiff(t *testing.T) {
	selector := update("a", hunk(`spec.selector["app.kubernetes.io/version"]`, "2"))
	wantLines(t, titles(summaryOf(release("1", "2", selector))), "Update Deployment a: app.kubernetes.io/version")
}

func TestOnlyAChartThatWasNotRenderedGetsARow(t *testing.T) {
	object := diff.Change{Action: diff.Update, Kind: "Application", Namespace: "argocd", Name: "web"}
	object.Charts = []diff.VersionChange{{Name: "nginx", From: "1", To: "2"}}
	root := diff.Target{Name: "root", Changes: []diff.Change{object}}
	for want, targets := range [][]diff.Target{{root, release("1", "2")}, {root}} {
		if got := len(summaryOf(targets...).Charts.Rows); got != want {
			t.Errorf("got %d rows, want %d", got, want)
		}
	}
}

func TestARiskToAnUnchangedObjectIsAChange(t *testing.T) {
	for code, want := range map[string][2]string{
		finding.PodsRefused.Code:     {"Will fail", "2 Jobs will fail to create pods in web: "},
		finding.BrokenReference.Code: {"Will fail", "2 Jobs will have a broken reference in web: For each: "},
		finding.OwnedTwice.Code:      {"Needs a look", "2 Jobs will be deployed twice in web: "},
		finding.DataLoss.Code:        {"May lose data", "Data loss is possible: 2 Jobs in web: For each: "},
		finding.Reinstalls.Code:      {"Needs a look", "2 Jobs will be reinstalled in web: For each: "},
	} {
		report := diff.Report{Targets: []diff.Target{app("web", "", noteOn(diff.Unchanged, "Job", "a", code), noteOn(diff.Unchanged, "Job", "b", code))}}
		s := New(report)
		wantLines(t, sentences(s.Risks), want[1]+"The cause.")
		if s.Headline != want[0] || !Changed(report) || len(s.Notes) > 0 || s.Unlisted != "" {
			t.Errorf("%s: %+v", code, s)
		}
	}
	wantLines(t, sentences(summaryOf(app("web", "", noteOn(diff.Rejected, "Claim", "a", finding.DataLoss.Code))).Risks),
		"Claim a will be rejected in web.", "Data loss: Claim a in web: The cause.")
}

func TestLongRefusalsOfPodsShareALine(t *testing.T) {
	refused := func(name string) diff.Change {
		change := noteOn(diff.Unchanged, "Deployment", name, finding.PodsRefused.Code)
		change.Notes[0].Message = "Violates a rule (container " + name + strings.Repeat(" must not", 30) + ")."
		return change
	}
	s := summaryOf(app("web", "", refused("a"), refused("b")))
	if len(s.Risks) != 1 {
		t.Fatalf("got %d risks", len(s.Risks))
	}
	wantLines(t, []Text{s.Risks[0].Rest}, " in web: Violates a rule.")
}

func TestARecreateThatFailsRestartsNothing(t *testing.T) {
	stuck := noteOn(diff.Recreate, "DaemonSet", "a", finding.Restarts.Code)
	stuck.Notes = append(stuck.Notes, diff.Note{Code: finding.NeedsForce.Code})
	s := summaryOf(app("web", "", stuck, noteOn(diff.Recreate, "Deployment", "b", finding.Restarts.Code)))
	wantLines(t, s.Effects, "Restarts 1 Deployment: b.")
}

func TestRestartsAndHooksTakeOneLineEach(t *testing.T) {
	s := summaryOf(app("web", "",
		noteOn(diff.Update, "Deployment", "a", finding.Restarts.Code), noteOn(diff.Update, "StatefulSet", "b", finding.Restarts.Code),
		noteOn(diff.Update, "Deployment", "c", finding.Restarts.Code), noteOn(diff.Update, "Job", "d", finding.Hook.Code)))
	wantLines(t, s.Effects, "Restarts 2 Deployments and 1 StatefulSet: a, c, b.", "Runs Job d as a hook.")
	wantLines(t, s.Notes)
}

func TestTheTotalsAndTheRiskAgree(t *testing.T) {
	var deletes []diff.Change
	for i := range 8 {
		deletes = append(deletes, diff.Change{Action: diff.Delete, Kind: "Job", Name: fmt.Sprint(i), Diff: fmt.Sprint("-", i)})
	}
	s := summaryOf(app("a", "", deletes...), app("b", "", deletes...), app("c", "", deletes...))
	wantLines(t, []Text{s.Totals, sentences(s.Risks)[0], s.Risks[0].Names(2), s.Sections[0].Title},
		"In all: 24 to delete.", "24 Jobs will be deleted in 3 targets.", "In each: Job 0, 1 and 6 more", "Delete 24 Jobs")
}

func TestAnImageThatMovesShowsBothNames(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for from, want := range map[string]string{
		"1.2":                     "new/web 1.2",
		"1.2@" + digest:           "new/web 1.2@sha256:aaaaaaaaaaaa…",
		digest:                    "new/web sha256:aaaaaaaaaaaa…",
		"nginx:1.2":               "nginx → new/web 1.2",
		"old:5000/web:1.2":        "old:5000/web → new/web 1.2",
		"old:5000/web":            "old:5000/web → new/web ",
		"old/web:1.2@" + digest:   "old/web → new/web 1.2@sha256:aaaaaaaaaaaa…",
		"example/nginx@" + digest: "example/nginx → new/web sha256:aaaaaaaaaaaa…",
	} {
		v := newVersion(diff.VersionChange{Name: "new/web", From: from, To: "2"})
		if got := v.Names().String() + " " + v.From; got != want {
			t.Errorf("from %s: got %q, want %q", from, got, want)
		}
	}
}

func TestManyReleasesOfOneChartShareALine(t *testing.T) {
	var targets []diff.Target
	for _, name := range []string{"a", "b", "c", "d"} {
		target := release("1", "2", noteOn(diff.Recreate, "Deployment", name, finding.NeedsForce.Code))
		target.Deployer.Name = name
		targets = append(targets, target)
	}
	wantLines(t, summaryOf(targets...).Effects, "4 targets: chart nginx goes from 1 to 2.")
}

func TestADeleteIsToldWithoutItsCaveat(t *testing.T) {
	s := summaryOf(app("web", "", noteOn(diff.Delete, "Job", "a", finding.Unverified.Code)))
	wantLines(t, sentences(s.Risks), "Job a will be deleted in web.")
	wantLines(t, s.Caveats, "Job a in web: The cause.")
}
