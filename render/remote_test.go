package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
)

// gitServer serves a repository as /org/bases, and a manifest as /file.yaml. It counts the fetches of each.
func gitServer(t *testing.T, archive string) (url string, fetches *atomic.Int32) {
	root := t.TempDir()
	repo := filetest.Repository(t, archive)
	filetest.Git(t, repo, "tag", "v1")
	filetest.Git(t, root, "clone", "--quiet", "--bare", repo, "org/bases")
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
	fetches = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			fetches.Add(1)
		}
		if r.URL.Path == "/file.yaml" {
			_, _ = fmt.Fprint(w, configMap("downloaded"))
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, fetches
}

func TestRemoteBasesAreFetchedOnceAndLeaveNoFiles(t *testing.T) {
	url, fetches := gitServer(t, "-- overlay/kustomization.yaml --\n{namePrefix: far-, resources: [../base]}\n-- base/kustomization.yaml --\nresources: [a.yaml]\n-- base/a.yaml --\n"+configMap("a"))
	files := filetest.FS(fmt.Sprintf("-- apps/one/kustomization.yaml --\nresources: ['%[1]s/org/bases//overlay?ref=v1', '%[1]s/org/bases/base?ref=v1', %[1]s/file.yaml]", url))
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	renderer := New()
	for range 2 {
		result, err := renderer.Build(t.Context(), files, "apps/one", Options{RemoteBases: true})
		if got := names(result.Objects); got != "a downloaded far-a" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
	renderer.Close()
	if left, _ := os.ReadDir(scratch); fetches.Load() != 2 || len(left) > 0 {
		t.Errorf("%d fetches for one repository and one file; left behind: %v", fetches.Load(), left)
	}
}

func TestRemoteFaults(t *testing.T) {
	url, _ := gitServer(t, "-- leak/kustomization.yaml --\nresources: [link]\n-- leak/link -> /etc/passwd --")
	marker := filepath.Join(t.TempDir(), "ran")
	for entry, want := range map[string]string{
		url + "/org/bases//leak?ref=v2":                      "has no branch or tag v2",
		url + "/org/bases//gone?ref=v1":                      "it has no folder gone",
		url + "/org/bases//leak?ref=v1":                      "in leak/kustomization.yaml of the remote base",
		url + "/org/other//a?ref=v1":                         "not found",
		url + "/org/bases?ref=--upload-pack=touch " + marker: "is not a branch, tag or commit",
		url + "/missing.yaml":                                "download failed: 404",
		"file://" + filetest.Repository(t, ""):               "it is outside the repository",
	} {
		_, err := shared.Build(t.Context(), filetest.FS("-- kustomization.yaml --\nresources: ['"+entry+"']"), ".", Options{RemoteBases: true})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %q", entry, err, want)
		}
	}
	if _, err := os.Stat(marker); err == nil {
		t.Error("a ref ran a program")
	}
}

const chart = `
-- app/charts/hello/Chart.yaml --
{apiVersion: v2, name: hello, version: 1.0.0}
-- app/charts/hello/values.yaml --
{word: default, other: default}
-- app/charts/hello/templates/a.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}, data: {text: "{{ .Values.word }} {{ .Values.other }}"}}
-- app/more.yaml --
other: added
`

func TestHelmCharts(t *testing.T) {
	files, _ := fs.Sub(filetest.FS(chart), "app/charts")
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packer := tar.NewWriter(zipped)
	if err := errors.Join(packer.AddFS(files), packer.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	repository := httptest.NewServer(http.FileServerFS(fstest.MapFS{
		"index.yaml": {Data: []byte("entries: {hello: [{version: 1.0.0, urls: [hello.tgz]}]}")},
		"hello.tgz":  {Data: archive.Bytes()},
	}))
	defer repository.Close()
	const settings = "name: hello, releaseName: r, valuesInline: {word: inline}, additionalValuesFiles: [more.yaml]"
	for _, kustomization := range []string{
		"helmCharts: [{" + settings + "}]",
		"helmCharts: [{" + settings + ", version: 1.0.0, repo: '" + repository.URL + "'}]",
		"generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: h}, " + settings + "}']",
	} {
		objects := mustBuild(t, filetest.FS(chart+"-- app/kustomization.yaml --\n"+kustomization), "app", Options{Helm: true, RemoteBases: true}).Objects
		if got := manifest.String(objects[0].Object, "data", "text"); got != "inline added" {
			t.Errorf("%s gives %q", kustomization, got)
		}
	}
}

func TestAChartCannotReachOutside(t *testing.T) {
	for kustomization, want := range map[string]string{
		"helmCharts: [{name: hello}]\n-- app/charts/hello/files/a -> /etc/passwd --":                                                  "it is outside the repository",
		"{helmGlobals: {chartHome: /etc}, helmCharts: [{name: hello}]}":                                                               "it is outside the repository",
		"{helmGlobals: {chartHome: ../.git}, helmCharts: [{name: hello}]}":                                                            "it is inside .git",
		"helmCharts: [{name: ../../../x}]":                                                                                            "it is outside the repository",
		"helmCharts: [{name: hello, valuesFile: /etc/passwd}]":                                                                        "it is outside the repository",
		"generators: ['{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: h}, name: hello, chartHome: /etc}']": "it is outside the repository",
	} {
		_, err := shared.Build(t.Context(), filetest.FS(chart+"-- app/kustomization.yaml --\n"+kustomization), "app", Options{Helm: true})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives %v, want %q", kustomization, err, want)
		}
	}
}

func TestTheEnvironmentReachesNoObject(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "CANARY")
	renderer := New()
	defer renderer.Close()
	// Older versions of kustomize take a bare name in an env file from the environment.
	files := filetest.FS("-- kustomization.yaml --\nconfigMapGenerator: [{name: c, envs: [a.env]}]\nresources: [a.yaml]\n-- a.env --\nGITHUB_TOKEN\n-- a.yaml --\n" + configMap("a") + "  token: x${GITHUB_TOKEN}")
	result, err := renderer.Build(t.Context(), files, ".", Options{Variables: map[string]string{"OTHER": "value"}})
	if shown := asYAML(result.Objects); err != nil || !strings.Contains(shown, "token: x\n") || strings.Contains(shown, "CANARY") {
		t.Errorf("got %v and:\n%s", err, shown)
	}
}
