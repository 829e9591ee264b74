package field

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"
)

func TestHunks(t *testing.T) {
	for name, c := range map[string][3]string{
		"the order of keys": {"{a: 1, b: 2}", "{b: 2, a: 1}", ""},
		"a large number":    {"a: 9007199254740992", "a: 9007199254740993", "@@ a @@\n-a: 9007199254740992\n+a: 9007199254740993\n"},
		"another type":      {"a: 1", `a: "1"`, "@@ a @@\n-a: 1\n+a: \"1\"\n"},
		"an item by its name": {"env: [{name: A, value: x}]", "env: [{name: B}, {name: A, value: z}]",
			"@@ env[name=B] @@\n+- name: B\n@@ env[name=A].value @@\n-value: x\n+value: z\n"},
		"the order of items": {"env: [{name: A}, {name: B}]", "env: [{name: B}, {name: A}]",
			"@@ env (order) @@\n env:\n+- name: B\n - name: A\n-- name: B\n"},
		"an item without a name": {"rules: [{verb: get}, {verb: list}]", "rules: [{verb: get}, {verb: watch}]",
			"@@ rules[1].verb @@\n-verb: list\n+verb: watch\n"},
		"an item among others of its name": {"from: [{kind: B, name: x}, {kind: C, name: x}]",
			"from: [{kind: A, name: x}, {kind: B, name: x}, {kind: C, name: x}]", "@@ from[name=x,kind=A] @@\n+- kind: A\n+  name: x\n"},
		"one port in two protocols": {"ports: [{port: 53, protocol: TCP, to: 1}, {port: 53, protocol: UDP, to: 1}]",
			"ports: [{port: 53, protocol: TCP, to: 2}, {port: 53, protocol: UDP, to: 3}]",
			"@@ ports[port=53,protocol=TCP].to @@\n-to: 1\n+to: 2\n@@ ports[port=53,protocol=UDP].to @@\n-to: 1\n+to: 3\n"},
		"edits of items that only their place tells apart": {"rules: [{alert: A, for: 1m}, {alert: A, for: 2m}]",
			"rules: [{alert: A, for: 3m}, {alert: A, for: 4m}]",
			"@@ rules[0].for @@\n-for: 1m\n+for: 3m\n@@ rules[1].for @@\n-for: 2m\n+for: 4m\n"},
		"a repeated name comes first": {"rules: [{alert: A, for: 1m}]", "rules: [{alert: A, for: 2m}, {alert: A, for: 1m}]",
			"@@ rules[0] @@\n+- alert: A\n+  for: 2m\n"},
		"a long text": {`a: "1\n2\n3\n4\n5\n6\n7\n8\n9\n"`, `a: "1\n2\n3\n4\n5\r\n6\n7\n8\n9\n"`,
			"@@ a @@\n   2\n   3\n   4\n-  5\n+  5␍\n   6\n   7\n   8\n"},
		"the last line break": {`a: "1\n2\n"`, `a: "1\n2"`, "@@ a @@\n-a: |\n+a: |-\n   1\n   2\n"},
	} {
		var before, after map[string]any
		if err := errors.Join(yaml.Unmarshal([]byte(c[0]), &before), yaml.Unmarshal([]byte(c[1]), &after)); err != nil {
			t.Fatal(err)
		}
		if got := Hunks(Compare(before, after)); got != c[2] {
			t.Errorf("%s gives:\n%s\nwant:\n%s", name, got, c[2])
		}
	}
}
