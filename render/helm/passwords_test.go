package helm

import (
	"testing"

	"github.com/org/diffbot/internal/deployer"
)

func TestRandomPasswords(t *testing.T) {
	const (
		secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\n"
		lookup = `{{- $old := lookup "v1" "Secret" .Release.Namespace "login" }}` + "\n"
		random = "{{ randAlphaNum 8 | b64enc }}"
		kept   = "{{ if $old }}{{ $old.data.kept }}{{ else }}" + random + "{{ end }}"
	)
	for name, c := range map[string]struct{ template, installed, printed string }{
		"random":         {secret + "data: {a.b: " + random + "}", "[a.b]", "[a.b]"},
		"in a text":      {secret + `stringData: {url: "db://app:{{ uuidv4 }}@db", user: app}`, "[url]", "[url]"},
		"looked up":      {lookup + secret + "data: {kept: " + kept + "}", "[]", "[kept]"},
		"one looked up":  {lookup + secret + "data: {kept: " + kept + ", other: " + random + "}", "[other]", "[kept other]"},
		"only if absent": {lookup + "{{ if not $old }}\n" + secret + "data: {a: " + random + "}\n{{ end }}", "[]", "[a]"},
		"a certificate":  {secret + `data: {crt: {{ (genCA "ca" 1).Cert | b64enc }}, a: ` + random + "}", "[a]", "[a]"},
		"a salt":         {secret + `stringData: {fixed: "{{ bcrypt "a" }}", a: "{{ randAlpha 8 | bcrypt }}"}`, "[a]", "[a]"},
		"the time":       {secret + `stringData: {at: "{{ now }} {{ ago now }}"}`, "[]", "[]"},
		"no Secret":      {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {a: " + random + "}", "[]", "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			archive := header + "-- web/templates/login.yaml --\n" + c.template + "\n"
			equal(t, mustRender(t, archive, deployer.Chart{Installed: true, Revision: 3})[0].RandomPasswords, c.installed)
			equal(t, mustRender(t, archive, deployer.Chart{})[0].RandomPasswords, c.printed)
		})
	}
}
