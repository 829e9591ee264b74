package predict_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/clustertest"
)

func kyvernoFiles(t *testing.T) map[string]string {
	archive, err := txtar.ParseFile("testdata/kyverno.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// wantRefusals compares the policies that refuse each object, by its name, with its annotation.
func wantRefusals(t *testing.T, objects string, refusals map[string][]string) {
	t.Helper()
	for _, o := range clustertest.Objects(t, objects) {
		got := strings.Join(slices.Compact(slices.Sorted(slices.Values(refusals[o.GetName()]))), " ")
		if want := o.GetAnnotations()["refused-by"]; got != want {
			t.Errorf("%s is refused by %q, want %q", o.GetName(), got, want)
		}
	}
}

func TestKyvernoPoliciesRefuseObjects(t *testing.T) {
	files := kyvernoFiles(t)
	base := files["policies.yaml"] + "---\n" + files["exceptions.yaml"]
	result := runTarget(t.Context(), newServers(t, nil), newTarget(t, diff.ModeSandbox, base, base+"---\n"+files["objects.yaml"]))
	refusals := map[string][]string{}
	for _, change := range result.Changes {
		said, _ := json.Marshal(change)
		for _, found := range regexp.MustCompile(`Kyverno's policy (\w+)`).FindAllSubmatch(said, -1) {
			refusals[change.Name] = append(refusals[change.Name], string(found[1]))
		}
		if isRejected := change.Action == diff.Rejected; isRejected != (len(refusals[change.Name]) > 0) {
			t.Errorf("the verdict is %s", said)
		}
	}
	wantRefusals(t, files["objects.yaml"], refusals)
	if len(result.Remarks) > 0 {
		t.Errorf("the remarks are %q", result.Remarks)
	}
}

func TestKyvernoItselfRefusesTheSameObjects(t *testing.T) {
	program, err := exec.LookPath("kyverno")
	if err != nil || testing.Short() {
		t.Skip("it runs kyverno")
	}
	files, dir := kyvernoFiles(t), t.TempDir()
	for name, text := range files {
		// Kyverno takes a document that opens with a brace for JSON.
		var documents []string
		for _, o := range clustertest.Objects(t, text) {
			document, _ := yaml.Marshal(o.Object)
			documents = append(documents, string(document))
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.Join(documents, "---\n")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), program, "apply", "policies.yaml", "--resource", "objects.yaml",
		"--exception", "exceptions.yaml", "--policy-report", "--output-format", "json")
	command.Dir = dir
	command.Env = []string{"HOME=" + dir}
	// It exits with 1 when a policy refuses an object.
	output, _ := command.CombinedOutput()
	refusals := map[string][]string{}
	for line := range bytes.Lines(output) {
		var report struct {
			Results []struct {
				Policy, Result string
				Resources      []struct{ Name string }
			}
		}
		if json.Unmarshal(line, &report) != nil {
			continue
		}
		for _, result := range report.Results {
			if result.Result == "fail" || result.Result == "error" {
				name := result.Resources[0].Name
				refusals[name] = append(refusals[name], path.Base(result.Policy))
			}
		}
	}
	wantRefusals(t, files["objects.yaml"], refusals)
	if t.Failed() {
		t.Logf("kyverno says:\n%s", output)
	}
}
