package helm

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

const gadgets = `# A comment moves the line of the origin.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.example.com}
spec:
  group: example.com
  names: {kind: Gadget}
  versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, maxProperties: 3}}}]
`

func TestRendersShareTheirCRDs(t *testing.T) {
	other := strings.NewReplacer("gadgets", "gizmos", "Gadget", "Gizmo").Replace(gadgets)
	for name, c := range map[string]struct {
		base, head string
		isShared   bool
	}{
		"the same file":  {gadgets, gadgets, true},
		"two documents":  {other + "---\n" + gadgets, other + "---\n" + gadgets, true},
		"an edited file": {gadgets, strings.Replace(gadgets, "3", "4", 1), false},
		"an anchor":      {gadgets + "status: &a {}\n", gadgets + "status: &a {}\n", false},
		"a large file":   {gadgets + strings.Repeat("#\n", largestShared), gadgets + strings.Repeat("#\n", largestShared), false},
	} {
		t.Run(name, func(t *testing.T) {
			crds := &SharedCRDs{}
			lastOf := func(text string) *manifest.Manifest {
				archive := header + configMap(`own: "{{ .Capabilities.APIVersions.Has "example.com/v1/Gadget" }}"`) +
					"-- web/charts/sub/Chart.yaml --\n{apiVersion: v2, name: sub, version: 1.0.0}\n-- web/charts/sub/crds/all.yaml --\n" + text
				job := Job{Path: "web", InRepository: true, Chart: deployer.Chart{Installed: true}}
				result, err := Render(t.Context(), pool, access(archive), crds, job)
				if err != nil || result.Err != nil {
					t.Fatal(err, result.Err)
				}
				want, _ := manifest.Read("web/charts/sub/crds/all.yaml", []byte(text))
				for i, m := range want {
					if got := result.Manifests[i]; !manifest.Same(got.Object, m.Object) || got.Origin != m.Origin {
						t.Errorf("got %v at %v, want %v at %v", got.Object, got.Origin, m.Object, m.Origin)
					}
				}
				equal(t, data(result.Manifests[len(want)]), `{"own":"true"}`)
				return result.Manifests[len(want)-1]
			}
			if isShared := lastOf(c.base).Object == lastOf(c.head).Object; isShared != c.isShared {
				t.Errorf("the object is shared: %t, want %t", isShared, c.isShared)
			}
		})
	}
}
