package flux

import "testing"

func TestValuesMergeInFluxOrder(t *testing.T) {
	chart := chartOf(t,
		releaseWith(`values: {a: inline}, valuesFrom: [{kind: ConfigMap, name: first}, {kind: Secret, name: second},
			{kind: ConfigMap, name: first, valuesKey: port, targetPath: db.port}, {kind: ConfigMap, name: gone, optional: true}]`),
		`ConfigMap first data: {values.yaml: "{a: first, b: first, c: first}", port: "5432"}`,
		`Secret second stringData: {values.yaml: "{a: second, b: second}"}`,
	)
	if got, want := chart.Values[0].JSON, `{"a":"inline","b":"second","c":"first","db":{"port":5432}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := asJSON(t, chart.SecretValues); got != `[["b"]]` {
		t.Errorf("the secret values are %s", got)
	}
}

func TestValuesThatOnlyTheClusterHas(t *testing.T) {
	chart := chartOf(t, releaseWith(`valuesFrom: [{kind: Secret, name: elsewhere}]`))
	if chart.MoreValues != "Secret flux-system/elsewhere" {
		t.Errorf("more values are in %q", chart.MoreValues)
	}
}

func TestALiteralValueIsNotParsed(t *testing.T) {
	chart := chartOf(t, releaseWith("valuesFrom: [{kind: ConfigMap, name: a, valuesKey: hosts, targetPath: hosts, literal: true}]"),
		"ConfigMap a data: {hosts: 'a,b'}")
	if got := chart.Values[0].JSON; got != `{"hosts":"a,b"}` {
		t.Errorf("got %s", got)
	}
}
