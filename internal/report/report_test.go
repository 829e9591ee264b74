package report_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/check"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/predict"
	"github.com/org/diffbot/internal/report"
)

func pair(t *testing.T, base, head string) *plan.Pair {
	t.Helper()
	read := func(text string) *manifest.Manifest {
		manifests, err := manifest.Read("app.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		return manifests[0]
	}
	p := &plan.Pair{Base: read(base), Head: read(head)}
	p.ID = p.Head.ID()
	return p
}

func configMap(t *testing.T, name, before, after string) *plan.Pair {
	t.Helper()
	const text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: shop}, data: {%s}}"
	return pair(t, fmt.Sprintf(text, name, before), fmt.Sprintf(text, name, after))
}

// implied returns the outcomes that the targets' manifests suggest.
func implied(targets ...*plan.Target) []predict.Outcome {
	outcomes := make([]predict.Outcome, len(targets))
	for i, target := range targets {
		for _, p := range target.Pairs {
			outcomes[i].Verdicts = append(outcomes[i].Verdicts, predict.Verdict{Pair: p, Verdict: verdict.Implied(p.Base.Object, p.Head.Object)})
		}
	}
	return outcomes
}

func summary(targets []diff.Target) string {
	var lines []string
	for _, target := range targets {
		for _, change := range target.Changes {
			lines = append(lines, fmt.Sprint(target.Name, ": ", change.Action, " ", change.Name, " ", change.Fields, change.Notes, change.Source))
		}
	}
	return strings.Join(lines, "\n")
}

func TestIgnoreRulesHideFieldsObjectsAndNotesButNoRejection(t *testing.T) {
	target := &plan.Target{Name: "shop", Pairs: []*plan.Pair{
		configMap(t, "field", "a: x, b: x", "a: z, b: z"),
		configMap(t, "hidden", "a: x", "a: z"),
		configMap(t, "hidden-rejected", "a: x", "a: z"),
		configMap(t, "noted", "a: x", "a: z"),
	}}
	target.Pairs[0].Policy.Compare.AppliesIgnored = "Without the option"
	outcomes := implied(target)
	outcomes[0].Verdicts[2].Action = verdict.Rejected
	findings := []check.Finding{
		{Target: target, Pair: target.Pairs[3], Note: finding.Note{Code: finding.Restarts.Code, Text: "Silenced."}},
		{Target: target, Pair: target.Pairs[0], Note: finding.Note{Code: finding.NeedsForce.Code, Text: "Fails."}},
		{Target: target, Pair: target.Pairs[3], Note: finding.Note{Code: finding.StaleConfig.Code, Text: "Kept."}},
		{Target: target, Pair: target.Pairs[3], Note: finding.Note{Code: finding.StaleConfig.Code, Text: "Kept."}},
	}
	rules := []config.Rule{{Name: "field", Fields: []string{"data.a"}}, {Name: "hidden*"}, {Notes: []string{finding.Restarts.Code, finding.NeedsForce.Code}}}
	got := report.Targets([]*plan.Target{target}, outcomes, findings, report.Options{Config: config.Config{Ignore: rules}})
	const want = `shop: update field [data.b] [{needs-force  Fails.}] &{app.yaml 1}
shop: rejected hidden-rejected [data.a] [] &{app.yaml 1}
shop: update noted [data.a] [{stale-config  Kept.}] &{app.yaml 1}`
	if summary(got) != want || got[0].Ignored != 2 {
		t.Errorf("with %d ignored, got:\n%s", got[0].Ignored, summary(got))
	}
	if remarks := fmt.Sprint(got[0].Remarks); remarks != "[Without the option, the sync also applies the ignored fields of ConfigMap shop/field.]" {
		t.Errorf("the remarks are %s", remarks)
	}
}

func TestANoteReachesItsDeployerInTheSameCluster(t *testing.T) {
	holder := func(cluster string) *plan.Target {
		return &plan.Target{Name: cluster, Clusters: []string{cluster}, Unselected: true, Pairs: []*plan.Pair{configMap(t, "release", "", "")}}
	}
	staging, production := holder("staging"), holder("production")
	release := &plan.Target{
		Name: "release", Clusters: []string{"production"}, Deployer: &production.Pairs[0].ID,
		Notes: []finding.Note{{Code: finding.Reinstalls.Code, Text: "It is installed again."}},
	}
	got := report.Targets([]*plan.Target{staging, production, release}, make([]predict.Outcome, 3), nil, report.Options{})
	if len(got) != 2 || summary(got) != "production: unchanged release [] [{reinstalls  It is installed again.}] &{app.yaml 1}" {
		t.Errorf("got %d targets:\n%s", len(got), summary(got))
	}
	if got[1].Cluster != "production" || got[1].Deployer.Name != "release" {
		t.Errorf("the release is %+v", got[1])
	}
}

type buildError struct{ error }

func (buildError) Origin() manifest.Origin { return manifest.Origin{File: "broken.yaml", Line: 7} }

func TestASecretIsHiddenInEveryTargetAndMessage(t *testing.T) {
	const login = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: CANARY-4711-x}}"
	secrets := &plan.Target{Unselected: true, Pairs: []*plan.Pair{pair(t, login, login)}}
	app := &plan.Target{
		Pairs:    []*plan.Pair{configMap(t, "copy", "a: one, b: one", "a: use CANARY-4711-x, b: 4ANARY")},
		Warnings: []finding.Warning{{Text: "CANARY-4711-x is odd."}},
		Err:      fmt.Errorf("building: %w", buildError{errors.New("CANARY-4711-x is wrong")}),
	}
	app.Pairs[0].Head.SecretFields = []string{"data.b"}
	targets := []*plan.Target{secrets, app}
	got := report.Targets(targets, implied(targets...), nil, report.Options{})
	encoded, err := json.Marshal([]any{got, report.Manifests(targets, report.Options{})})
	if err != nil || strings.Contains(string(encoded), "ANARY") || strings.Count(string(encoded), "use (hidden") != 2 {
		t.Errorf("got %s, %v", encoded, err)
	}
	if *got[0].ErrorSource != (diff.Source{File: "broken.yaml", Line: 7}) {
		t.Errorf("the error is at %v", got[0].ErrorSource)
	}
}

func TestInlineValuesOfAReleaseThatDoesNotRenderAreHidden(t *testing.T) {
	const text = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web, namespace: shop},
		spec: {values: {mode: %s, licence: CANARY-%[1]s, secretEnv: {CODE: canary-%[1]s}}}}`
	release := pair(t, fmt.Sprintf(text, "plain"), fmt.Sprintf(text, "fancy"))
	apps := &plan.Target{Name: "apps", Pairs: []*plan.Pair{release}}
	targets := []*plan.Target{apps, {Name: "web", Deployer: &release.ID, Err: errors.New("no use for CANARY-fancy")}}
	encoded, err := json.Marshal(report.Targets(targets, implied(targets...), nil, report.Options{}))
	if got := strings.ToLower(string(encoded)); err != nil || strings.Contains(got, "canary") || !strings.Contains(got, "+mode: fancy") {
		t.Errorf("got %s, %v", encoded, err)
	}
	if got := report.Scrubber(targets, report.Options{})("CANARY-fancy is wrong"); got != "(hidden) is wrong" {
		t.Errorf("got %s", got)
	}
}

func TestAWarningHasItsCodeBesideItsText(t *testing.T) {
	target := &plan.Target{Name: "shop", Warnings: []finding.Warning{finding.Plugin.Warn("Its objects", "a plugin builds it")}}
	outcome := predict.Outcome{Warnings: []finding.Warning{finding.NoCatalogSchema.Warn("Widget", "404")}}
	got := report.Targets([]*plan.Target{target}, []predict.Outcome{outcome}, nil, report.Options{})[0]
	const want = "[plugin no-schema] [Its objects were not checked: a plugin builds it. Widget was not validated: 404.]"
	if text := fmt.Sprint(got.WarningCodes, got.Warnings); text != want {
		t.Errorf("got %s", text)
	}
}

func TestTheOutcomeComesFromWhatRulesHide(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {hostname: %s, containers: [{name: app, image: 'web:%s'}]}}"
	images := []string{"spec.containers[*].image"}
	for name, c := range map[string]struct {
		hostname, tag string
		config        config.Config
		want          diff.Outcome
	}{
		"a bump":                    {"a", "1.1", config.Config{}, diff.OutcomeRoutine},
		"a masked bump":             {"a", "1.1", config.Config{Mask: []config.Rule{{Fields: images}}}, diff.OutcomeRoutine},
		"an ignored bump":           {"a", "1.1", config.Config{Ignore: []config.Rule{{Kind: "Pod"}}}, diff.OutcomeRoutine},
		"an ignored edit beside it": {"b", "1.1", config.Config{Ignore: []config.Rule{{Fields: []string{"spec.hostname"}}}}, diff.OutcomeChanges},
		"an ignored edit alone":     {"b", "1.0", config.Config{Ignore: []config.Rule{{Fields: []string{"spec.hostname"}}}}, diff.OutcomeChanges},
		"a major":                   {"a", "7.654", config.Config{}, diff.OutcomeRisky},
		"a masked major":            {"a", "7.654", config.Config{Mask: []config.Rule{{Fields: images}}}, diff.OutcomeRisky},
		"an ignored major":          {"a", "7.654", config.Config{Ignore: []config.Rule{{Fields: images}}}, diff.OutcomeChanges},
		"a silenced major":          {"a", "7.654", config.Config{Ignore: []config.Rule{{Notes: []string{"major-upgrade"}}}}, diff.OutcomeChanges},
	} {
		target := &plan.Target{Pairs: []*plan.Pair{pair(t, fmt.Sprintf(pod, "a", "1.0"), fmt.Sprintf(pod, c.hostname, c.tag))}}
		got := diff.Report{Targets: report.Targets([]*plan.Target{target}, implied(target), nil, report.Options{Config: c.config})}.WithOutcomes()
		leaks := c.config.Mask != nil && strings.Contains(fmt.Sprint(got), c.tag)
		if got.Outcome != c.want || leaks {
			t.Errorf("%s gives %+v, want %s", name, got, c.want)
		}
	}
}
