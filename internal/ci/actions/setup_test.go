package actions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/ci"
	"github.com/org/diffbot/internal/filetest"
)

const root = "../../../"

func TestActionFileMatchesTheProgram(t *testing.T) {
	var action struct {
		Inputs, Outputs map[string]any
		Runs            struct {
			Steps []step
		}
	}
	data, err := os.ReadFile(root + "action.yml")
	if err == nil {
		err = yaml.Unmarshal(data, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	read := map[string]bool{}
	job := New(ci.Env{Getenv: func(name string) string { read[name] = true; return "" }})
	if _, err := job.ApplyInputs(newFlags()); err != nil || job.vars.token() != "" {
		t.Fatal(err)
	}
	passed := action.Runs.Steps[slices.IndexFunc(action.Runs.Steps, func(s step) bool { return s.ID == "diffbot" })].Env
	for name := range action.Inputs {
		if variable := "INPUT_" + strings.ToUpper(name); !read[variable] || passed[variable] != "${{ inputs."+name+" }}" {
			t.Errorf("the input %s does not reach the program", name)
		}
	}
	for line := range strings.Lines(outputs(diff.Report{}, files{}, "")) {
		if name, _, _ := strings.Cut(line, "="); !strings.Contains(fmt.Sprint(action.Outputs[name]), "steps.diffbot.outputs."+name+" ") {
			t.Errorf("the output %s does not leave the action", name)
		}
	}
}

// releases serves the repository org/diffbot, whose tip is v1.0.0 and v1, and whose v1.0.1 has a wrong checksum.
// With a token it is private, and gives out the files of a release only through the API, as GitHub does.
func (w *world) releases(token string) string {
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

	const api = "/api/v3/repos/org/diffbot/releases"
	files := map[string][]byte{}
	if token == "" {
		const web = "/org/diffbot/releases/download/"
		files[web+"v1.0.0/"+name] = archive
		files[web+"v1.0.0/checksums.txt"] = checksums
		files[web+"v1.0.1/"+name] = []byte("other")
		files[web+"v1.0.1/checksums.txt"] = checksums
	} else {
		const asset = `{"url": "https://github.example` + api + `/assets/%d", "name": %q, "uploader": {"url": "https://github.example/u"}}`
		files[api+"/tags/v1.0.0"] = fmt.Appendf(nil, `{"name": "v1.0.0", "assets": [`+asset+","+asset+"]}", 1, "checksums.txt", 2, name)
		files[api+"/assets/1"] = checksums
		files[api+"/assets/2"] = archive
	}
	repository := http.StripPrefix("/org/diffbot", http.FileServer(http.Dir(w.origin)))
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		given := cmp.Or(password, strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		switch {
		case token != "" && given != token:
			http.NotFound(rw, r)
		case files[r.URL.Path] != nil:
			_, _ = rw.Write(files[r.URL.Path])
		default:
			repository.ServeHTTP(rw, r)
		}
	}))
	w.t.Cleanup(server.Close)
	return server.URL
}

// download runs the script, and says whether it "downloads", "builds" or "fails".
func (w *world) download(env ...string) string {
	if _, err := exec.LookPath("curl"); err != nil {
		w.t.Skip("needs curl")
	}
	temp := w.t.TempDir()
	w.env["GITHUB_OUTPUT"] = filepath.Join(temp, "output")
	script := exec.Command("bash", root+"setup/download.sh")
	runner := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + temp, "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + w.env["GITHUB_OUTPUT"]}
	script.Env = slices.Concat(runner, env)
	log, err := script.CombinedOutput()
	w.t.Logf("%s", log)
	_, missing := os.Stat(filepath.Join(temp, "diffbot-bin", "diffbot"))
	builds := strings.Contains(w.file("GITHUB_OUTPUT"), "build-key=diffbot-")
	switch {
	case err != nil && missing != nil && !builds:
		return "fails"
	case err == nil && missing == nil && !builds:
		return "downloads"
	case err == nil && missing != nil && builds:
		return "builds"
	}
	return "is in between"
}

func TestDownloadScript(t *testing.T) {
	w := newWorld(t)
	url := w.releases("")
	for ref, want := range map[string]string{
		"v1.0.0": "downloads", "v1": "downloads", "main": "downloads", w.tip: "downloads",
		"v1.0.1": "fails", "v1.0.2": "builds", "unreleased": "builds", "": "builds",
	} {
		if got := w.download("DIFFBOT_REPOSITORY_URL="+url+"/org/diffbot", "ACTION_REF="+ref); got != want {
			t.Errorf("ref %q: it %s, want that it %s", ref, got, want)
		}
	}
}

func TestDownloadFromAPrivateRepository(t *testing.T) {
	w := newWorld(t)
	url := w.releases("secret")
	job := []string{"GITHUB_SERVER_URL=" + url, "GITHUB_API_URL=" + url + "/api/v3", "ACTION_REPOSITORY=org/diffbot", "ACTION_REF=v1"}
	for name, c := range map[string]struct {
		env  []string
		want string
	}{
		"with the token": {[]string{"GITHUB_TOKEN=secret"}, "downloads"},
		"without it":     {nil, "builds"},
		"with the token of another server": {
			[]string{"GITHUB_TOKEN=secret", "GITHUB_SERVER_URL=https://github.example", "DIFFBOT_REPOSITORY_URL=" + url + "/org/diffbot"},
			"builds",
		},
	} {
		if got := w.download(slices.Concat(job, c.env)...); got != c.want {
			t.Errorf("%s: it %s, want that it %s", name, got, c.want)
		}
	}
}

func TestOnGiteaARepositoryOfTheSameNameIsNotTrusted(t *testing.T) {
	w := newWorld(t)
	url := w.releases("")
	job := []string{"GITHUB_SERVER_URL=" + url, "GITHUB_API_URL=" + url + "/api/v1", "ACTION_REPOSITORY=org/diffbot", "ACTION_REF=v1"}
	if got := w.download(job...); got != "builds" {
		t.Errorf("it %s", got)
	}
	if got := w.download(append(job, "DIFFBOT_REPOSITORY_URL="+url+"/org/diffbot")...); got != "downloads" {
		t.Errorf("with the repository named, it %s", got)
	}
}

func TestTheBuildKeyFollowsEmbeddedFiles(t *testing.T) {
	source := t.TempDir()
	filetest.Write(t, source, "-- setup/download.sh --\n"+readFile(t, "setup/download.sh")+
		"-- go.mod --\n-- go.sum --\n-- cmd/a.go --\n-- comment/a.go --\n-- diff/a.go --\n-- internal/a.go --\n-- render/a.go --\n")
	key := func() string {
		temp := t.TempDir()
		output := filepath.Join(temp, "output")
		script := exec.Command("bash", filepath.Join(source, "setup", "download.sh"))
		script.Env = []string{"PATH=" + os.Getenv("PATH"), "RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + output, "GITHUB_SERVER_URL="}
		if log, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
		written, _ := os.ReadFile(output)
		_, key, _ := strings.Cut(string(written), "build-key=")
		return key
	}
	for name, want := range map[string]bool{
		"comment/html/page.css": true, "diff/schemas/crds/a/b.json.gz": true, "docs/cli.md": false, "render/a_test.go": false,
	} {
		before := key()
		filetest.Write(t, source, "-- "+name+" --\nnew")
		if got := key() != before; got != want {
			t.Errorf("a new %s changes the key: %t", name, got)
		}
	}
}

func TestDownloadsAreSavedOnlyWhenThereAreNewOnes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "diffbot")
	key := func(restored string) string {
		output := filepath.Join(t.TempDir(), "output")
		script := exec.Command("bash", root+"setup/cache-key.sh")
		script.Env = append(os.Environ(), "CACHE_DIR="+dir, "CACHE_PREFIX=p-", "RESTORED_KEY="+restored, "GITHUB_OUTPUT="+output)
		if log, err := script.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, log)
		}
		written, _ := os.ReadFile(output)
		return strings.TrimPrefix(strings.TrimSpace(string(written)), "key=")
	}
	empty := key("")
	filetest.Write(t, dir, "-- v1/a --\n")
	first := key("")
	again := key(first)
	filetest.Write(t, dir, "-- v1/b --\n")
	second := key(first)
	if empty != "" || again != "" || !strings.HasPrefix(first, "p-") || !strings.HasPrefix(second, "p-") || second == first {
		t.Errorf("keys %q, %q, %q and %q", empty, first, again, second)
	}
}
