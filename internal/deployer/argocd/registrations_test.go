package argocd

import "testing"

func TestWhatAMakerShowsOfItsSecret(t *testing.T) {
	const labels = "labels: {" + secretTypeLabel + ": cluster}"
	external := func(template, spec string) string {
		return "{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {name: a}, " +
			"spec: {target: {template: {metadata: {" + labels + "}, " + template + "}}, " + spec + "}}"
	}
	for _, c := range []struct {
		object, name string
		known        bool
	}{
		{external("data: {name: edge}", ""), "edge", true},
		{external("data: {name: '{{ .name }}'}", ""), "", false},
		{external("data: {a: b}", "dataFrom: [{}]"), "", true},
		{external("data: {a: b}, mergePolicy: Merge", "dataFrom: [{}]"), "", false},
		{external("data: {a: b}, templateFrom: [{}]", ""), "", false},
		{external("", "data: [{secretKey: name}]"), "", false},
		{"{apiVersion: onepassword.com/v1, kind: OnePasswordItem, metadata: {name: a, " + labels + "}}", "", false},
		{"{apiVersion: secrets.hashicorp.com/v1beta1, kind: VaultStaticSecret, metadata: {name: a}, spec: {destination: {" + labels + "}}}", "", false},
	} {
		found := readRegistrations(t.Context(), repository{objects: "---\n" + c.object}, "", "cluster")
		if len(found) != 1 {
			t.Fatalf("%s registers %d clusters", c.object, len(found))
		}
		name, known := found[0].value("name")
		equal(t, c.object, []any{name, known}, []any{c.name, c.known})
	}
}
