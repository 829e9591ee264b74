package helm

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/org/diffbot/internal/deployer"
)

func TestWhatAnUpgradeTellsTheTemplates(t *testing.T) {
	archive := header + configMap(`release: "{{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Release.Revision }}"`) + `
-- web/templates/hook.yaml --
{apiVersion: batch/v1, kind: Job, metadata: {name: "hook-{{ .Release.Revision }}", annotations: {helm.sh/hook: pre-upgrade}}}
`
	chart := deployer.Chart{Installed: true}
	equal(t, data(mustRender(t, archive, chart)[0]), `{"release":"true false 1"}`)
	upgraded := mustRender(t, archive, *chart.Upgraded(deployer.DeployedRevision + 1))
	equal(t, data(upgraded[0]), `{"release":"false true 3"}`)
	equal(t, names(upgraded), names(mustRender(t, archive, *chart.Upgraded(deployer.DeployedRevision))))
	equal(t, mustRender(t, archive, deployer.Chart{})[0].RandomFields, "[]")
}

func TestAnUpgradeThatInsistsOnALookup(t *testing.T) {
	guarded := func(name, condition string) Result {
		archive := header + configMap(
			`{{- $stored := lookup "v1" "Secret" .Release.Namespace "`+name+`" }}`,
			`{{- if and .Release.IsUpgrade (`+condition+`) }}{{ fail "no password" }}{{ end }}`,
			`upgrade: "{{ .Release.IsUpgrade }}"`,
		) + "-- web/templates/login.yaml --\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {a: b}}\n"
		return render(t, archive, *deployer.Chart{Installed: true}.Upgraded(deployer.DeployedRevision))
	}
	equal(t, data(guarded("login", `not (dig "data" "a" "" $stored)`).Manifests[0]), `{"upgrade":"true"}`)
	equal(t, data(guarded("elsewhere", "not $stored").Manifests[0]), `{"upgrade":"false"}`)
	equal(t, guarded("login", `not (dig "data" "other" "" $stored)`).Err.Message, "no password")
}

func TestWhatKustomizeRefuses(t *testing.T) {
	const twice = "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n---\n"
	objects := func(metadata ...string) string {
		text := "-- web/templates/more.yaml --\n"
		for _, each := range metadata {
			text += strings.Replace(twice, "%s", each, 1)
		}
		return text
	}
	for name, c := range map[string]struct{ files, fails, warns string }{
		"key":         {files: configMap("a: b", "a: c"), fails: `has the key "a" twice`},
		"object":      {files: objects("a", "a"), fails: "ConfigMap a is rendered twice"},
		"namespaces":  {files: objects("a, namespace: one", "a, namespace: two")},
		"hook":        {files: objects("a", "a, annotations: {helm.sh/hook: pre-install}"), warns: "since helm-controller 1.6"},
		"random name": {files: objects(`"a{{ randAlpha 4 }}"`, `"a{{ randAlpha 4 }}"`), warns: "another name"},
	} {
		result := render(t, header+c.files, deployer.Chart{Installed: true, Kustomized: true})
		failure, warnings := encode(result.Err), strings.Trim(fmt.Sprint(result.Warnings), "[]")
		if result.Err != nil {
			failure = result.Err.Message
		}
		if (result.Err != nil) != (c.fails != "") || !strings.Contains(failure, c.fails) {
			t.Errorf("%s fails with %s", name, failure)
		}
		if (warnings != "") != (c.warns != "") || !strings.Contains(warnings, c.warns) {
			t.Errorf("%s warns of %q", name, warnings)
		}
		mustRender(t, header+c.files, deployer.Chart{Installed: true})
	}
}

func TestHelmRefusesValuesInUTF16(t *testing.T) {
	text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a: b\r\nc: d\r\n")
	files := access(header + configMap(`a: "{{ .Values.a }}"`))
	files.Trees[0].(fstest.MapFS)["prod.yaml"] = &fstest.MapFile{Data: []byte(text)}
	layers := []deployer.Values{{File: "prod.yaml"}}

	result, err := Render(t.Context(), pool, files, &SharedCRDs{}, Job{Path: "web", InRepository: true, Chart: deployer.Chart{Values: layers}})
	if err != nil || result.Err == nil || result.Err.File != "prod.yaml" || !strings.Contains(result.Err.Message, "UTF-16") {
		t.Errorf("got %s, %v", encode(result), err)
	}
	result, _ = Render(t.Context(), pool, files, &SharedCRDs{}, Job{Path: "web", InRepository: true, Chart: deployer.Chart{Defaults: layers}})
	equal(t, data(result.Manifests[0]), `{"a":"b"}`)
}

func TestWhichJobsAreGoneByTheNextUpgrade(t *testing.T) {
	for _, c := range []struct {
		spec                string
		correctsDrift, want bool
	}{
		{"", false, false},
		{"ttlSecondsAfterFinished: 0", false, true},
		{"ttlSecondsAfterFinished: 3600", false, true},
		{"ttlSecondsAfterFinished: 3601", false, false},
		{"ttlSecondsAfterFinished: 0", true, false},
	} {
		job := "-- web/templates/job.yaml --\n{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {" + c.spec + "}}\n"
		rendered := mustRender(t, header+job, deployer.Chart{Installed: true})
		policy := Sync{CorrectsDrift: c.correctsDrift}.Policy(rendered[0].Object)
		if policy.Apply.Expires != c.want {
			t.Errorf("%+v: got %t", c, policy.Apply.Expires)
		}
	}
}
