package promrules_test

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/promrules"
)

func TestCheck(t *testing.T) {
	for _, test := range []struct {
		group, rule string
		level       promrules.Level
		text        string
	}{
		{rule: `alert: A, expr: 1, for: "", annotations: {a: "{{ $value | humanize }}"}`},
		{rule: `alert: A, expr: "up > ${LIMIT}", for: "${WAIT}"`},
		{rule: `alert: A, expr: 'count_over_time({app="a"} |= "error" [5m]) > 0'`},
		{group: "partial_response_strategy: warn,", rule: `record: "a:b", expr: up`},
		{group: "type: vlogs,", rule: `alert: A, expr: "error | stats count()"`},
		{rule: `record: a-b, expr: up`, level: promrules.NeedsVersion, text: "the rule a-b: invalid recording rule name"},
		{rule: `alert: A, expr: "xrate(up[5m])"`, level: promrules.NeedsVersion, text: `the rule A: unknown function with name "xrate"`},
		{rule: `alert: A, expr: "limitk(1, up)"`, level: promrules.NeedsFeature, text: "the rule A: limitk"},
		{rule: `alert: A, expr: "up CANARY"`, level: promrules.Invalid, text: "the rule A: unexpected identifier …"},
		{rule: `alert: A, expr: 'up{a=~"(CANARY"}'`, level: promrules.Invalid, text: "the rule A: error parsing regexp"},
		{rule: `alert: A, expr: up, for: CANARY`, level: promrules.Invalid, text: "this: not a valid duration"},
		{rule: `alert: A, expr: up, labels: {a: "{{ $label.a }}"}`, level: promrules.Invalid, text: `the rule A: label "a": undefined variable "$label"`},
		{rule: `alert: A, expr: up, lables: {}`, level: promrules.Invalid, text: "this: field lables not found"},
		{rule: `alert: A, expr: 'up{a~!"b"}'`, level: promrules.InvalidEverywhere, text: "the rule A: unexpected character inside braces"},
	} {
		t.Run(test.rule, func(t *testing.T) {
			var file promrules.File
			if err := yaml.Unmarshal([]byte("groups: [{name: web, "+test.group+" rules: [{"+test.rule+"}]}]"), &file.Fields); err != nil {
				t.Fatal(err)
			}
			got := file.Check()
			if got.Level != test.level || !strings.HasPrefix(got.Text, test.text) || strings.Contains(got.Text, "CANARY") {
				t.Errorf("got %v, want level %d and %q", got, test.level, test.text)
			}
		})
	}
}
