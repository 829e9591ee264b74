package check_test

import (
	"fmt"
	"strings"
	"testing"
)

func editedKey(key, before, after string) scenario {
	return change(fmt.Sprintf(" ConfigMap settings data: {%s: <%q|%q>}", key, before, after))
}

func TestFilesThatStopParsing(t *testing.T) {
	const invalid = "invalid-config settings: Its key "
	play(t, map[string]scenario{
		"second document": editedKey("a.yml", "a: 1", "a: 1\n---\nb: c: d\n").gives(invalid + "a.yml is no longer valid YAML. Correct it near line 3:"),
		"JSON":            editedKey("a.json", "[1]", "[1,\n]").gives(invalid + "a.json is no longer valid JSON. Correct line 2: invalid character ']'"),
		"TOML":            editedKey("a.toml", "a = 1", "a = 1\nb = secret").gives(invalid + "a.toml is no longer valid TOML. Correct line 2."),
		"JSON comment":    editedKey("a.json", "[1]", "[1] // one").gives(invalid + "a.json now has comments"),
		"dashboard":       editedKey("a.json", "[]", `["{{pod}} of ${job}",]`).gives(invalid + "a.json is no longer"),
		"old variable":    editedKey("a.yaml", "a: ${A}\n", "a: ${A}\nb: [").gives(invalid + "a.yaml is no longer"),

		"quiet: tags":         editedKey("a.yaml", "a: 1", "a: !secret b"),
		"quiet: YAML 1.2":     editedKey("a.yaml", "a: 1", "%YAML 1.2\n---\na: 1"),
		"quiet: Go template":  editedKey("a.yaml", "a: 1", "{{ if .A }}\na: 1\n{{ end }}"),
		"quiet: inner quotes": editedKey("a.json", "[]", `["{{ env "A" }}"]`),
		"quiet: envsubst":     editedKey("a.json", "[1]", "[$PORT]"),
		"quiet: variable":     editedKey("a.toml", "a = 1", "a = ${A}"),
		"quiet: new key":      change("+ConfigMap settings data: {a.yaml: '['}"),
	})
}

func TestRulesThatStopParsing(t *testing.T) {
	groups := func(expr string) string { return "groups: [{name: web, rules: [{alert: Down, expr: " + expr + "}]}]" }
	rule := func(expr string) string { return "PrometheusRule web spec: {" + groups(expr) + "}" }
	const victoria = " HelmRelease victoria-metrics"
	play(t, map[string]scenario{
		"edited":    change(" " + rule("<up|sum(up>")).gives("invalid-config web: Prometheus will load none of its rules."),
		"new":       change("+" + rule("rate(up)")).gives("invalid-config web: Prometheus will load none"),
		"feature":   change("+" + rule("'limitk(1, up)'")).gives("invalid-config web: Only some versions and settings"),
		"MetricsQL": change(victoria, "+"+rule("sum(up")).gives("invalid-config web"),
		"ConfigMap": editedKey("alerts", groups("up"), groups("sum(up")).gives("invalid-config settings: Prometheus will load none of the rules in its key alerts."),
		"layout":    editedKey("a.rules", groups("up"), strings.TrimSuffix(groups("up"), "]")).gives("invalid-config settings: Its key a.rules is no longer valid YAML."),

		"quiet: broken in the base": change(" " + rule("<rate(up)|rate(down)>")),
		"quiet: moved":              change("-"+rule("rate(up)"), "+"+strings.Replace(rule("rate(up)"), "web", "shop", 1)),
		"quiet: MetricsQL":          change(victoria, "+"+rule("rate(up)")),
		"quiet: feature is on":      change(" Database prometheus spec: {enableFeatures: [promql-experimental-functions]}", "+"+rule("'limitk(1, up)'")),
	})
}
