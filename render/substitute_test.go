package render

import (
	"reflect"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

func TestSubstitutionKeepsAllThatIsKnownOfAManifest(t *testing.T) {
	given := manifest.Manifest{
		Object: parseObject(t, `{apiVersion: v1, kind: Pod, metadata: {name: "${NAME}"}, spec: {priority: 9007199254740993}}`),
		Origin: manifest.Origin{File: "a.yaml", Line: 3}, Assumed: "guessed", ShapedByLookup: true,
		SecretFields: []string{"a"}, LookupFields: []string{"b"}, RandomFields: []string{"c"},
	}
	want := given
	want.Object = given.DeepCopy()
	want.SetName("web")
	source := deployer.Source{Substitution: &deployer.Substitution{Variables: map[string]string{"NAME": "web"}}}
	got, err := shared.Substitute(t.Context(), []*manifest.Manifest{&given}, source)
	if err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, []*manifest.Manifest{&want}) {
		t.Errorf("got %+v, want %+v", *got[0], want)
	}
}
