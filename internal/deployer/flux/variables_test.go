package flux

import (
	"maps"
	"strings"
	"testing"
)

func TestVariables(t *testing.T) {
	others := []string{
		"ConfigMap vars data: {A: first, B: first}",
		"ConfigMap sealed data: {A: 'ENC[AES256_GCM,data:eA==]'}",
		"ConfigMap dashed data: {cluster-name: a}",
		"Secret login stringData: {B: CANARY}",
		"Secret slip stringData: {CANARY=1: ''}",
	}
	const vars = "{kind: ConfigMap, name: vars}"
	for _, test := range []struct {
		from, inline string
		want         map[string]string
		unknown      string
		more         bool
		err          string
	}{
		{from: vars, inline: "B: 2", want: map[string]string{"A": "first", "B": "2"}},
		{from: vars, inline: "B: '${PARENT}'", want: map[string]string{"A": "first"}, unknown: "B"},
		{from: vars + ", {kind: Secret, name: login}", want: map[string]string{"A": "first"}, unknown: "B", more: true},
		{from: vars + ", {kind: ConfigMap, name: sealed}", want: map[string]string{"B": "first"}, unknown: "A"},
		{from: "{kind: ConfigMap, name: elsewhere}", more: true},
		{from: "{kind: ConfigMap, name: gone, optional: true}"},
		{from: "{kind: Secret, name: elsewhere}", more: true},
		{from: "{kind: Secret, name: gone}", err: "Secret flux-system/gone"},
		{from: "{kind: ConfigMap, name: dashed}", err: `"cluster-name" is no valid name`},
		{from: "{kind: Secret, name: slip}", err: "one of its keys"},
		{inline: "1st: a", err: `"1st"`},
	} {
		shop := shopWith("postBuild: {substituteFrom: [" + test.from + "], substitute: {" + test.inline + "}}")
		app := appOf(t, append([]string{shop}, others...)...)
		switch got := app.Sources[0].Substitution; {
		case strings.Contains(asJSON(t, app), "CANARY"):
			t.Errorf("%s: the app holds a Secret's value", test.from)
		case (app.Error == "") != (test.err == "") || !strings.Contains(app.Error, test.err):
			t.Errorf("%s: got the error %q, want %q", test.from, app.Error, test.err)
		case test.err == "" && (!maps.Equal(got.Variables, test.want) || got.More != test.more || strings.Join(got.Unknown, " ") != test.unknown):
			t.Errorf("%s, %s: got %+v", test.from, test.inline, got)
		}
	}
}
