package cli

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/org/diffbot/comment"
	"github.com/org/diffbot/comment/summary"
	"github.com/org/diffbot/comment/terminal"
	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/clustertest"
	"github.com/org/diffbot/internal/config"
	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/predict"
)

// A canary is a secret in the forms that a position can ask for.
type canary struct{ plain, encoded, digits string }

func newCanary(random *rand.Rand) canary {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	plain := []byte("x")
	for range 7 + random.IntN(30) {
		plain = append(plain, letters[random.IntN(len(letters))])
	}
	return canary{string(plain), base64.StdEncoding.EncodeToString(plain), fmt.Sprint(1e8 + random.IntN(9e8))}
}

// plant returns the files of a position, as an archive under a folder.
func (c canary) plant(position, dir string) string {
	if !strings.HasPrefix(position, "==") {
		position = "== a.yaml ==\n" + position
	}
	return strings.NewReplacer("PLAIN", c.plain, "BASE64", c.encoded, "DIGITS", c.digits, "== ", "-- "+dir+"/", " ==", " --").Replace(position)
}

// foundIn also finds the start of a secret, as a clipped message would hold it.
func (c canary) foundIn(output string) bool {
	forms := []string{c.plain, c.encoded, c.digits, base64.StdEncoding.EncodeToString([]byte(c.digits))}
	return slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(output, form[:7]) })
}

// reused is a sandbox that outlives the run that it is handed to.
type reused struct{ predict.Server }

func (reused) Stop() {}

// Each position is added, edited and removed with a random secret, and shown in each mode, view and format.
func TestNoOutputHoldsASecret(t *testing.T) {
	positions, err := txtar.ParseFile("testdata/secret-positions.txtar")
	if err != nil {
		t.Fatal(err)
	}
	cluster, sandbox := startCluster(t), startCluster(t)
	sandboxes := predict.Sandboxes{Versions: []string{"1.37"}, Start: func(ctx context.Context, _ string) (predict.Server, error) {
		return reused{sandbox.Server}, sandbox.Reset(ctx)
	}}
	for seed, position := range positions.Files {
		const sampleOneIn = 11
		if testing.Short() && seed%sampleOneIn != 0 {
			continue
		}
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		for _, change := range []string{"added", "edited", "removed"} {
			t.Run(position.Name+" "+change, func(t *testing.T) {
				was, now := newCanary(random), newCanary(random)
				base, head := was.plant(string(position.Data), "base"), now.plant(string(position.Data), "head")
				switch change {
				case "added":
					base = "-- base/a.yaml --\n"
				case "removed":
					head = "-- head/a.yaml --\n"
				}
				t.Chdir(t.TempDir())
				const settings = "-- .diffbot.yaml --\nmask: [{fields: [data.masked, spec.externalName]}]\n"
				filetest.Write(t, ".", base+head+settings+"-- kubeconfig --\n"+string(cluster.Kubeconfig("")))

				modes := []string{diff.ModeSandbox}
				if deploy(t, cluster, []apply.Strategy{clustertest.ServerSide, {Method: apply.ClientSide}}[random.IntN(2)]) {
					modes = config.Modes
				}
				for _, mode := range modes {
					output := everyOutput(t, sandboxes, mode)
					if was.foundIn(output) || now.foundIn(output) {
						t.Errorf("%s mode shows %v or %v:\n%s", mode, was, now, output)
					}
				}
			})
		}
	}
}

// everyOutput returns all views and formats of one mode. Each format is drawn from the report, and
// the view only alters a recreate, so one run mostly serves for all six.
func everyOutput(t *testing.T, sandboxes predict.Sandboxes, mode string) string {
	var output strings.Builder
	for _, view := range []string{"compact", "full"} {
		var stdout strings.Builder
		args := []string{"diff", "head", "--base-dir=base", "--kubeconfig=kubeconfig", "--mode", mode, "-o", "json", "--recreate-view", view}
		Run(t.Context(), args, Env{Stdout: &stdout, Stderr: &output, Getenv: os.Getenv, Sandboxes: sandboxes})
		var report diff.Report
		if err := json.Unmarshal([]byte(stdout.String()), &report); err != nil {
			t.Fatalf("%v gives no report: %v\n%s", args, err, &output)
		}
		// A run that shows nothing would pass for the wrong reason.
		if !summary.Changed(report) || report.Error != "" {
			t.Errorf("%v shows no change:\n%s", args, &stdout)
		}
		output.WriteString(stdout.String() + comment.Markdown(report, "") + comment.Summary(report, ""))
		if err := terminal.Write(&output, report, false); err != nil {
			t.Fatal(err)
		}
		if summary.Count(report.Targets...).Recreates == 0 {
			break
		}
	}
	return output.String()
}

func startCluster(t *testing.T) *clustertest.Cluster {
	cluster, err := clustertest.Start(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Stop)
	return cluster
}

// deploy reports whether the cluster took the base, and so can be compared with.
func deploy(t *testing.T, cluster *clustertest.Cluster, strategy apply.Strategy) bool {
	if err := cluster.Reset(t.Context()); err != nil {
		t.Fatal(err)
	}
	manifests, readErr := os.ReadFile("base/a.yaml")
	objects, decodeErr := manifest.Decode(manifests)
	return readErr == nil && decodeErr == nil && cluster.Apply(t.Context(), strategy, objects...) == nil
}
