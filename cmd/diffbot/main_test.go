package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/manifest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"diffbot": main})
}

// TestScripts runs the real program. Beside testscript's own commands, a script has:
//
//	status N ARG...      run diffbot, and expect the exit status N
//	commit               commit everything, in a new repository if there is none
//	replace FILE OLD NEW edit a file
//	cluster NAME FILE    start a cluster with the objects in FILE, and write its kubeconfig to $WORK/NAME
func TestScripts(t *testing.T) {
	example, err := filepath.Abs("../../testdata/example")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, filetest.GitEnv...), "EXAMPLE="+example, "GIT_CEILING_DIRECTORIES="+filepath.Dir(env.WorkDir))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "commit": commit, "replace": replace, "cluster": startCluster},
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
