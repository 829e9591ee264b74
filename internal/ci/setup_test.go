package ci

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
)

func TestActionFileMatchesTheProgram(t *testing.T) {
	var action struct {
		Inputs, Outputs map[string]any
		Runs            struct {
			Steps []struct{ Env map[string]string }
		}
	}
	data, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	read := map[string]bool{}
	job := newJob(Env{Getenv: func(name string) string { read[name] = true; return "" }})
	if _, err := job.inputs(); err != nil || job.token() != "" {
		t.Fatal(err)
	}
	passed := action.Runs.Steps[len(action.Runs.Steps)-1].Env
	for name := range action.Inputs {
		if variable := "INPUT_" + strings.ToUpper(name); !read[variable] || passed[variable] != "${{ inputs."+name+" }}" {
			t.Errorf("the input %s does not reach the program", name)
		}
	}
	for line := range strings.Lines(outputs(diff.Report{}, "", "")) {
		if name, _, _ := strings.Cut(line, "="); !strings.Contains(fmt.Sprint(action.Outputs[name]), "steps.diffbot.outputs."+name+" ") {
			t.Errorf("the output %s does not leave the action", name)
		}
	}
}

// releases serves a repository whose tip is v1.0.0 and v1, and whose v1.0.1 has a wrong checksum.
func (w *world) releases() string {
	w.git(w.origin, "tag", "--message=release", "v1.0.0", w.tip)
	w.git(w.origin, "tag", "v1", w.tip)
	w.git(w.origin, "branch", "unreleased", w.head)
	w.git(w.origin, "update-server-info")
	w.writeJSON("diffbot", "the program")
	archive, err := exec.Command("tar", "-czf", "-", "-C", w.dir, "diffbot").Output()
	if err != nil {
		w.t.Fatal(err)
	}
	name := fmt.Sprintf("diffbot_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	checksums := fmt.Appendf(nil, "%x  %s\n", sha256.Sum256(archive), name)
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir(w.origin)))
	for path, content := range map[string][]byte{
		"v1.0.0/" + name: archive, "v1.0.0/checksums.txt": checksums, "v1.0.1/" + name: []byte("other"), "v1.0.1/checksums.txt": checksums,
	} {
		mux.HandleFunc("/releases/download/"+path, func(rw http.ResponseWriter, _ *http.Request) { _, _ = rw.Write(content) })
	}
	server := httptest.NewServer(mux)
	w.t.Cleanup(server.Close)
	return server.URL
}

func TestDownloadScript(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("needs curl")
	}
	w := newWorld(t)
	url := w.releases()
	for ref, want := range map[string]string{
		"v1.0.0": "downloads", "v1": "downloads", "main": "downloads", w.tip: "downloads",
		"v1.0.1": "fails", "v1.0.2": "builds", "unreleased": "builds", "": "builds",
	} {
		temp := t.TempDir()
		w.env["GITHUB_OUTPUT"] = filepath.Join(temp, "output")
		script := exec.Command("bash", "../../setup/download.sh")
		script.Env = append(os.Environ(), "DIFFBOT_REPOSITORY_URL="+url, "ACTION_REF="+ref, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+w.env["GITHUB_OUTPUT"])
		log, err := script.CombinedOutput()
		_, missing := os.Stat(filepath.Join(temp, "diffbot-bin", "diffbot"))
		builds := strings.Contains(w.file("GITHUB_OUTPUT"), "build-key=diffbot-")
		if (err != nil) != (want == "fails") || (missing == nil) != (want == "downloads") || builds != (want == "builds") {
			t.Errorf("ref %q: want that it %s, got %v: %s", ref, want, err, log)
		}
	}
}
