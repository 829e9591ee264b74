package helmfile

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
)

// TestReleasesAreThoseOfHelmfile compares the names, namespaces and values that a chart gets.
func TestReleasesAreThoseOfHelmfile(t *testing.T) {
	if _, err := exec.LookPath("helmfile"); err != nil || testing.Short() {
		t.Skip("it needs helmfile, and is not short")
	}
	archive, err := os.ReadFile("testdata/layers.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	filetest.Write(t, dir, string(archive))
	got := map[string][]string{}
	for _, e := range read(os.DirFS(dir), "helmfile.yaml.gotmpl").Releases {
		if e.Unknown != "" {
			t.Fatalf("%s in %s: %s", e.Name, e.Environment, e.Unknown)
		}
		if !e.Uninstalled {
			got[e.Environment] = append(got[e.Environment], fmt.Sprint(e.Namespace, " ", e.Name, " ", mergedValues(t, dir, e)))
		}
	}
	for _, name := range []string{"staging", "production"} {
		command := exec.CommandContext(t.Context(), "helmfile", "--quiet", "--environment", name, "template", "--skip-deps")
		command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
		command.Stderr = t.Output()
		out, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		objects, err := manifest.Decode(out)
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		for _, o := range objects {
			want = append(want, fmt.Sprint(o.GetNamespace(), " ", o.GetName(), " ", manifest.String(o.Object, "data", "values")))
		}
		slices.Sort(want)
		slices.Sort(got[name])
		if len(want) == 0 || !slices.Equal(got[name], want) {
			t.Errorf("%s:\n got %s\nwant %s", name, got[name], want)
		}
	}
}

func mergedValues(t *testing.T, dir string, e entry) string {
	t.Helper()
	merged := map[string]any{}
	for _, layer := range e.Source.Chart.Values {
		text := []byte(layer.YAML)
		if layer.File != "" {
			// One that may be missing is empty then.
			text, _ = os.ReadFile(filepath.Join(dir, layer.File))
		}
		var values map[string]any
		if err := yaml.Unmarshal(text, &values); err != nil {
			t.Fatal(err)
		}
		merged = loader.MergeMaps(merged, values)
		if strvals.ParseInto(layer.Set, merged) != nil || strvals.ParseIntoString(layer.SetString, merged) != nil {
			t.Fatalf("%+v is not valid", layer)
		}
	}
	encoded, err := json.Marshal(merged)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}
