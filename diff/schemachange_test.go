package diff

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
)

// describeEdit describes an update between two manifests.
func describeEdit(t *testing.T, before, after string) Change {
	t.Helper()
	v := verdict.Verdict{Action: Update, FromManifests: true}
	v.Base, v.Head = &manifest.Object{}, &manifest.Object{}
	for text, object := range map[*string]*manifest.Object{&before: v.Base, &after: v.Head} {
		if err := yaml.Unmarshal([]byte(*text), object); err != nil {
			t.Fatal(err)
		}
	}
	changes, err := Describe([]verdict.Verdict{v}, []Options{{}})
	if err != nil {
		t.Fatal(err)
	}
	return changes[0]
}

func crdWith(versions ...string) string {
	return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com}, spec: {versions: [" +
		strings.Join(versions, ", ") + "]}}"
}

func crdVersion(name string, served bool, spec string) string {
	return fmt.Sprintf("{name: %s, served: %t, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}", name, served, spec)
}

func TestWhatAnEditOfASchemaMeans(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"{description: a, properties: {a: {description: a}}}", "{description: b, properties: {a: {description: b}}}", ""},
		{"{properties: {description: {type: string}}}", "{}", "removed spec.description"},
		{"{properties: {a: {properties: {b: {}}}}}", "{properties: {c: {required: [d], properties: {d: {}}}}}", "removed spec.a, added spec.c"},
		{"{items: {properties: {a: {}}}}", "{items: {}}", "removed spec[*].a"},
		{"{additionalProperties: {properties: {a: {}}}}", "{additionalProperties: {type: object}}", "narrowed spec.*, removed spec.*.a"},
		{"{properties: {a: {}}}", "{required: [a], properties: {a: {}}}", "required spec.a"},
		{"{properties: {a: {default: 1}}}", "{required: [a], properties: {a: {default: 1}}}", "changed spec.a"},
		{"{required: [a], properties: {a: {}}}", "{properties: {a: {}}}", "changed spec.a"},
		{"{enum: [a, b]}", "{enum: [a, c]}", "narrowed spec"},
		{"{enum: [a]}", "{enum: [a, b]}", "changed spec"},
		{"{}", "{enum: [a]}", "narrowed spec"},
		{"{maximum: 9}", "{maximum: 5}", "narrowed spec"},
		{"{maximum: 5}", "{maximum: 9}", "changed spec"},
		{"{minLength: 1}", "{minLength: 2}", "narrowed spec"},
		{"{}", "{minLength: 0}", "changed spec"},
		{"{type: string}", "{type: integer}", "narrowed spec"},
		{"{type: integer}", "{type: number}", "changed spec"},
		{"{}", "{pattern: a}", "narrowed spec"},
		{"{pattern: a}", "{pattern: a|b}", "changed spec"},
		{"{}", "{x-kubernetes-validations: [{rule: self > 1}]}", "narrowed spec"},
		{"{x-kubernetes-preserve-unknown-fields: true}", "{}", "narrowed spec"},
		{"{default: 1}", "{default: 2}", "changed spec"},
	} {
		var got []string
		for _, change := range describeEdit(t, crdWith(crdVersion("v1", true, c.before)), crdWith(crdVersion("v1", true, c.after))).Schema {
			got = append(got, fmt.Sprint(change.Effect, " ", change.Field))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s to %s gives %q, want %q", c.before, c.after, got, c.want)
		}
	}
}

func TestAVersionThatIsNoLongerServedIsRemoved(t *testing.T) {
	before := crdWith(crdVersion("v0", false, "{}"), crdVersion("v1", true, "{}"), crdVersion("v2", true, "{}"))
	after := crdWith(crdVersion("v2", false, "{}"), crdVersion("v3", true, "{}"))
	want := []SchemaChange{{Effect: SchemaRemoved, Version: "v1"}, {Effect: SchemaRemoved, Version: "v2"}, {Effect: SchemaAdded, Version: "v3"}}
	if got := describeEdit(t, before, after).Schema; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestErasedFields(t *testing.T) {
	secret := func(text string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {routes: %q}}", text)
	}
	lines := func(n int) string { return strings.Repeat("- receiver: CANARY\n", n) }
	rules := func(n int) string {
		var items []string
		for i := range n {
			items = append(items, fmt.Sprintf("{alert: a%d, expr: up}", i))
		}
		return "{apiVersion: example.com/v1, kind: Rules, metadata: {name: a}, spec: {rules: [" + strings.Join(items, ", ") + "]}}"
	}
	for name, c := range map[string]struct{ before, after, want string }{
		"a hidden file":             {secret(lines(40)), secret(lines(3)), "data.routes"},
		"less than half of it":      {secret(lines(40)), secret(lines(25)), ""},
		"a short file":              {secret(lines(8)), secret(lines(1)), ""},
		"a password of any length":  {secret(strings.Repeat("CANARY", 500)), secret("CANARY"), ""},
		"most items of a list":      {rules(12), rules(1), "spec.rules"},
		"a few items of a long one": {rules(40), rules(30), ""},
	} {
		change := describeEdit(t, c.before, c.after)
		if got := strings.Join(change.ErasedFields, " "); got != c.want || strings.Contains(fmt.Sprint(change), "CANARY") {
			t.Errorf("%s: got %+v", name, change)
		}
	}
}
