package main

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"sigs.k8s.io/yaml"

	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/nettest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"diffbot": func() {
		nettest.Isolate(func(key, value string) { _ = os.Setenv(key, value) })
		main()
	}})
}

// TestScripts runs the real program. Beside testscript's own commands, a script has:
//
//	status N ARG...      run diffbot, and expect the exit status N
//	commit               commit everything, in a new repository if there is none
//	replace FILE OLD NEW edit a file
//	cluster NAME FILE    start a cluster with the objects in FILE, and write its kubeconfig to $WORK/NAME
//	publish FOLDER...    serve the charts in some folders as a Helm repository at $CHARTS
func TestScripts(t *testing.T) {
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		t.Fatal(err)
	}
	scripts, err := filepath.Glob("testdata/*.txtar")
	if err != nil {
		t.Fatal(err)
	}
	if testing.Short() {
		scripts = []string{"testdata/render.txtar", "testdata/render-error.txtar", "testdata/values-file.txtar"}
	}
	testscript.Run(t, testscript.Params{
		Files: scripts,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, filetest.GitEnv...)
			env.Setenv("TESTDATA", testdata)
			env.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(env.WorkDir))
			env.Setenv("XDG_CACHE_HOME", filepath.Join(env.WorkDir, ".tmp", "cache"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "commit": commit, "replace": replace, "cluster": startCluster, "publish": publish,
		},
	})
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if exit := (*exec.ExitError)(nil); errors.As(ts.Exec("diffbot", args[1:]...), &exit) {
		got = exit.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func commit(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
	ts.Check(ts.Exec("git", "add", "--all"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--message=Change"))
}

func replace(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(content, args[1], args[2])), 0o600))
}

func startCluster(ts *testscript.TestScript, _ bool, args []string) {
	ctx := context.Background()
	cluster, err := clustertest.Start(ctx)
	ts.Check(err)
	ts.Defer(cluster.Stop)
	objects, err := manifest.Decode([]byte(ts.ReadFile(args[1])))
	ts.Check(err)
	ts.Check(cluster.Apply(ctx, clustertest.ServerSide, objects...))
	// Several such files can be merged, each with its own context.
	kubeconfig := regexp.MustCompile(`(?m): test$`).ReplaceAllString(string(cluster.Kubeconfig("")), ": "+args[0])
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("WORK"), args[0]), []byte(kubeconfig), 0o600))
}

func publish(ts *testscript.TestScript, _ bool, folders []string) {
	dir := ts.MkAbs(filepath.Join(ts.Getenv("TMPDIR"), "charts"))
	entries := map[string][]map[string]any{}
	for _, folder := range folders {
		chart, err := loader.LoadDir(ts.MkAbs(folder))
		ts.Check(err)
		archive, err := chartutil.Save(chart, dir)
		ts.Check(err)
		entry := map[string]any{"name": chart.Name(), "version": chart.Metadata.Version, "urls": []string{filepath.Base(archive)}}
		entries[chart.Name()] = append(entries[chart.Name()], entry)
	}
	index, err := yaml.Marshal(map[string]any{"apiVersion": "v1", "entries": entries})
	ts.Check(err)
	ts.Check(os.WriteFile(filepath.Join(dir, "index.yaml"), index, 0o600))
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	ts.Defer(server.Close)
	ts.Setenv("CHARTS", server.URL)
}
