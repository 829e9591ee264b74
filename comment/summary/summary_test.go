package summary

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

func update(name string, hunks ...string) diff.Change {
	return diff.Change{Action: diff.Update, Kind: "Deployment", Name: name, Diff: strings.Join(hunks, "")}
}

func hunk(field, to string) string { return fmt.Sprintf("@@ %s @@\n-old\n+%s\n", field, to) }

func with(change diff.Change, edit func(*diff.Change)) diff.Change {
	edit(&change)
	return change
}

func bump(name, container string) diff.Change {
	return with(update(name, hunk("spec.containers[name="+container+"].image", "web:2")), func(c *diff.Change) {
		c.Images = []diff.VersionChange{{Name: "web", From: "1", To: "2"}}
	})
}

func rejected(name, field, to string) diff.Change {
	return with(update(name, hunk(field, to)), func(c *diff.Change) { c.Action = diff.Rejected })
}

func TestGrouping(t *testing.T) {
	label, drift := hunk("label", "2"), []diff.Note{{Code: "drift"}}
	for name, c := range map[string]struct {
		changes []diff.Change
		want    []string
	}{
		"an edit is parted from a shared change": {
			[]diff.Change{update("a", label), update("b", label, hunk("rule", "x"))},
			[]string{"Update Deployment b: rule [rule]", "The same change in 2 Deployments: label [label]"},
		},
		"fields with the same places stay together": {
			[]diff.Change{update("a", label, hunk("x.y", "1")), update("b", label, hunk("x.y", "1"))},
			[]string{"The same change in 2 Deployments: label, y [label x.y]"},
		},
		"the hunks of one field stay together": {
			[]diff.Change{update("a", hunk("text", "1"), hunk("text", "2")), update("b", hunk("text", "1"))},
			[]string{"Update Deployment b: text [text]", "Update Deployment a: text [text text]"},
		},
		"an image bump ignores the container's name": {
			[]diff.Change{bump("a", "web"), bump("b", "api"), bump("c", "web")},
			[]string{"The same change in 3 Deployments: image [spec.containers[name=web|api].image]"},
		},
		"many container names are not listed": {
			[]diff.Change{bump("a", "a"), bump("b", "b"), bump("c", "c"), bump("d", "d"), bump("e", "e")},
			[]string{"The same change in 5 Deployments: image [spec.containers[name=*].image]"},
		},
		"dashboards share an edit whatever surrounds it": {
			[]diff.Change{
				update("dashboard-a", "@@ data[\"a.json\"] @@\n x\n-\"v\": 1,\n+\"v\": 2,\n@@ data[\"a.json\"] @@\n y\n-\"v\": 1,\n+\"v\": 2,\n"),
				update("dashboard-b", "@@ data[\"b.json\"] @@\n z\n-\"v\": 1,\n+\"v\": 2,\n", hunk(`data["b.json"]`, "query")),
			},
			[]string{`Update Deployment dashboard-b: b.json [data["b.json"]]`, `The same change in 2 Deployments: v from 1 to 2 [data["*.json"]]`},
		},
		"a recreate stays whole, and comes first": {
			[]diff.Change{update("a", label), with(update("b", label, hunk("selector", "x")), func(c *diff.Change) { c.Action = diff.Recreate })},
			[]string{"Recreate Deployment b [label selector]", "Update Deployment a: label [label]"},
		},
		"drift is set apart, field by field": {
			[]diff.Change{
				with(update("a", hunk("replicas", "3"), label), func(c *diff.Change) { c.Notes, c.DriftFields = drift, []string{"replicas"} }),
				with(update("b", label), func(c *diff.Change) { c.Notes = drift }),
			},
			[]string{"Update Deployment a: label [label]", "Update Deployment a: replicas [replicas]", "Update Deployment b: label [label]"},
		},
		"a short edit comes before a long one": {
			[]diff.Change{update("a", hunk("x", "1\n+2")), update("b", hunk("y", "1"))},
			[]string{"Update Deployment b: y [y]", "Update Deployment a: x [x]"},
		},
		"a vague field is named with its parent": {
			[]diff.Change{update("a", hunk("c.envFrom[0].configMapRef.name", "1"), hunk("c.env[name=a.b].value", "1"))},
			[]string{"Update Deployment a: configMapRef.name, env[name=a.b].value [c.envFrom[0].configMapRef.name c.env[name=a.b].value]"},
		},
		"so is one whose values are shown": {
			[]diff.Change{update("a", "@@ env[name=A].value @@\n-value: 1\n+value: 2\n"), update("b", "@@ env[name=A].value @@\n-value: 1\n+value: 2\n")},
			[]string{"The same change in 2 Deployments: env[name=A].value from 1 to 2 [env[name=A].value]"},
		},
		"rejections have titles of their own": {
			[]diff.Change{rejected("a", "x", "1"), rejected("b", "x", "1"), rejected("c", "y", "1"), rejected("d", "y", "1"), rejected("e", "y", "2"), rejected("f", "y", "2")},
			[]string{"Rejected 2 Deployments: x [x]", "Rejected 2 Deployments: y (c in . and 1 more) [y]", "Rejected 2 Deployments: y (e in . and 1 more) [y]"},
		},
		"an update without a diff is still listed": {[]diff.Change{update("a")}, []string{"Update Deployment a []"}},
	} {
		var got []string
		for _, section := range New(diff.Report{Targets: []diff.Target{{Changes: c.changes}}}).Sections {
			for _, entry := range section.Entries {
				var fields []string
				for _, h := range entry.Hunks {
					fields = append(fields, h.Field)
				}
				got = append(got, fmt.Sprint(entry.Title.String(), " ", fields))
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestRiskSentences(t *testing.T) {
	force := diff.Note{Code: "needs-force", Message: "The sync fails."}
	waits := func(row finding.Row, names string) diff.Note {
		return diff.Note{Code: row.Code, Variant: row.Variant, Message: row.Note(names, "").Text}
	}
	recreate := func(name string, notes ...diff.Note) diff.Change {
		return diff.Change{Action: diff.Recreate, Kind: "Claim", Name: name, Reasons: []string{"size: too small"}, Notes: notes}
	}
	only := func(changes ...diff.Change) []diff.Target { return []diff.Target{app("app", "", changes...)} }
	loss, source := diff.Note{Code: "data-loss", Message: "Its data goes."}, &diff.Source{File: "a.yaml"}
	for want, targets := range map[string][]diff.Target{
		"Claim a will be deleted and created again in app: size: too small.": only(recreate("a", waits(finding.Protection, "kubernetes.io/pvc-protection"))),
		"Claim a will be deleted and created again in app: size: too small. The delete waits for these finalizers: backup, kubernetes.io/pvc-protection.": only(
			recreate("a", waits(finding.Finalizers, "backup, kubernetes.io/pvc-protection"))),
		"Claim a would have to be deleted and created again in app: size: too small. The sync fails.": only(
			recreate("a", force)),
		"2 Claims would have to be deleted and created again in app: size: too small. For each: Its data goes. The sync fails.": only(
			recreate("a", loss, force), recreate("b", loss, force)),
		"a could not be checked: timeout": {{Name: "a", Error: "timeout", ErrorOutcome: diff.OutcomeUnchecked}},
		"a does not build: bad":           {{Name: "a", Error: "bad", ErrorSource: source}},
		"a and b do not build: bad":       {{Name: "a", Error: "bad", ErrorSource: source}, {Name: "b", Error: "bad", ErrorSource: source}},
	} {
		risks := New(diff.Report{Targets: targets}).Risks
		if got := risks[0].Lead.String() + risks[0].Rest.String(); got != want || len(risks) != 1 {
			t.Errorf("%d risks:\n got %s\nwant %s", len(risks), got, want)
		}
	}
}

func TestTheFooterClaimsNoCheckThatWasNotMade(t *testing.T) {
	for want, targets := range map[string][]diff.Target{
		"mirror mode: no API server was asked": {{Mode: "mirror", Error: "x"}},
		"live mode: checked by dry runs on your Kubernetes 1.35 cluster; no server was asked about b": {
			{Name: "a", Mode: "live", KubeVersion: "1.35"}, {Name: "b", Mode: "live", Error: "x"},
		},
	} {
		if got := New(diff.Report{Targets: targets}).Footer[0].String(); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
	}
}

func TestListNamesTargetsOnceAndCountsWhatItOmits(t *testing.T) {
	a, b, c := objectName{"Job", "a"}, objectName{"Job", "b"}, objectName{"Role", "c"}
	eu, us := label{name: "eu"}, label{name: "us"}
	places := Places{{eu, a}, {eu, b}, {us, a}, {us, b}, {us, c}}
	for limit, want := range map[int]string{
		9: "[eu, us: Job a, b us: Role c]",
		1: "[eu and 1 more: Job a and 1 more and 1 more object]",
	} {
		if got := fmt.Sprint(places.List(limit)); got != want {
			t.Errorf("List(%d) = %s, want %s", limit, got, want)
		}
	}
}

func TestALongRegistryPathIsSaidOnce(t *testing.T) {
	change := diff.Change{Action: diff.Update, Images: []diff.VersionChange{{Name: "redis", From: "7", To: "8"}}}
	for _, name := range []string{"a", "b", "c"} {
		change.Images = append(change.Images, diff.VersionChange{Name: "new.example.com/team/" + name, From: "old.example.com/team/" + name + ":1", To: "2"})
	}
	images := New(diff.Report{Targets: []diff.Target{{Changes: []diff.Change{change}}}}).Images
	got := fmt.Sprint(images.Rows[0].VersionChange, images.Rows[1].VersionChange, images.Legend)
	if want := "{redis 7 8} {…/a 1 2} The registry path changes too: …/ was old.example.com/team/ and becomes new.example.com/team/."; got != want {
		t.Errorf("got %s", got)
	}
}

func TestQuantity(t *testing.T) {
	for noun, want := range map[string]string{"Ingress": "Ingresses", "NetworkPolicy": "NetworkPolicies", "Gateway": "Gateways", "Endpoints": "Endpoints", "Prometheus": "Prometheuses"} {
		if got := Quantity(1234567, noun); got != "1,234,567 "+want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
