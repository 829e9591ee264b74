package helm

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestAnAPIThatCannotChangeTheOutputIsNotAskedFor(t *testing.T) {
	const (
		hasA   = `(.Capabilities.APIVersions.Has "a.io/v1")`
		hasB   = `(.Capabilities.APIVersions.Has "b.io/v1")`
		object = "\n{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}\n{{ end }}\n"
		file   = "-- web/templates/more.yaml --\n"
	)
	for name, c := range map[string]struct{ templates, want string }{
		"turned off":      {file + "{{ if and " + hasA + " .Values.more }}" + object, "[]"},
		"turned on":       {file + "{{ if and " + hasA + " (not .Values.more) }}" + object, "[a.io/v1]"},
		"only without it": {file + "{{ if not " + hasA + " }}" + object, "[a.io/v1]"},
		"a failure":       {file + "{{ if " + hasA + ` }}{{ fail "no" }}{{ end }}` + "\n", "[a.io/v1]"},
		"two together":    {file + "{{ if and " + hasA + " " + hasB + " }}" + object, "[a.io/v1 b.io/v1]"},
		"a side effect":   {file + "{{ if " + hasA + ` }}{{ $_ := set .Values "more" true }}{{ end }}` + "\n", "[a.io/v1]"},
		"in a helper": {
			"-- web/templates/_has.tpl --\n" + `{{ define "has" }}{{ ` + hasA + " }}{{ end }}\n" + file + `{{ if eq (include "has" .) "true" }}` + object,
			"[a.io/v1]",
		},
		"in a subchart": {
			"-- web/charts/sub/Chart.yaml --\n{apiVersion: v2, name: sub, version: 1.0.0}\n-- web/charts/sub/templates/a.yaml --\n{{ if " + hasA + " }}" + object +
				file + "{{ if and " + hasB + " .Values.more }}" + object,
			"[a.io/v1]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := render(t, header+c.templates, deployer.Chart{Installed: true})
			if result.Err != nil {
				t.Fatal(result.Err)
			}
			equal(t, result.Info.AsksFor, c.want)
		})
	}
}
