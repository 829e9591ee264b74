package markdown

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/comment/internal/reporttest"
	"github.com/org/diffbot/diff"
)

func wantCounts(t *testing.T, body string, counts map[string]int) {
	t.Helper()
	for part, want := range counts {
		if got := strings.Count(body, part); got != want {
			t.Errorf("%q occurs %d times, want %d, in:\n%.6000s", part, got, want, body)
		}
	}
}

// releaseOf is a report with an edit of a HelmRelease's values, and the release's changes.
func releaseOf(values diff.Change, rendered ...diff.Change) diff.Report {
	report := reporttest.Of(values)
	report.Targets = append(report.Targets, diff.Target{
		Name: "web", Mode: "sandbox", Changes: rendered, Chart: &diff.VersionChange{Name: "web", From: "1", To: "1"},
		Deployer: &diff.Deployer{Kind: "HelmRelease", Namespace: "shop", Name: "web"},
	})
	return report
}

func TestAnEditOfValuesShowsOnce(t *testing.T) {
	inline := reporttest.Edit("HelmRelease", "web", "spec.values.replicaCount", "replicaCount: 1", "replicaCount: 7")
	file := reporttest.Edit("ConfigMap", "web-values", `data["values.yaml"]`, "  replicaCount: 1", "  replicaCount: 7")
	scaled := reporttest.Edit("Deployment", "web", "spec.replicas", "replicas: 1", "replicas: 7")
	hidden := reporttest.Edit("Secret", "web", "data.config", "config: (hidden, old value)", "config: (hidden, new value)")
	for name, c := range map[string]struct {
		report diff.Report
		shown  int
	}{
		"inline":                       {releaseOf(inline, scaled), 0},
		"in a ConfigMap":               {releaseOf(file, scaled), 0},
		"beside a hidden change":       {releaseOf(inline, scaled, hidden), 0},
		"with only a hidden effect":    {releaseOf(inline, hidden), 1},
		"with no effect":               {releaseOf(inline), 1},
		"of an unrendered chart":       {reporttest.Of(inline), 1},
		"of some other release's file": {releaseOf(file, hidden), 1},
	} {
		t.Run(name, func(t *testing.T) {
			wantCounts(t, fitted(t, c.report), map[string]int{"replicaCount: 7\n": c.shown})
			reporttest.WantAll(t, JobSummary(c.report, Options{}), "replicaCount: 7\n")
		})
	}
	wantCounts(t, fitted(t, releaseOf(inline, scaled)), map[string]int{"+replicas: 7": 1})
}

func renameLabel(value string, maps ...string) string {
	var hunks string
	for _, labels := range maps {
		hunks += fmt.Sprintf("@@ %[1]s.app @@\n-app: %[2]s\n@@ %[1]s[\"a.io/name\"] @@\n+a.io/name: %[2]s\n", labels, value)
	}
	return hunks
}

func TestOneCauseIsOneDiff(t *testing.T) {
	changes := reporttest.Many(29, func(name string) diff.Change {
		return diff.Change{
			Action: diff.Recreate, Kind: "Deployment", Name: name, Reasons: []string{"spec.selector: field is immutable"},
			Diff: renameLabel("of-"+name, "metadata.labels", "spec.selector.matchLabels", "spec.template.metadata.labels"),
		}
	})
	changes[20].Diff += "@@ spec.replicas @@\n-replicas: 2\n+replicas: 0\n"
	changes = append(changes, reporttest.Many(26, func(name string) diff.Change {
		return diff.Change{Action: diff.Update, Kind: "Service", Name: name, Diff: renameLabel("of-"+name, "spec.selector")}
	})...)
	wantCounts(t, fitted(t, reporttest.Of(changes...)), map[string]int{
		"```diff\n@@ spec.selector.matchLabels.app @@": 1, "+a.io/name": 1, "+replicas: 0": 1, "```diff": 2,
		"the diff of `item-0000`": 1, "in `spec.selector` of 26 Services": 1,
	})
}

func TestTheRefusedFieldComesFirst(t *testing.T) {
	service := reporttest.Edit("Service", "web", "metadata.annotations.a", "a: 1", "a: 2")
	service.Diff += "@@ spec.ports[name=http].port @@\n-port: 80\n+port: 80800\n"
	service.Action, service.Reasons = diff.Rejected, []string{"spec.ports[0].port: too high"}
	reporttest.WantAll(t, fitted(t, reporttest.Of(reporttest.Edit("Role", "a", "rules", "get", "list"), service)), "+port: 80800\n@@ metadata.annotations.a @@")
}

func TestAnEditWithEachObjectsOwnNameIsOneDiff(t *testing.T) {
	changes := reporttest.Many(9, func(name string) diff.Change {
		change := reporttest.Edit("ServiceAccount", name, "secrets", "- name: "+name+"-token", "- name: shared")
		change.Diff += "@@ metadata.labels.part-of @@\n+part-of: item-0003\n"
		return change
	})
	wantCounts(t, fitted(t, reporttest.Of(changes...)), map[string]int{"```diff": 1, "the diff of `shop/item-0000`": 1})
}

func TestOtherValuesAreOtherEdits(t *testing.T) {
	report := reporttest.Of(reporttest.Edit("Deployment", "a", "spec.replicas", "replicas: 2", "replicas: 3"), reporttest.Edit("Deployment", "b", "spec.replicas", "replicas: 2", "replicas: 0"))
	reporttest.WantAll(t, fitted(t, report), "+replicas: 3", "+replicas: 0")
}

func TestACRDGetsALineAndNoDiff(t *testing.T) {
	crd := func(name string, schema ...diff.SchemaChange) diff.Change {
		const properties = "spec.versions[name=v1].schema.openAPIV3Schema.properties"
		change := reporttest.Edit("CustomResourceDefinition", name, properties+".spec.description", "description: a story", "description: another story")
		if len(schema) > 0 {
			change.Diff += "@@ " + properties + ".old @@\n-old:\n-  description: a story\n"
		}
		change.Schema = schema
		change.RoutineFields = []string{properties + ".spec.description"}
		return change
	}
	body := fitted(t, reporttest.Of(crd("reworded"), crd("wider", diff.SchemaChange{Effect: diff.SchemaAdded, Version: "v1", Field: "spec.new"}), crd("widgets",
		diff.SchemaChange{Effect: diff.SchemaNarrowed, Version: "v1", Field: "spec.size"},
		diff.SchemaChange{Effect: diff.SchemaRemoved, Version: "v1", Field: "spec.old"},
		diff.SchemaChange{Effect: diff.SchemaRemoved, Version: "v2", Field: "spec.old"},
		diff.SchemaChange{Effect: diff.SchemaRequired, Version: "v1", Field: "spec.owner"},
		diff.SchemaChange{Effect: diff.SchemaRemoved, Version: "v1beta1"})))
	wantCounts(t, body, map[string]int{
		"CRD `widgets`: drops version `v1beta1`; removes `spec.old`; now requires `spec.owner`; narrows `spec.size`.": 1,
		"CRD `wider`: 1 addition. No field or version is removed.":                                                    1,
		"story": 0, "```diff": 0, "reworded": 0,
	})

	older := crd("widgets", diff.SchemaChange{})
	older.Schema = nil
	wantCounts(t, fitted(t, reporttest.Of(older)), map[string]int{"The schema changes in CustomResourceDefinition `shop/widgets`.": 1, "story": 0, "No field": 0})
}

func TestNewAndRemovedAppsAreNamed(t *testing.T) {
	deployment := diff.Change{Action: diff.Create, Kind: "Deployment", Name: "web"}
	deployment.Diff = "@@ created @@\n+spec:\n+  revisionHistoryLimit: 10\n+  template:\n+    spec:\n+      containers:\n+      - image: example.com/web:1\n"
	report := reporttest.Of(reporttest.Whole(diff.Create, "dashboard", 2000), deployment, reporttest.Whole(diff.Delete, "former", 5))
	wantCounts(t, fitted(t, report), map[string]int{
		"Deployment `web` (`example.com/web:1`)": 1, "ConfigMap `shop/dashboard`": 1, "`shop/former`": 1, "```diff": 0, "job summary": 1,
	})
	reporttest.WantAll(t, JobSummary(report, Options{}), "+  revisionHistoryLimit: 10", "+a line of dashboard", "-a line of former")
	reporttest.WantAll(t, fitted(t, reporttest.Of(deployment)), "Create Deployment `web` (`example.com/web:1`) in `app`.\n")
	reporttest.WantAll(t, fitted(t, reporttest.Of(reporttest.Whole(diff.Create, "small", 5))), "+a line of small")
}

func TestManyFieldsAreCountedWhereTheyAre(t *testing.T) {
	role := diff.Change{Action: diff.Update, Kind: "ClusterRole", Name: "admin"}
	for i := range 56 {
		role.Diff += fmt.Sprintf("@@ rules[%d] @@\n+- verbs: [get]\n", i)
	}
	reporttest.WantAll(t, fitted(t, reporttest.Of(role)), "<code>admin</code>: 56 fields in <code>rules</code></summary>")
}

func TestAnErasureIsNotBuried(t *testing.T) {
	changes := reporttest.Many(300, func(name string) diff.Change { return reporttest.Edit("Service", name, "spec."+name[5:], "old", "new") })
	routes := reporttest.Edit("Secret", "alertmanager", "data.routes", "routes: (hidden, old value)", "routes: (hidden, new value)")
	routes.ErasedFields = []string{"data.routes"}
	body := fitted(t, reporttest.Of(append(changes, routes)...))
	reporttest.WantAll(t, JobSummary(reporttest.Of(routes), Options{}), "is erased")
	inView, _, _ := strings.Cut(body, "<summary>Update Service")
	reporttest.WantAll(t, inView, "- Most or all of `data.routes` is erased in Secret `shop/alertmanager`.", "+routes: (hidden, new value)")
}

func TestRoutineFieldsGetNoDiff(t *testing.T) {
	change := reporttest.Edit("Deployment", "web", "spec.env[name=VERSION].value", "value: 1.0.0", "value: 1.0.1")
	change.Diff += "@@ spec.replicas @@\n-replicas: 2\n+replicas: 0\n"
	change.RoutineFields = []string{"spec.env[name=VERSION].value"}
	wantCounts(t, fitted(t, reporttest.Of(change)), map[string]int{"VERSION": 0, "+replicas: 0": 1, "left out": 0})
	reporttest.WantAll(t, JobSummary(reporttest.Of(change), Options{}), "+value: 1.0.1")
}

func TestDiffsTakeAFewKilobytesOnEveryForge(t *testing.T) {
	report := reporttest.Of(reporttest.Many(300, func(name string) diff.Change {
		return reporttest.Edit("ConfigMap", name, "data.a", "old", "new-"+name[5:])
	})...)
	for _, dialect := range []Dialect{GitHub, GitHubEnterprise, GitLab, Gitea} {
		body := Comment(report, Options{Dialect: dialect})
		if len(body) > 5000 {
			t.Errorf("the comment has %d bytes", len(body))
		}
		reporttest.WantAll(t, body, "+new-0000", " more diffs: ConfigMap ", "HTML page", "JSON")
	}
	reporttest.WantAll(t, JobSummary(report, Options{}), "+new-0299")
}
