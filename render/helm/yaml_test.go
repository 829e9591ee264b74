package helm

import (
	"math"
	"strings"
	"testing"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"
)

func TestYAMLFunctionsAgreeWithHelm(t *testing.T) {
	// Each input comes twice, and the template edits what it got the first time.
	const text = `{{ range until 2 }}
{{ range $.Values.values }}{{ toYaml . | quote }} {{ end }}
{{ range $.Values.texts }}{{ $read := fromYaml . }}{{ printf "%#v" $read }}{{ with $read.a }}{{ $_ := set . "edited" 1 }}{{ end }}
{{ end }}{{ end }}`
	long := strings.Repeat("word ", longestKept)
	values := common.Values{"Values": map[string]any{
		"values": []any{nil, "", "yes", "a\nb\n", "<&>", long, 1e21, int64(math.MaxInt64), math.NaN(), []any{}, map[string]any{"b": []any{1.5}, "a": nil}},
		"texts":  []any{"", "null", "- a", "a: [", "a: {b: [1, on, {}], c: ~}", "1: 010\nb: []", "b: " + long},
	}}
	c := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Templates: []*common.File{{Name: "templates/a", Data: []byte(text)}}}
	render := func(functions template.FuncMap) string {
		texts, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(t.Context(), c, values)
		if err != nil {
			t.Fatal(err)
		}
		return texts["c/templates/a"]
	}
	got, want := render(template.FuncMap{"toYaml": toYAML, "fromYaml": fromYAML}), render(nil)
	if got != want || want == "" {
		t.Errorf("got %.2000s\nwant %.2000s", got, want)
	}
}
