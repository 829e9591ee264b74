package helm

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

func withSecret(value string) deployer.Chart {
	chart := withValues("{plain: shown, s: " + value + "}")
	chart.SecretValues = []deployer.ValuePath{{"s"}}
	return chart
}

func TestFieldsThatASecretWentInto(t *testing.T) {
	archive := header + configMap(
		`a: "db://{{ .Values.s }}"`, `b: {{ .Values.s | b64enc }}`, `c: "{{ .Values.s | sha256sum }}"`,
		`d: {{ .Values.s | lower | trunc 3 }}`, `e: {{ htpasswd "u" .Values.s }}`, `plain: {{ .Values.plain }}`,
	)
	got := mustRender(t, archive, withSecret("CANARY"))[0]
	equal(t, got.SecretFields, "[data.a data.b data.c data.d data.e]")
	if got.Assumed != "" || !strings.Contains(data(got), "db://CANARY") {
		t.Errorf("the server would not judge the real value: %s", encode(got))
	}
}

func TestFieldsThatADecryptedValueWentInto(t *testing.T) {
	archive := header + configMap(`a: {{ .Values.a | upper }}`, `b: "{{ .Values.port }}"`, `c: {{ .Values.url | b64enc }}`, `d: {{ .Values.d }}`)
	result, err := Render(t.Context(), pool, access(archive), &SharedCRDs{}, Job{
		Path: "web", InRepository: true, Capabilities: Capabilities{KubeVersion: "v1.34.2"},
		Chart:     withValues(`{a: word, port: 81, url: "tcp://db.internal.example", d: word}`),
		Decrypted: Decrypted{Other: secret.SettingsIn("{a: word, port: 81, HOST: db.internal.example}")},
	})
	if err != nil || len(result.Manifests) != 1 {
		t.Fatal(err, result.Err)
	}
	equal(t, result.Manifests[0].SecretFields, "[data.a data.b data.c]")
}

func TestASecretInANameOrAKeyIsReplaced(t *testing.T) {
	for _, template := range []string{
		configMap(`{{ .Values.s }}: a`),
		configMap(`{{ .Values.s | lower }}: a`),
		"-- web/templates/a.yaml --\n" + `{apiVersion: v1, kind: ConfigMap, metadata: {name: "a-{{ .Values.s | lower }}"}}`,
		"-- web/templates/a.yaml --\n" + `{apiVersion: "{{ .Values.s }}/v1", kind: A, metadata: {name: a}}`,
	} {
		result := render(t, header+template, withSecret("CANARY"))
		text := encode(result)
		if len(result.Manifests) != 1 || result.Manifests[0].Assumed == "" || strings.Contains(strings.ToUpper(text), "CANARY") {
			t.Errorf("%s gives %s", template, text)
		}
	}
}

func TestAChartThatChecksASecretIsStillJudged(t *testing.T) {
	for _, check := range []string{`{{ if ne (len .Values.s) 12 }}{{ fail "no" }}{{ end }}`, `{{ if eq .Values.s "LoadBalancer" }}b: c{{ end }}`} {
		got := mustRender(t, header+configMap("a: {{ .Values.s }}", check), withSecret("LoadBalancer"))[0]
		equal(t, []any{got.Assumed, got.SecretFields}, "[ [data.a]]")
	}
}

func TestNoErrorQuotesASecret(t *testing.T) {
	for _, files := range []string{
		configMap(`{{ fail (b64enc .Values.s) }}`),
		configMap(`{{ fail (lower .Values.s) }}`),
		configMap(`{{ tpl (print "{{ " .Values.s) . }}`),
		configMap(`{{ required .Values.s "" }}`),
		configMap(`a: *{{ .Values.s }}`),
		"-- web/templates/a.yaml --\n{apiVersion: v1, kind: {{ .Values.s }} }",
		"-- web/values.schema.json --\n" + `{"properties": {"s": {"format": "ipv4", "pattern": "^x", "maxLength": 1}}}`,
	} {
		result := render(t, header+files, withSecret("CANARY"))
		text := strings.ToUpper(encode(result))
		if result.Err == nil || strings.Contains(text, "CANARY") || strings.Contains(text, "Q0FOQVJZ") {
			t.Errorf("%s gives %s", files, encode(result))
		}
	}
	equal(t, render(t, header+configMap(`{{ required "set a" .Values.a }}`), withSecret("CANARY")).Err.Message, "set a")
}

const bystander = "-- web/templates/other.yaml --\n{apiVersion: v1, kind: ConfigMap, metadata: {name: other}}\n"

func TestUnknownValuesMarkOnlyTheObjectsThatUseThem(t *testing.T) {
	const schema = "-- web/values.schema.json --\n" + `{"properties": {"v": {"anyOf": [{"type": "integer"}, {"enum": ["a"]}]}}}` + "\n"
	const dependent = "it depends on a value that only the cluster has"
	for name, c := range map[string]struct{ value, template, want string }{
		"in the cluster":     {deployer.UnknownValue, `a: {{ required "set v" .Values.v }}`, dependent + " [] []"},
		"encrypted":          {"ENC[AES256_GCM,data:CANARY,type:str]", `a: {{ .Values.v }}`, dependent + " [] [data.a]"},
		"a variable":         {"app.${DOMAIN}", `a: {{ .Values.v }}`, " [DOMAIN] []"},
		"an encoded one":     {"app.${DOMAIN}", `a: {{ b64enc .Values.v }}`, dependent + " [] []"},
		"one in a flow list": {"app.${DOMAIN}", `a: [{{ .Values.v }}]`, dependent + " [] []"},
	} {
		t.Run(name, func(t *testing.T) {
			chart := withValues(`v: "` + c.value + `"`)
			chart.Variables = []string{"DOMAIN", "OTHER"}
			got := mustRender(t, header+schema+bystander+configMap(c.template), chart)
			equal(t, []any{got[0].Assumed, got[0].Variables, got[0].SecretFields}, "["+c.want+"]")
			equal(t, []any{got[1].Assumed, got[1].Variables, strings.Contains(encode(got), "CANARY")}, "[ [] false]")
		})
	}
}

func TestAFailureForLackOfValuesIsNoError(t *testing.T) {
	required := header + configMap(`a: {{ required "set a" .Values.a }}`)
	unknown := withValues(`v: "` + deployer.UnknownValue + `"`)
	equal(t, render(t, required, deployer.Chart{Guessed: true}).Err.Unavailable, "true")
	equal(t, render(t, required, deployer.Chart{MoreValues: "Secret db"}).Err.Unavailable, "true")
	equal(t, render(t, header+configMap(`a: {{ semver .Values.v }}`), unknown).Err.Unavailable, "true")
	equal(t, render(t, required, unknown).Err.Unavailable, "false")
	equal(t, mustRender(t, header+bystander, deployer.Chart{Guessed: true})[0].Assumed, "it was rendered with the chart's default values")
}

func TestChecksumsOfHiddenValues(t *testing.T) {
	const login = "-- web/templates/login.yaml --\n" +
		`{apiVersion: v1, kind: Secret, metadata: {name: login}, data: {a: "{{ b64enc .Values.code }}"}}` + "\n"
	archive := header + login + configMap(
		`a: "{{ include "web/templates/login.yaml" . | sha256sum }}"`, `b: "v-{{ sha1sum .Values.code | trunc 8 }}"`,
		`c: "{{ sha512sum .Values.password | sha256sum }}"`, `d: "{{ adler32sum .Values.password }}"`, `plain: "{{ sha256sum .Values.plain }}"`,
	)
	got := mustRender(t, archive, withValues("{code: k7x2q, password: pw-1, plain: abc}"))[0]
	equal(t, got.SecretFields, "[data.a data.b data.c data.d]")
	equal(t, manifest.String(got.Object.Object, "data", "plain")[:16], "ba7816bf8f01cfea")
}

func TestWhereALookupGoes(t *testing.T) {
	const find = `{{ $found := lookup "v1" "Secret" "a" "b" }}`
	for template, want := range map[string]string{
		`a: "{{ if $found }}{{ b64dec $found.data.licence }}{{ end }}"`:      "[[data.a] false false]",
		`a: "{{ if $found }}{{ index $found.data .Values.entry }}{{ end }}"`: "[[data.a] false false]",
		`{{ if $found }}a: {{ $found.data.licence }}{{ end }}`:               "[[] true false]",
		`a: "{{ if eq (toString $found.type) "Opaque" }}x{{ end }}"`:         "[[] true false]",
		`a: "{{ if $found }}{{ $found.status.deep.down }}{{ end }}"`:         "[[] true true]",
	} {
		archive := header + bystander + configMap("b: c"+find, template)
		chart := withValues("entry: tls.crt")
		chart.Installed = true
		got := mustRender(t, archive, chart)
		equal(t, []any{got[0].LookupFields, got[0].ShapedByLookup, got[1].ShapedByLookup}, want)
		chart.Installed = false
		got = mustRender(t, archive, chart)
		equal(t, []any{got[0].LookupFields, got[0].ShapedByLookup}, "[[] false]")
	}
}
