package kustomize

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

func TestLargeMapsGiveTheJSONThatKustomizeGives(t *testing.T) {
	var keys strings.Builder
	values := []string{"text", "7", "'7'", "null", "yes", "2026-01-02", "[a, {b: c}]", "{}", "|2\n     indented\n    less"}
	for i := range 3*smallMap + 1 {
		fmt.Fprintf(&keys, "  key-%d: %s\n", i, values[i%len(values)])
	}
	for name, test := range map[string]struct {
		more  string
		fails bool
	}{
		"plain keys":              {},
		"a large map inside":      {more: "  inner:\n" + strings.ReplaceAll("  "+keys.String(), "\n ", "\n   ")},
		"a merge":                 {more: "  <<: {key-0: loses, other: wins}\n"},
		"a key like a merge":      {more: "  '<<': text\n"},
		"a key that is repeated":  {more: "  key-0: again\n", fails: true},
		"a key that is no string": {more: "  8080: web\n", fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			object := yaml.MustParse("kind: ConfigMap\ndata:\n" + keys.String() + test.more)
			want, wantErr := object.MarshalJSON()
			got, err := toJSON(object)
			if string(got) != string(want) || fmt.Sprint(err) != fmt.Sprint(wantErr) || (err != nil) != test.fails {
				t.Errorf("got %s, %v\nwant %s, %v", got, err, want, wantErr)
			}
		})
	}
}
