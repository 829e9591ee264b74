package acceptance

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cli"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/nettest"
	"github.com/org/diffbot/internal/predict"
)

// A Runner runs the command, and lends it sandboxes that outlive each run.
type Runner struct {
	sandboxes predict.Sandboxes
}

// NewRunner returns a runner whose sandboxes stop when the test ends.
// Call it before any request is sent, so that none can leave the machine.
func NewRunner(t testing.TB) Runner {
	nettest.Isolate(t.Setenv)
	return Runner{sandboxes: clustertest.SharedSandboxes(t)}
}

// A Result is what "diffbot diff -o json" gave.
type Result struct {
	Report         diff.Report
	Stdout, Stderr string
	Status         int
}

// Diff runs "diffbot diff" on a checkout, with its flags and some more, and with an empty cache.
func (r Runner) Diff(t *testing.T, checkout Checkout, flags ...string) Result {
	t.Helper()
	t.Chdir(checkout.Dir)
	home := t.TempDir()
	isolated := []string{
		"HOME=" + home, "XDG_CACHE_HOME=" + home, "KUBECONFIG=" + os.DevNull, "GIT_CEILING_DIRECTORIES=" + filepath.Dir(checkout.Root),
	}
	for _, variable := range slices.Concat(filetest.GitEnv, isolated) {
		key, value, _ := strings.Cut(variable, "=")
		t.Setenv(key, value)
	}

	var stdout, stderr strings.Builder
	args := slices.Concat([]string{"diff"}, checkout.Sides, []string{"-o", "json"}, flags, checkout.Want.Flags)
	env := cli.Env{Stdout: &stdout, Stderr: &stderr, Getenv: os.Getenv, Sandboxes: r.sandboxes}
	result := Result{Status: cli.Run(t.Context(), args, env)}
	result.Stdout, result.Stderr = stdout.String(), stderr.String()
	if err := json.Unmarshal([]byte(result.Stdout), &result.Report); err != nil {
		t.Fatalf("no report (%v): %s", err, result.Stderr)
	}
	return result
}
