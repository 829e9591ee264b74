package check

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/promrules"
)

func init() { register(invalidRules) }

const prometheusGroup = "monitoring.coreos.com"

var prometheusRule = schema.GroupKind{Group: prometheusGroup, Kind: "PrometheusRule"}

// Texts that show a ruler which accepts more than Prometheus does by default.
var (
	victoriaMetrics = []string{"victoria-metrics", "victoriametrics", "vmalert"}
	promQLFeatures  = []string{"promql-experimental-functions", "promql-duration-expr", "promql-extended-range-selectors", "promql-binop-fill-modifiers"}
)

// invalidRules finds alerting and recording rules that Prometheus will not load.
func invalidRules(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		problems := newRuleProblems(c, o)
		for _, key := range slices.Sorted(maps.Keys(problems)) {
			if note, found := ruleNote(c, key, problems[key]); found {
				findings = append(findings, Finding{Target: o.target, Pair: o.pair, Note: note})
			}
		}
	}
	return findings, nil
}

// ruleTexts finds the rulers that may accept a rule which does not parse.
func ruleTexts(c *change, o *deployedObject) []string {
	if len(newRuleProblems(c, o)) == 0 {
		return nil
	}
	return slices.Concat(victoriaMetrics, promQLFeatures)
}

func ruleNote(c *change, key string, problem promrules.Problem) (finding.Note, bool) {
	subject := "its rules"
	if key != "" {
		subject = "the rules in its key " + key
	}
	row := finding.InvalidConfig
	message := "Prometheus will load none of " + subject + ". Correct "
	switch {
	case problem.Level == promrules.InvalidEverywhere:
	case runsAny(c, victoriaMetrics), problem.Level == promrules.NeedsFeature && runsAny(c, promQLFeatures):
		return finding.Note{}, false
	case problem.Level != promrules.Invalid:
		row = finding.DoubtfulConfig
		message = "Only some versions and settings of Prometheus load " + subject + ". Check "
	}
	return row.Note("", message).Quoting(problem.Text), true
}

// runsAny reports whether one of some texts is in the API group, the name or the spec of a workload or a custom resource.
func runsAny(c *change, texts []string) bool {
	holdsText := func(value string) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(value, text) })
	}
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		mayRun := podTemplate(o.head) != nil || o.head != nil && !manifest.BuiltIn(o.id.Group) && o.id.GroupKind != prometheusRule
		return mayRun && (holdsText(o.id.Group) || holdsText(o.id.Name) || manifest.Holds(o.head.Object["spec"], holdsText))
	})
}

// newRuleProblems returns what the change does to an object's rules, by the keys of [ruleFiles].
func newRuleProblems(c *change, o *deployedObject) map[string]promrules.Problem {
	mayHoldRules := o.id.GroupKind == prometheusRule || o.id.GroupKind == manifest.ConfigMap
	if !mayHoldRules || !hasKnownEdit(o) {
		return nil
	}
	base, _ := o.pair.Objects()
	isBaseUnknown := base == nil && !o.added()
	keepsRules := base != nil && o.id.GroupKind == prometheusRule && manifest.SameSpec(base, o.head)
	if isBaseUnknown || keepsRules {
		return nil
	}
	problems := map[string]promrules.Problem{}
	for key, file := range ruleFiles(o.head) {
		problem := file.Check()
		if problem.Level == promrules.Valid {
			continue
		}
		// Rules that did not parse in the base were broken already, or are for another ruler.
		old, existed := ruleFiles(base)[key]
		if existed && old.Check().Level.Covers(problem.Level) || !existed && hadRuleProblem(c, problem) {
			continue
		}
		problems[key] = problem
	}
	return problems
}

// hadRuleProblem reports whether a problem only comes along with rules that move to another object or key.
func hadRuleProblem(c *change, problem promrules.Problem) bool {
	return slices.ContainsFunc(c.objects, func(o *deployedObject) bool {
		files := slices.Collect(maps.Values(ruleFiles(o.base)))
		return slices.ContainsFunc(files, func(file *promrules.File) bool { return file.Check() == problem })
	})
}

// ruleFiles returns the rules of a ConfigMap by key, or those of a PrometheusRule under the empty key.
func ruleFiles(o *manifest.Object) map[string]*promrules.File {
	files := map[string]*promrules.File{}
	switch {
	case o == nil:
	case manifest.KindOf(o) == prometheusRule:
		files[""] = &promrules.File{Fields: manifest.Map(o.Object, "spec"), IsResource: true}
	case manifest.KindOf(o) == manifest.ConfigMap:
		_, forLoki := o.GetLabels()["loki_rule"]
		for key, text := range textFiles(o) {
			if fields := rulesInFile(key, text); fields != nil {
				files[key] = &promrules.File{Fields: fields, ForLoki: forLoki}
			}
		}
	}
	return files
}

// rulesInFile returns the content of a ConfigMap's key if that is a rule file, and else nil.
func rulesInFile(key, text string) map[string]any {
	mayBeRules := slices.Contains([]string{"", ".yaml", ".yml", ".rules", ".rule", ".alerts"}, path.Ext(key))
	if !mayBeRules || !strings.Contains(text, "groups") || !strings.Contains(text, "expr") || manifest.CheckAliases([]byte(text)) != nil {
		return nil
	}
	var fields map[string]any
	if yaml.Unmarshal([]byte(text), &fields) != nil {
		return nil
	}
	// Grafana's alerts also come in groups of rules, but have neither of these.
	if len(values[string](fields, "groups.rules.alert"))+len(values[string](fields, "groups.rules.record")) == 0 {
		return nil
	}
	return fields
}
